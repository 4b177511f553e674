#include "tools/engine/hooks_d.h"

#include <string.h>

#include "base/file.h"
#include "root/route/spec.h"

/* The hook runs for every container, because a request can come by variable, annotation or mount. */
const char *hooks_d_file(const char *stage)
{
    const json_t *file = json_pack("{s:s, s:o, s:{s:b}, s:[s]}", "version", "1.0.0", "hook",
                                   spec_hook(split(stage, " ")), "when", "always", true, "stages", stage);
    return format("%s\n", json_format(file, JSON_INDENT(2)));
}

void hooks_d_conflicts(struct wiring *wiring, struct strings folders, enum severity severity, const char *summary)
{
    EACH (folder, folders) {
        const struct strings files = paths_matching(path_join(*folder, "*.json"));
        EACH (file, files) {
            const char *text = or_else(file_text(*file, MIB), "");
            if (strstr(text, NVIDIA_HOOK) || strstr(text, "nvidia-container-toolkit"))
                findings_add(&wiring->findings,
                             (struct finding){
                                 .id = "hook-conflict",
                                 .severity = severity,
                                 .summary = summary,
                                 .need = "one hook that adds the driver",
                                 .have = *file,
                                 .fix = format("move that file away, or keep NVIDIA's hook and run `gpu-hook setup "
                                               "--undo %s`",
                                               wiring->engine->name),
                             });
        }
    }
}

bool drop_in_read(const char *path, struct toml *merged, struct error *error)
{
    struct toml later;
    if (!toml_read(path, &later, error))
        return false;
    toml_overlay(merged, &later);
    return true;
}

struct strings drop_ins_words(const struct toml *merged, const char *path, const char *fallback)
{
    const struct toml_entry *entry = toml_find(merged, path);
    return entry ? entry->words : split(fallback, " ");
}
