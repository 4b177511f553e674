#include "model/container.h"

#include <string.h>

#include "base/path.h"

#define MOST_EXEC_STRING (128 * KIB)

const char *env_value(struct strings env, const char *name)
{
    const char *value = NULL;
    for (size_t i = env.count; i > 0 && !value; i--)
        value = after(after(env.items[i - 1], name), "=");
    return value;
}

const char *value_as_meant(const char *value)
{
    /* A value that the kernel would pass to no program is past every limit of ours, and is not worth a copy. */
    const size_t length = value ? strlen(value) : 0;
    if (!value || length > MOST_EXEC_STRING)
        return value;
    if (length && (strchr(BLANKS, *value) || strchr(BLANKS, value[length - 1])))
        value = trim(value);
    const char quote[] = {*value, '\0'};
    const bool quoted = *value && strchr("\"'", *value) && ends_with(value + 1, quote);
    return quoted ? trim(copy_part(value + 1, strlen(value) - 2)) : value;
}

const char *container_variable(const struct container *container, const char *name)
{
    return value_as_meant(env_value(container->env, name));
}

const char *container_annotation(const struct container *container, const char *name)
{
    return value_as_meant(json_string_value(json_object_get(json_at(container->config, "annotations"), name)));
}

const char *container_setting(const struct container *container, const char *variable, const char *annotation,
                              const char **source)
{
    const char *annotated = container_annotation(container, annotation);
    const char *value = or_else(annotated, container_variable(container, variable));
    *source = NULL;
    if (!value || !*value)
        return NULL;
    *source = annotated ? annotation : variable;
    return value;
}

struct strings container_variables(const struct container *container, const char *prefix, size_t most)
{
    struct strings names = {0};
    EACH (entry, container->env)
        if (names.count < most && starts_with(*entry, prefix) && strchr(*entry, '='))
            strings_add_once(&names, copy_part(*entry, strcspn(*entry, "=")));
    return names;
}

bool container_has_in_volume(const struct container *container, const char *path)
{
    EACH (mount, container->mounts)
        if (!mount->scratch && !equal(mount->destination, "/") && path_within(path, mount->destination))
            return true;
    return false;
}

bool container_allows_every_device(const struct container *container)
{
    bool allows = false;
    size_t i;
    json_t *rule;
    json_array_foreach (json_at(container->config, "linux.resources.devices"), i, rule)
        if (equal(or_else(json_string_at(rule, "type"), "a"), "a"))
            allows = json_is_true(json_at(rule, "allow"));
    return allows;
}

bool container_is_marked_by_cri(const struct container *container)
{
    return container_annotation(container, CRI_CONTAINER_TYPE) || container_annotation(container, CRIO_CONTAINER_TYPE);
}

bool container_is_marked_by_podman(const struct container *container)
{
    return equal(container_annotation(container, "io.container.manager"), "libpod");
}
