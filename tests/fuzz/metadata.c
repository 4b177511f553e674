#include <string.h>

#include "base/version.h"
#include "confined/inspect/metadata.h"
#include "fuzz.h"

static bool is_part_of_a_line(const char *value, const char *text)
{
    return !value || (strstr(text, value) && !strchr(value, '\n'));
}

void fuzz_metadata(struct bytes input)
{
    const char *text = input.data;
    EXPECT(is_part_of_a_line(metadata_assignment(text, "cuda"), text));
    EXPECT(is_part_of_a_line(metadata_pair(text, "cudnn_version"), text));
    EXPECT(is_part_of_a_line(metadata_setting(text, "global", "device"), text));
    EXPECT(is_part_of_a_line(metadata_setting(text, NULL, "home"), text));

    const char *lowest = metadata_lowest_required(text, "nvidia-cudnn");
    EXPECT(!lowest || version_valid(lowest));

    EXPECT(!metadata_excludes(text, NULL) && !metadata_excludes("", text));
    metadata_excludes(text, "1.26.4");

    struct distribution distribution;
    if (metadata_distribution(text, &distribution))
        EXPECT(*distribution.name && !strpbrk(distribution.name, "_.") && version_valid(distribution.version));
}
