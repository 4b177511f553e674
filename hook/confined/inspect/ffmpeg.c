#include "confined/inspect/ffmpeg.h"

#include <string.h>
#include <unistd.h>

#include "model/capability.h"

#define MARKER "minimum required Nvidia driver for nvenc"
#define MOST_DATA_BYTES (64 * MIB)

enum {
    BLOCK = 32768,
    OVERLAP = 64
};

/* What libavcodec/nvenc.c prints as the oldest driver, for each release of nv-codec-headers (see their README) from
 * 13.1 back to 9.0. A build holds only its own. */
static const char *const drivers[] = {"610.00", "570.0",  "550.54.14", "530.41.03", "520.56.06", "470.57.02",
                                      "455.28", "450.51", "445.87",    "435.21",    "418.30"};

const char *ffmpeg_use(const struct entry *entry)
{
    const struct strings words = entry->options.args;
    const char *decoder = NULL;
    EACH (word, words) {
        if (ends_with(*word, "_nvenc"))
            return *word;
        if (ends_with(*word, "_cuvid"))
            decoder = *word;
        if (word > words.items && starts_with(word[-1], "-hwaccel") && has_word("cuda nvdec cuvid", *word))
            decoder = format("-hwaccel %s", *word);
    }
    return decoder;
}

static bool holds_string(const char *block, size_t size, const char *text)
{
    for (const char *at = block; (at = memmem(at, size - (size_t)(at - block), text, strlen(text) + 1)); at++)
        if (at == block || !at[-1])
            return true;
    return false;
}

/* False when the file has no NVENC. With none of the versions, or several, the oldest driver is unknown. */
static bool read_driver(const struct loaded *file, const char **driver)
{
    const struct section *data = object_section(&file->binary->object, SECTION_RODATA);
    scoped_fd const int fd = file_open_regular(file->path, &(struct error){0});
    struct strings found = {0};
    bool nvenc = false;
    char block[BLOCK];
    for (uint64_t done = 0; data && done < data->size && done < MOST_DATA_BYTES; done += BLOCK - OVERLAP) {
        const size_t size = data->size - done < BLOCK ? (size_t)(data->size - done) : BLOCK;
        if (!read_exactly(fd, data->offset + done, block, size))
            break;
        /* The compiler keeps the strings of one source file together. */
        if (!memmem(block, size, "nvenc", strlen("nvenc")))
            continue;
        nvenc = nvenc || memmem(block, size, MARKER, strlen(MARKER));
        EACH_IN_ARRAY (version, drivers)
            if (holds_string(block, size, *version))
                strings_add_once(&found, *version);
    }
    *driver = found.count == 1 ? found.items[0] : NULL;
    return nvenc;
}

void ffmpeg_inspect(const struct reading *reading, struct membership membership)
{
    const char *use = ffmpeg_use(reading->entry), *driver;
    const struct loaded *codec = NULL;
    EACH (loaded, reading->process->loaded)
        if (loaded->binary && (starts_with(loaded->name, "libavcodec.so") || equal(path_name(loaded->name), "ffmpeg")))
            codec = loaded;
    const bool wanted = use || reading->scan || (reading->entry->options.capabilities & CAN_VIDEO);
    if (!codec || !wanted || !read_driver(codec, &driver))
        return;
    struct component component = {"ffmpeg", codec->path, .membership = membership};
    component.membership.part = component.membership.variant =
        format("%s, its NVENC for %s", membership.part, or_else(use, ""));
    if (!use) {
        component.membership.use = membership.use == USE_SURE ? USE_POSSIBLE : membership.use;
        component.membership.reach = REACH_POSSIBLE;
    }
    component_add_note(&component, NOTE_NVENC_DRIVER, driver);
    component_add_note(&component, NOTE_VIDEO_USE, use);
    PUSH(reading->inspection->components, component);
}

/* Jellyfin's and Frigate's own, and then the one on PATH. */
const char *ffmpeg_of_server(const struct entry *entry)
{
    const char *own = entry_search(entry, "/usr/lib/jellyfin-ffmpeg/ffmpeg");
    own = own ? own : last_of(paths_matching("/usr/lib/ffmpeg/*/bin/ffmpeg"));
    return own ? own : entry_search(entry, "ffmpeg");
}
