#include "root/start/identity.h"

#include "root/request/engine_records.h"

enum {
    MOST_NAME = 256
};

/* containerd's CRI plugin, CRI-O and nerdctl. */
static const struct {
    const char *key, *annotation;
} annotations[] = {
    {"name", "io.kubernetes.cri.container-name"},
    {"image", "io.kubernetes.cri.image-name"},
    {"pod", "io.kubernetes.cri.sandbox-name"},
    {"namespace", "io.kubernetes.cri.sandbox-namespace"},
    {"name", "io.kubernetes.container.name"},
    {"image", "io.kubernetes.cri-o.ImageName"},
    {"pod", "io.kubernetes.pod.name"},
    {"namespace", "io.kubernetes.pod.namespace"},
    {"name", "nerdctl/name"},
};

static void set(json_t *object, const char *key, const char *text)
{
    if (text && *text)
        json_object_set_new(object, key, json_string(printable(text, MOST_NAME)));
}

static void add_from_docker(const struct container *container, json_t *object)
{
    json_t *record = docker_container_record(container);
    set(object, "name", after(json_string_at(record, "Name"), "/"));
    set(object, "image", json_string_at(record, "Config.Image"));
}

static void add_from_podman(const struct container *container, json_t *object)
{
    json_t *record = podman_container_record(container);
    json_t *metadata = json_loads(or_else(json_string_at(record, "metadata"), ""), JSON_DECODE_INT_AS_REAL, NULL);
    set(object, "name", json_string_value(json_array_get(json_at(record, "names"), 0)));
    set(object, "image", json_string_at(metadata, "image-name"));
}

json_t *identity_add(const struct container *container, json_t *object)
{
    EACH_IN_ARRAY (row, annotations)
        set(object, row->key, container_annotation(container, row->annotation));
    add_from_docker(container, object);
    if (container_is_marked_by_podman(container))
        add_from_podman(container, object);
    return object;
}
