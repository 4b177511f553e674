#include "confined/summary.h"

#include <string.h>

#include "base/path.h"
#include "confined/verdict/coverage.h"
#include "confined/verdict/judges/declare.h"
#include "confined/verdict/judges/fit.h"
#include "confined/verdict/judges/rocm.h"
#include "model/cuda.h"

enum {
    MOST_SHOWN = 100,
    MOST_NAMED = 20
};

static void row(struct strings *lines, const char *heading, const char *text)
{
    if (text && *text)
        PUSH(*lines, format("  %-9s%s", heading, text));
}

static const char *target_names(const struct kernels *kernels, bool ptx)
{
    struct kernels part = {0};
    EACH (target, kernels->targets)
        if ((target->isa != NULL) == ptx)
            PUSH(part.targets, *target);
    return kernels_names(&part);
}

static void add_kernels(struct strings *lines, const struct kernels *kernels)
{
    const char *isa = kernels_newest_isa(kernels);
    bool compressed = false;
    row(lines, "cubins", target_names(kernels, false));
    row(lines, "PTX", isa ? format("%s (version %s)", target_names(kernels, true), isa) : NULL);
    EACH (target, kernels->targets)
        compressed = compressed || (target->zstd && !cuda_predates(CUDA_WITH_ZSTD, target->sm));
    if (compressed)
        row(lines, "zstd", "its kernels are compressed, which takes a driver for CUDA " CUDA_WITH_ZSTD " or later");
    if (kernels->partial)
        row(lines, "kernels", "unknown: part of its fat binaries is damaged, or of a kind that is not known");
    else if (kernels->targets.count && !kernels->real)
        row(lines, "kernels", "unknown: these targets are stubs, or only a part of its code");
}

static void add_compilers(struct strings *lines, const struct component *component)
{
    EACH (compiler, component->compilers)
        if (compiler->path)
            row(lines, "compiler",
                format("%s %s: %s", compiler->name, or_else(compiler->cuda, "of an unknown release"), compiler->path));
    row(lines, "OpenCL", component->opencl.vendors ? format("its loader reads %s", component->opencl.vendors) : NULL);
}

static void add_rocm(struct strings *lines, const struct amd_code *code)
{
    if (code->present && (code->targets.count || !code->partial))
        row(lines, code->packed ? "kpack" : "ROCm", code->targets.count ? rocm_target_names(code) : "no target at all");
    if (code->partial)
        row(lines, "kernels",
            code->packed ? "unknown: they lie in kpack archives that were not read"
                         : "unknown: part of its bundles is damaged, or of a kind that is not known");
}

static const char *build_phrase(const struct component *component)
{
    if (component->build == BUILD_CPU || (component->build == BUILD_ROCM && !component->amd.present))
        return component->build == BUILD_CPU ? "none: a CPU-only build" : "none: a ROCm build";
    return component->cuda && component->cuda_from_ptx ? format("%s, going by its PTX", component->cuda)
                                                       : component->cuda;
}

static void add_faults(struct strings *lines, const struct component *component)
{
    struct strings missing = {0};
    if (component->cudnn.lacking)
        PUSH(missing, component->cudnn.lacking);
    EACH (fault, component->faults)
        if (fault->kind == LINK_MISSING)
            strings_add_once(&missing, fault->library);
    row(lines, "missing", join(missing, " "));
    EACH (fault, component->faults)
        if (fault->kind != LINK_MISSING)
            row(lines, "symbol",
                format("%s needs %s, which is not in %s", path_name(fault->needer), fault->symbol, fault->library));
}

static void add_component(struct strings *lines, const struct component *component)
{
    const char *name = equal(component->kind, "extension") ? component->membership.package : component->kind;
    const char *nvenc = component_note(component, NOTE_NVENC_DRIVER);
    PUSH(*lines,
         format("%s%s%s: %s", name, component->version ? " " : "", or_else(component->version, ""), component->path));
    row(lines, "CUDA", build_phrase(component));
    add_kernels(lines, &component->kernels);
    add_compilers(lines, component);
    add_rocm(lines, &component->amd);
    if (component->cudnn.needed)
        row(lines, "cuDNN",
            format("needs %s%s", component->cudnn.needed,
                   component->cudnn.found ? format(", finds %s", component->cudnn.found) : ""));
    row(lines, "needs", join(component->needs, " "));
    add_faults(lines, component);
    row(lines, "lacks", component_note(component, NOTE_LACKS));
    row(lines, "NVENC", nvenc ? format("needs driver %s or later", nvenc) : NULL);
    row(lines, "conflict", join(component->rivals, " "));
    row(lines, "device", component_note(component, NOTE_THEANO_DEVICE));
}

/* Many parts link the same library, which is shown once. */
static void add_components(struct strings *lines, struct components components)
{
    struct strings shown = {0};
    EACH (component, components) {
        const char *key = format("%s %s", component->kind, component->path);
        if (strings_contain(shown, key))
            continue;
        if (shown.count == MOST_SHOWN) {
            PUSH(*lines, "and more, which --json lists");
            return;
        }
        PUSH(shown, key);
        add_component(lines, component);
    }
}

static void add_elsewhere(struct strings *lines, const struct inspection *inspection)
{
    struct strings places = {0};
    EACH (component, inspection->elsewhere) {
        const char *place = component->path;
        EACH (site, inspection->sites)
            place = path_within(component->path, *site) ? *site : place;
        if (!component->vendor_library && places.count <= MOST_NAMED)
            strings_add_once(&places, place);
    }
    if (places.count > MOST_NAMED)
        places.items[MOST_NAMED] = "and more";
    if (places.count)
        PUSH(*lines, format("more GPU code, which does not count and which --json describes: %s", join(places, ", ")));
}

struct strings summary_lines(const struct inspection *inspection, bool lone_file)
{
    struct strings lines = {0};
    const struct component *first = inspection->components.items;
    if (inspection->entry)
        PUSH(lines, format("command: %s", inspection->entry));
    if (inspection->python)
        PUSH(lines, format("python: %s", inspection->python));
    add_components(&lines, inspection->components);
    if (lone_file && first->build == BUILD_UNKNOWN && !first->kernels.partial)
        row(&lines, "CUDA", "no fat binary, and none of CUDA's libraries linked");
    if (!first)
        PUSH(lines, "no CUDA code or known framework found, and no ROCm code");
    add_elsewhere(&lines, inspection);
    EACH (what, inspection->looked_at)
        PUSH(lines, format("looked at: %s", *what));
    EACH (what, inspection->excused)
        PUSH(lines, format("excused: %s", *what));
    const struct strings unseen = coverage_not_looked_at(inspection, NULL);
    EACH (what, unseen)
        PUSH(lines, format("not looked at: %s", *what));
    const struct strings variables = declare_variables(inspection);
    if (variables.count) {
        PUSH(lines, "");
        PUSH(lines, "# To have every start check this, add to the Dockerfile:");
    }
    EACH (variable, variables)
        PUSH(lines, format("ENV %.*s=\"%s\"", (int)strcspn(*variable, "="), *variable, strchr(*variable, '=') + 1));
    return lines;
}
