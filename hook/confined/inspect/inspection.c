#include "confined/inspect/inspection.h"

#include <stdlib.h>
#include <string.h>

#include "base/version.h"
#include "confined/inspect/map.h"

static const char *const reach_names[] = {
    [REACH_POSSIBLE] = "possible", [REACH_PATH] = "path", [REACH_ENTRY] = "entry"};
static const char *const build_names[] = {
    [BUILD_UNKNOWN] = "unknown", [BUILD_CPU] = "cpu", [BUILD_ROCM] = "rocm", [BUILD_CUDA] = "cuda"};

static const char *const fault_names[] = {
    [LINK_MISSING] = "missing", [LINK_VERSION] = "version", [LINK_SYMBOL] = "symbol", [LINK_TORCH_SYMBOL] = "symbol"};

/* The sort key of a component: the first component of its part, then the first of its variant, then itself. */
struct ranked {
    const struct component *part, *variant, *component;
};

static int compare_ranks(const void *a, const void *b)
{
    const struct ranked *left = a, *right = b;
    if (left->part != right->part)
        return left->part < right->part ? -1 : 1;
    if (left->variant != right->variant)
        return left->variant < right->variant ? -1 : 1;
    return left->component < right->component ? -1 : left->component > right->component;
}

static const struct component *first_with(void **map, const char *key, struct component *component)
{
    bool is_new;
    void **place = map_slot(map, key, &is_new);
    return *place = is_new ? component : *place;
}

void inspection_arrange(struct inspection *inspection)
{
    LIST(struct ranked) order = {0};
    void *parts = NULL, *variants = NULL;
    EACH (component, inspection->components)
        PUSH(order, {first_with(&parts, component->membership.part, component),
                     first_with(&variants, format("%s\n%s", component->membership.part, component->membership.variant),
                                component),
                     component});
    if (order.count)
        qsort(order.items, order.count, sizeof *order.items, compare_ranks);
    inspection->components = (struct components){0};
    EACH (ranked, order) {
        const struct membership *membership = &ranked->component->membership;
        struct components *list =
            membership->excuse && !membership->warns ? &inspection->elsewhere : &inspection->components;
        PUSH(*list, *ranked->component);
    }
}

bool component_is_for_gpu(const struct component *component)
{
    return component->build >= BUILD_ROCM || has_word("vulkan opencl", component->kind) ||
           component_note(component, NOTE_VIDEO_USE);
}

bool component_has_code(const struct component *component)
{
    return component->kernels.real || component->kernels.partial || component->amd.present ||
           component->compilers.count;
}

const struct component *inspection_find(const struct inspection *inspection, const char *kind)
{
    if (inspection)
        EACH (component, inspection->components)
            if (equal(component->kind, kind))
                return component;
    return NULL;
}

bool symbol_version_is_later(const char *name, const char *other)
{
    return version_compare(or_else(version_at(after(strrchr(name, '_'), "_")), "0"),
                           or_else(version_at(after(strrchr(other, '_'), "_")), "0")) > 0;
}

void component_add_note(struct component *component, const char *name, const char *value)
{
    if (value)
        PUSH(component->notes, {name, value});
}

const char *component_note(const struct component *component, const char *name)
{
    EACH (note, component->notes)
        if (equal(note->name, name))
            return note->value;
    return NULL;
}

static json_t *kernels_to_json(const struct kernels *kernels)
{
    json_t *targets = json_array();
    EACH (target, kernels->targets)
        json_array_append_new(targets,
                              json_pack("{s:i, s:s, s:s?, s:b}", "sm", (int)target->sm, "suffix",
                                        (char[]){target->suffix, '\0'}, "ptx", target->isa, "zstd", target->zstd));
    return json_pack("{s:o, s:I, s:I, s:I, s:b, s:b}", "targets", targets, "fatbins", (json_int_t)kernels->fatbins,
                     "cubin_entries", (json_int_t)kernels->cubins, "ptx_entries", (json_int_t)kernels->ptxs, "real",
                     kernels->real, "partial", kernels->partial);
}

static json_t *amd_to_json(const struct amd_code *code)
{
    struct strings targets = {0};
    EACH (target, code->targets)
        PUSH(targets, gfx_target_name(*target));
    strings_sort(targets);
    return code->present ? json_pack("{s:o, s:I, s:b, s:b}", "targets", json_from_strings(targets), "bundles",
                                     (json_int_t)code->bundles, "kpack", code->packed, "partial", code->partial)
                         : json_null();
}

static json_t *faults_to_json(struct link_faults faults)
{
    json_t *array = json_array();
    EACH (fault, faults)
        json_array_append_new(array, json_pack("{s:s, s:o, s:o, s:o}", "kind", fault_names[fault->kind], "needer",
                                               json_from_text(fault->needer), "library", json_from_text(fault->library),
                                               "symbol", json_from_text(fault->symbol)));
    return array;
}

static json_t *compilers_to_json(const struct component *component)
{
    json_t *array = json_array();
    EACH (compiler, component->compilers)
        json_array_append_new(array, json_pack("{s:s, s:o, s:s?}", "name", compiler->name, "path",
                                               json_from_text(compiler->path), "cuda", compiler->cuda));
    return array;
}

static json_t *component_to_json(const struct component *component)
{
    json_t *cudnn = json_pack("{s:s?, s:s?, s:b}", "needed", component->cudnn.needed, "found", component->cudnn.found,
                              "optional", component->cudnn.optional);
    json_t *object = json_pack(
        "{s:s, s:o, s:s?, s:s, s:s, s:s?, s:b, s:o, s:o, s:o, s:o, s:o, s:n, s:n, s:n}", "kind", component->kind,
        "path", json_from_text(component->path), "version", component->version, "reach",
        reach_names[component->membership.reach], "build", build_names[component->build], "cuda", component->cuda,
        "cuda_from_ptx", component->cuda_from_ptx, "kernels", kernels_to_json(&component->kernels), "needs",
        json_from_strings(component->needs), "missing", json_from_strings(component->missing), "cudnn", cudnn, "rivals",
        json_from_strings(component->rivals), NOTE_THEANO_DEVICE, NOTE_TORCH_CUDA_HOME, NOTE_TORCH_NVCC);
    json_object_set_new(object, "part", json_from_text(component->membership.name));
    json_object_set_new(object, "excuse", json_from_text(component->membership.excuse));
    json_object_set_new(object, "rocm", amd_to_json(&component->amd));
    json_object_set_new(object, "faults", faults_to_json(component->faults));
    json_object_set_new(object, "compilers", compilers_to_json(component));
    EACH (note, component->notes)
        json_object_set_new(object, note->name, json_from_text(note->value));
    return object;
}

static json_t *components_to_json(struct components components)
{
    json_t *array = json_array();
    EACH (component, components)
        json_array_append_new(array, component_to_json(component));
    return array;
}

json_t *inspection_to_json(const struct inspection *inspection)
{
    return json_pack("{s:o, s:o, s:o, s:o}", "entry", json_from_text(inspection->entry), "python",
                     json_from_text(inspection->python), "components", components_to_json(inspection->components),
                     "elsewhere", components_to_json(inspection->elsewhere));
}

static struct components group_at(struct components all, size_t first, bool one_variant)
{
    if (first == all.count)
        return (struct components){0};
    const struct membership *own = &all.items[first].membership;
    size_t end = first + 1;
    while (end < all.count && equal(all.items[end].membership.part, own->part) &&
           (!one_variant || equal(all.items[end].membership.variant, own->variant)))
        end++;
    return (struct components){all.items + first, end - first};
}

struct components part_at(struct components all, size_t first)
{
    return group_at(all, first, false);
}

struct components variant_at(struct components all, size_t first)
{
    return group_at(all, first, true);
}
