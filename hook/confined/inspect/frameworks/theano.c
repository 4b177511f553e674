/* Theano's device setting, and the libraries that pygpu, its GPU back end, loads by name. */
#include "confined/inspect/frameworks/readers.h"

#define MOST_SETTINGS_BYTES (64 * KIB)

static const char *device_from_flags(const char *flags)
{
    const char *device = NULL;
    const struct strings pairs = split(flags, ",");
    EACH (pair, pairs) {
        const char *bare = join(split(*pair, "'\""), "");
        device = or_else(after(bare, "device="), or_else(after(bare, "global.device="), device));
    }
    return device;
}

/* A later file outranks an earlier one. */
static const char *device_from_files(const struct entry *entry)
{
    const char *device = NULL;
    const struct strings files = split(or_else(entry_variable(entry, "THEANORC"), "~/.theanorc"), ":");
    EACH (file, files) {
        const char *path = after(*file, "~/") ? path_join(entry_home(entry), *file + 1) : entry_path(entry, *file);
        device = or_else(metadata_setting(file_text(path, MOST_SETTINGS_BYTES), "global", "device"), device);
    }
    return device;
}

void theano_read(const struct reading *reading, struct component *component)
{
    const char *device = device_from_flags(entry_variable(reading->entry, "THEANO_FLAGS"));
    component_add_note(component, NOTE_THEANO_DEVICE, device ? device : device_from_files(reading->entry));
}

/* libgpuarray opens these by their unversioned names. */
void pygpu_read(const struct reading *reading, struct component *component)
{
    binary_add_need(reading, "libnvrtc.so", component);
    binary_add_need(reading, "libcublas.so", component);
}
