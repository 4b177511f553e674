/* The hooks in a container's spec, which show what CDI has added. Only an engine can add a hook, so no image or pod can
 * forge these. */
#pragma once

#include "model/request.h"

/* The first argument of every hook entry that this program writes. */
#define HOOK_NAME "gpu-hook"
#define OPTION_CDI_DEVICE "cdi-device"
#define OPTION_CDI_MINOR "cdi-minor"
/* Marks a CDI device of AMD's. The rest of the name has the syntax of AMD_VISIBLE_DEVICES. */
#define CDI_AMD_PREFIX "amd="

struct hook_entries {
    struct cdi_device *items; /* `name` is NULL for an entry from another route */
    size_t count;
};

/* The values that `hook`, an item of one of the spec's hook lists, gives an option. None unless the entry is ours. */
struct strings hook_entry_values(json_t *hook, const char *option);
bool hook_entry_is_ours(json_t *hook);
/* gpu-hook's entries, in the order in which they run. */
struct hook_entries hook_entries(const struct container *container);

/* The GPUs for which NVIDIA's own CDI spec has already added the driver. */
struct word_list foreign_cdi_devices(const struct container *container);
