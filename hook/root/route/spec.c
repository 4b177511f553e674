#include "root/route/spec.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/file.h"
#include "model/places.h"
#include "root/host/cache.h"
#include "root/request/hook_entries.h"
#include "root/request/job.h"
#include "root/request/origins.h"
#include "root/route/document.h"
#include "root/route/programs.h"

json_t *spec_hook(struct strings arguments)
{
    json_t *args = json_from_strings(arguments);
    json_array_insert_new(args, 0, json_string(HOOK_NAME));
    return json_pack("{s:o, s:o, s:[s]}", "path", json_from_text(program_self()), "args", args, "env",
                     "PATH=" SYSTEM_PATH);
}

/* Docker's --gpus adds NVIDIA's name, which may be a link to us. Either way it would do our work again. */
static bool is_superseded(json_t *hook)
{
    const char *name = path_name(or_else(json_string_at(hook, "path"), ""));
    if (hook_entry_is_ours(hook))
        return !hook_entry_values(hook, OPTION_CDI_DEVICE).count;
    return equal(name, NVIDIA_HOOK) || equal(name, "nvidia-container-toolkit");
}

bool spec_has_added_devices(json_t *config)
{
    const json_t *hooks = json_at(config, "hooks.prestart");
    for (size_t i = 0; i < json_array_size(hooks); i++)
        if (hook_entry_values(json_array_get(hooks, i), OPTION_ADDED).count)
            return true;
    return false;
}

static json_t *rule_for(json_t *device)
{
    return json_pack("{s:b, s:s, s:O?, s:O?, s:s}", "allow", true, "type", "c", "major", json_at(device, "major"),
                     "minor", json_at(device, "minor"), "access", "rw");
}

/* Removes a device that we added, and its rule. Our rule is the last one that matches, so an equal rule that the user
 * wrote stays. */
static void remove_device(json_t *config, const char *path)
{
    json_t *devices = json_at(config, "linux.devices"), *rules = json_at(config, "linux.resources.devices");
    size_t device = json_array_size(devices), rule = json_array_size(rules);
    while (device > 0 && !equal(json_string_at(json_array_get(devices, device - 1), "path"), path))
        device--;
    const json_t *ours = device ? rule_for(json_array_get(devices, device - 1)) : NULL;
    while (rule > 0 && !json_equal(json_array_get(rules, rule - 1), ours))
        rule--;
    json_array_remove(devices, device - 1);
    json_array_remove(rules, rule - 1);
}

/* An earlier stage may know what this one cannot see, as Podman's precreate stage does before the wrapper. */
static void keep_options(json_t *hook, struct strings *options)
{
    if (hook_is_of_gpus_flag(hook))
        strings_add_once(options, "--" OPTION_GPUS_FLAG);
    const struct strings args = hook_entry_is_ours(hook) ? json_to_strings(json_at(hook, "args")) : (struct strings){0};
    EACH (arg, args)
        if (starts_with(*arg, "--" OPTION_CALLER "=") || starts_with(*arg, "--" OPTION_TYPED "="))
            strings_add_once(options, format("%s", *arg)); /* a copy, since the entry is about to be freed */
    /* Podman writes the spec anew for each start. In any other bundle, these are of an earlier start. */
    const char *mark = last_of(hook_entry_values(hook, OPTION_FAULT_MARK));
    if (mark && hook_entry_values(hook, OPTION_CALLER).count)
        PUSH(*options, format("--" OPTION_FAULT_MARK "=%s", mark));
    const char *job = last_of(hook_entry_values(hook, OPTION_JOB_GPUS));
    if (job && hook_entry_values(hook, OPTION_CALLER).count)
        PUSH(*options, format("--" OPTION_JOB_GPUS "=%s", job));
}

struct strings spec_clear(json_t *config)
{
    struct strings options = {0};
    json_t *hooks = json_at(config, "hooks.prestart");
    for (size_t i = json_array_size(hooks); i > 0; i--) {
        json_t *hook = json_array_get(hooks, i - 1);
        if (!is_superseded(hook))
            continue;
        const struct strings added = hook_entry_values(hook, OPTION_ADDED);
        EACH (path, added)
            remove_device(config, *path);
        keep_options(hook, &options);
        json_array_remove(hooks, i - 1);
    }
    return options;
}

json_t *spec_add_hook(json_t *config, struct error *error)
{
    json_t *hooks = json_member(json_member(config, "hooks", JSON_OBJECT), "prestart", JSON_ARRAY);
    json_t *hook = spec_hook(split("prestart", " "));
    if (json_array_append_new(hooks, hook) == 0)
        return hook;
    error_set(error, false, "hooks.prestart in the container's config.json is not a list");
    return NULL;
}

void spec_add_options(json_t *hook, struct strings options)
{
    EACH (option, options)
        json_array_append_new(json_at(hook, "args"), json_from_text(*option));
}

void spec_add_devices(json_t *config, const struct container *container, const struct grant *grant,
                      struct strings *options)
{
    json_t *platform = json_member(config, "linux", JSON_OBJECT);
    EACH (node, grant->nodes) {
        /* In a user namespace a runtime binds the host's node of the same path, so one from elsewhere is left out. */
        struct stat status;
        if (stat(node->path, &status) < 0 || status.st_rdev != node->device ||
            strings_contain(container->nodes, node->path))
            continue;
        json_t *device = json_pack("{s:s, s:s, s:I, s:I, s:i, s:I, s:I}", "path", node->path, "type", "c", "major",
                                   (json_int_t)major(node->device), "minor", (json_int_t)minor(node->device),
                                   "fileMode", node->remake ? 0666 : (int)(status.st_mode & ACCESSPERMS), "uid",
                                   (json_int_t)status.st_uid, "gid", (json_int_t)status.st_gid);
        /* A spec without rules gets none: the first rule would make the runtime bar everything else. */
        json_array_append_new(json_at(platform, "resources.devices"), rule_for(device));
        json_array_append_new(json_member(platform, "devices", JSON_ARRAY), device);
        PUSH(*options, format("--" OPTION_ADDED "=%s", node->path));
    }
}

static bool has_same_numbers(json_t *rule, json_t *device)
{
    return json_equal(json_at(rule, "major"), json_at(device, "major")) &&
           json_equal(json_at(rule, "minor"), json_at(device, "minor"));
}

void spec_remove_gpus(json_t *config)
{
    json_t *devices = json_at(config, "linux.devices"), *rules = json_at(config, "linux.resources.devices");
    for (size_t i = json_array_size(devices); i-- > 0;) {
        json_t *device = json_array_get(devices, i);
        const char *path = json_string_at(device, "path");
        if (!is_numbered_nvidia_node(path) && !starts_with(path, NODE_CAPABILITY_PREFIX))
            continue;
        for (size_t at = json_array_size(rules); at-- > 0;)
            if (json_is_true(json_at(json_array_get(rules, at), "allow")) &&
                has_same_numbers(json_array_get(rules, at), device))
                json_array_remove(rules, at);
        json_array_remove(devices, i);
    }
}

void spec_repair_build_devices(json_t *config)
{
    json_t *devices = json_at(config, "linux.devices"), *rules = json_at(config, "linux.resources.devices");
    const size_t before = json_array_size(rules);
    for (size_t i = before; i-- > 0;)
        if (json_is_true(json_at(json_array_get(rules, i), "allow")) && !json_at(json_array_get(rules, i), "access"))
            json_array_remove(rules, i);
    for (size_t i = 0; json_array_size(rules) < before && i < json_array_size(devices); i++)
        if (!json_integer_value(json_at(json_array_get(devices, i), "fileMode")))
            json_object_set_new(json_array_get(devices, i), "fileMode", json_integer(0666));
}

static void set_variable(json_t *env, const char *name, const char *value)
{
    for (size_t i = json_array_size(env); i > 0; i--)
        if (after(after(json_string_value(json_array_get(env, i - 1)), name), "="))
            json_array_remove(env, i - 1);
    json_array_append_new(env, json_from_text(format("%s=%s", name, value)));
}

static const struct {
    const char *option, *name, *value;
} variables[] = {{.option = ADDED_CUDA_HOME, .name = "CUDA_HOME", .value = CUDA_HOME_DIR},
                 {.option = ADDED_DXG_DETECTION, .name = "HSA_ENABLE_DXG_DETECTION", .value = "1"}};

/* nvcc's folder goes last on PATH, so that an nvcc of the image's own still wins. */
bool spec_add_variables(json_t *process, const char *options)
{
    json_t *env = json_member(process, "env", JSON_ARRAY), *before = json_copy(env);
    const struct strings own = json_to_strings(before);
    const char *path = or_else(env_value(own, "PATH"), SYSTEM_PATH);
    if (strstr(options, ADDED_CUDA_HOME) && !strings_contain(split(path, ":"), CUDA_HOME_DIR "/bin"))
        set_variable(env, "PATH", format("%s:" CUDA_HOME_DIR "/bin", path));
    EACH_IN_ARRAY (added, variables)
        if (strstr(options, added->option) && !*or_else(value_as_meant(env_value(own, added->name)), ""))
            set_variable(env, added->name, added->value);
    return env && !json_equal(env, before);
}
