#include "root/request/hook_entries.h"

#include <limits.h>

#include "base/path.h"
#include "model/cdi_hooks.h"
#include "model/places.h"

bool hook_entry_is_ours(json_t *hook)
{
    return equal(json_string_value(json_array_get(json_at(hook, "args"), 0)), HOOK_NAME);
}

struct strings hook_entry_values(json_t *hook, const char *option)
{
    return values_after(json_to_strings(hook_entry_is_ours(hook) ? json_at(hook, "args") : NULL),
                        format("--%s=", option));
}

struct hook_entries hook_entries(const struct container *container)
{
    static const char *const stages[] = {"hooks.prestart", "hooks.createRuntime"};
    struct hook_entries entries = {0};
    EACH_IN_ARRAY (stage, stages) {
        const json_t *hooks = json_at(container->config, *stage);
        size_t i;
        json_t *hook;
        json_array_foreach (hooks, i, hook)
            if (hook_entry_is_ours(hook))
                PUSH(entries, {.name = last_of(hook_entry_values(hook, OPTION_CDI_DEVICE)),
                               .minor = last_of(hook_entry_values(hook, OPTION_CDI_MINOR)),
                               .program = json_string_at(hook, "path")});
    }
    return entries;
}

/* NVIDIA's runtime in its legacy mode runs the same hook for graphics, and leaves the driver to a prestart hook. */
static bool mounts_driver(const struct container *container)
{
    EACH (mount, container->mounts)
        if (starts_with(path_name(mount->destination), "libcuda.so.") ||
            starts_with(path_name(mount->destination), "libnvidia-ml.so."))
            return true;
    return false;
}

struct word_list foreign_cdi_devices(const struct container *container)
{
    if (!container->launcher.leaves_cdi_hooks && !(cdi_hooks(container).count && mounts_driver(container)))
        return (struct word_list){0};
    struct word_list list = {.source = "NVIDIA's CDI spec"};
    EACH (path, container->nodes) {
        if (is_numbered_nvidia_node(*path) || equal(*path, "/dev/nvhost-ctrl-gpu"))
            PUSH(list.words, *path);
        else if (equal(*path, NODE_DXG))
            PUSH(list.words, "all");
    }
    if (!list.words.count)
        PUSH(list.words, "none");
    return list;
}
