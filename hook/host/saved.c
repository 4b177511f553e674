#include "host/saved.h"

#include <limits.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "base/capability.h"
#include "base/file.h"
#include "base/version.h"

enum {
    FORMAT = 1
};
#define MOST_SAVED_BYTES (16 * MIB)

static const char *const state_names[] = {"ready",    "no-gpu",      "no-module", "no-libraries",
                                          "mismatch", "nvml-failed", NULL};
static const char *const file_kinds[] = {"library", "program", "firmware", "data", "socket", NULL};
static const char *const manifest_kinds[] = {"vulkan-icd",   "vulkan-layer", "egl-vendor",
                                             "egl-platform", "opencl",       NULL};

const char *driver_state_name(enum driver_state state)
{
    return state_names[state];
}

const char *manifest_kind_name(enum manifest_kind kind)
{
    return manifest_kinds[kind];
}

/* One table a struct serves both directions. */
enum field_type {
    TEXT,
    VERSION,
    NUMBER,
    SWITCH,
    CHOICE,
    CAPABILITIES,
    DEVICE,
    TEXTS,
    RECORDS,
};

struct field {
    const char *name;
    size_t offset;
    enum field_type type;
    bool required;
    const char *const *choices;
    const struct field *fields; /* RECORDS: of an item, and its size */
    size_t size;
};

typedef LIST(char) any_list;

#define FIELD(owner, member, kind) .name = #member, .offset = offsetof(struct owner, member), .type = kind
#define LIST_FIELD(owner, member, item)                                                                                \
    FIELD(owner, member, RECORDS), .fields = item##_fields, .size = sizeof(struct item)

static const struct field gpu_fields[] = {
    {FIELD(gpu, index, NUMBER), .required = true},
    {FIELD(gpu, minor, NUMBER)},
    {FIELD(gpu, uuid, TEXT)},
    {FIELD(gpu, pci, TEXT)},
    {FIELD(gpu, name, TEXT), .required = true},
    {FIELD(gpu, brand, TEXT)},
    {FIELD(gpu, sm, NUMBER), .required = true},
    {FIELD(gpu, memory_mib, NUMBER)},
    {FIELD(gpu, fault, TEXT)},
    {0},
};

static const struct field driver_file_fields[] = {
    {FIELD(driver_file, kind, CHOICE), .choices = file_kinds, .required = true},
    {FIELD(driver_file, name, TEXT), .required = true},
    {FIELD(driver_file, path, TEXT), .required = true},
    {FIELD(driver_file, soname, TEXT)},
    {FIELD(driver_file, capabilities, CAPABILITIES)},
    {FIELD(driver_file, lacks, TEXT)},
    {0},
};

static const struct field manifest_fields[] = {
    {FIELD(manifest, kind, CHOICE), .choices = manifest_kinds, .required = true},
    {FIELD(manifest, path, TEXT), .required = true},
    {FIELD(manifest, library, TEXT), .required = true},
    {FIELD(manifest, api_version, TEXT)},
    {FIELD(manifest, content, TEXT), .required = true},
    {0},
};

static const struct field toolkit_part_fields[] = {
    {FIELD(toolkit_part, source, TEXT), .required = true},
    {FIELD(toolkit_part, name, TEXT), .required = true},
    {0},
};

static const struct field toolkit_fields[] = {
    {FIELD(toolkit, path, TEXT), .required = true},
    {FIELD(toolkit, version, VERSION), .required = true},
    {FIELD(toolkit, include_dir, TEXT), .required = true},
    {FIELD(toolkit, library_dir, TEXT), .required = true},
    {LIST_FIELD(toolkit, parts, toolkit_part)},
    {FIELD(toolkit, entries, TEXTS)},
    {0},
};

static const struct field node_fields[] = {
    {FIELD(node, path, TEXT), .required = true},
    {FIELD(node, source, TEXT), .required = true},
    {FIELD(node, device, DEVICE), .required = true},
    {FIELD(node, pci, TEXT)},
    {0},
};

static const struct field host_fields[] = {
    {FIELD(host, state, CHOICE), .choices = state_names, .required = true},
    {FIELD(host, detail, TEXT)},
    {FIELD(host, driver_version, VERSION)},
    {FIELD(host, open_module, SWITCH)},
    {FIELD(host, cuda_version, VERSION)},
    {LIST_FIELD(host, gpus, gpu)},
    {LIST_FIELD(host, files, driver_file)},
    {LIST_FIELD(host, manifests, manifest)},
    {LIST_FIELD(host, toolkits, toolkit)},
    {LIST_FIELD(host, nodes, node)},
    {0},
};

/* NOLINTBEGIN(misc-no-recursion): the depth is that of the tables above, not of the input. */
static json_t *write_record(const struct field *fields, const void *record, json_t *object);

static json_t *write_field(const struct field *field, const void *at)
{
    switch (field->type) {
    case TEXT:
    case VERSION:
        return *(const char *const *)at ? json_from_text(*(const char *const *)at) : NULL;
    case NUMBER:
        return json_integer(*(const unsigned *)at);
    case SWITCH:
        return json_boolean(*(const bool *)at);
    case CHOICE:
        return json_string(field->choices[*(const unsigned *)at]);
    case CAPABILITIES:
        return json_from_strings(capability_names(*(const unsigned *)at));
    case DEVICE:
        return json_sprintf("%u:%u", major(*(const dev_t *)at), minor(*(const dev_t *)at));
    case TEXTS:
        return json_from_strings(*(const struct strings *)at);
    case RECORDS:
        break;
    }
    const any_list *list = at;
    json_t *array = json_array();
    for (size_t i = 0; i < list->count; i++)
        json_array_append_new(array, write_record(field->fields, list->items + i * field->size, json_object()));
    return array;
}

static json_t *write_record(const struct field *fields, const void *record, json_t *object)
{
    for (const struct field *field = fields; field->name; field++) {
        json_t *value = write_field(field, (const char *)record + field->offset);
        if (value)
            json_object_set_new(object, field->name, value);
    }
    return object;
}

static bool read_record(const struct field *fields, const json_t *object, void *record, struct error *error);

static bool read_records(const struct field *field, const json_t *array, any_list *list, struct error *error)
{
    if (!json_is_array(array))
        return fail(error, "expected a list");
    for (; list->count < json_array_size(array); list->count++) {
        list->items = list_grow(list->items, list->count, field->size);
        void *record = memset(list->items + list->count * field->size, 0, field->size);
        if (!read_record(field->fields, json_array_get(array, list->count), record, error))
            return fail_within(error, "item %zu", list->count);
    }
    return true;
}

static bool read_device(const char *text, dev_t *device)
{
    const struct strings parts = split(text, ":");
    uint64_t high, low;
    if (parts.count != 2 || !parse_number(parts.items[0], UINT_MAX, &high) ||
        !parse_number(parts.items[1], UINT_MAX, &low))
        return false;
    *device = makedev((unsigned)high, (unsigned)low);
    return true;
}

static bool read_field(const struct field *field, const json_t *value, void *at, struct error *error)
{
    const char *text = json_string_value(value);
    const struct strings texts = json_to_strings(value);
    switch (field->type) {
    case TEXT:
        *(const char **)at = text;
        return text || fail(error, "expected a string");
    case VERSION:
        *(const char **)at = text;
        return version_valid(text) || fail(error, "expected a version in quotes, such as \"12.2\"");
    case NUMBER:
        *(unsigned *)at = (unsigned)json_integer_value(value);
        return (json_is_integer(value) && json_integer_value(value) == *(unsigned *)at) ||
               fail(error, "expected a whole number");
    case SWITCH:
        *(bool *)at = json_is_true(value);
        return json_is_boolean(value) || fail(error, "expected true or false");
    case CHOICE:
        for (unsigned *choice = at; field->choices[*choice]; ++*choice)
            if (equal_nocase(field->choices[*choice], text))
                return true;
        return fail(error, "expected a word such as \"%s\"", field->choices[0]);
    case CAPABILITIES:
        EACH (name, texts)
            *(unsigned *)at |= capability_named(*name);
        return json_is_array(value) || fail(error, "expected a list");
    case DEVICE:
        return read_device(text, at) || fail(error, "expected \"major:minor\"");
    case TEXTS:
        *(struct strings *)at = texts;
        return json_is_array(value) || fail(error, "expected a list");
    case RECORDS:
        break;
    }
    return read_records(field, value, at, error);
}

static bool read_record(const struct field *fields, const json_t *object, void *record, struct error *error)
{
    for (const struct field *field = fields; field->name; field++) {
        const json_t *value = json_object_get(object, field->name);
        if (!value || json_is_null(value)) {
            if (field->required)
                return fail(error, "\"%s\" is missing", field->name);
        } else if (!read_field(field, value, (char *)record + field->offset, error)) {
            return fail_within(error, "%s", field->name);
        }
    }
    return true;
}
/* NOLINTEND(misc-no-recursion) */

json_t *host_to_json(const struct host *host)
{
    return write_record(host_fields, host, json_pack("{s:i}", "format", FORMAT));
}

bool host_from_json(json_t *saved, struct host *host, struct error *error)
{
    *host = (struct host){0};
    const json_int_t version = json_integer_value(json_at(saved, "format"));
    if (version > FORMAT)
        return fail(error, "format %lld needs a newer gpu-hook", version);
    if (version != FORMAT)
        return fail(error, "not a saved host: make one with `gpu-hook info --json`");
    return read_record(host_fields, saved, host, error);
}

bool host_load(const char *path, struct host *host, struct error *error)
{
    json_t *saved = json_read_object(path, MOST_SAVED_BYTES, 0, error);
    if (!saved)
        return false;
    if (!host_from_json(saved, host, error))
        return fail_within(error, "%s", path);
    return host->state != DRIVER_READY || (host->driver_version && host->cuda_version) ||
           fail(error, "%s: a ready host needs \"driver_version\" and \"cuda_version\"", path);
}
