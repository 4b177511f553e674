#include "confined/verdict/judges/advice.h"

#include "base/version.h"
#include "confined/inspect/known_packages.h"
#include "confined/verdict/judges/fit.h"
#include "confined/verdict/judges/install.h"
#include "confined/verdict/judges/rebuild.h"
#include "model/cuda.h"

/* Of the known extensions, these take their targets from PyTorch's variable. The others have settings of their own. */
#define BUILT_BY_PYTORCH "vllm xformers sageattention"

struct fleet_gpus advice_gpus(const struct judge_context *context)
{
    return fleet_around(context->situation->fleet, context->nvidia_gpus, context->cuda);
}

static enum code_form form_of(const struct component *component)
{
    EACH (compiler, component->compilers)
        if (compiler->output != OUTPUT_CUBIN && !component->kernels.fatbins)
            return AS_PTX;
    return equal(component->kind, "ptx") ? AS_PTX : AS_CUBINS;
}

/* Whether nvcc compiled its kernels, from a source that the user may have. */
static bool can_rebuild(const struct component *component)
{
    return component->build == BUILD_CUDA && component->kernels.fatbins && !component->vendor_library;
}

static const char *advise_build(const struct judge_context *context, const char *title)
{
    const struct component *component = context->component;
    const struct cuda_choice choice = cuda_choose(advice_gpus(context), form_of(component), component->cuda);
    const char *fix = format("use a build of %s for %s", title, fleet_sm_names(choice.served));
    if (!choice.first)
        return fix;
    if (can_rebuild(component) && equal(component->kind, "torch"))
        fix = format("rebuild %s with %s", title, rebuild_settings(component, choice, BY_PYTORCH));
    else if (can_rebuild(component) && has_word("program library", component->kind))
        fix = format("rebuild %s with %s", title, rebuild_settings(component, choice, BY_CMAKE));
    else
        fix = format("%s with CUDA %s", fix, cuda_choice_releases(&choice));
    return cuda_choice_fix(&choice, fix);
}

const char *advice_install(const struct judge_context *context, const char *kind, const char *title)
{
    const struct fleet_gpus gpus = advice_gpus(context);
    const char *fix = install_advise(context, kind, gpus);
    if (fix)
        return fix;
    const struct cuda_choice choice = cuda_choose(gpus, AS_CUBINS, context->component->cuda);
    fix = install_advise(context, kind, choice.served);
    return fix ? cuda_choice_fix(&choice, fix) : advise_build(context, title);
}

static bool cuda_serves(const char *cuda, struct fleet_gpus gpus)
{
    EACH (gpu, gpus)
        if (cuda_predates(cuda, gpu->device->sm) || cuda_has_dropped(cuda, gpu->device->sm) ||
            !fit_driver(&(struct component){.cuda = cuda}, gpu->cuda))
            return false;
    return true;
}

/* An extension must be built for its PyTorch, and therefore with the CUDA version of that PyTorch. */
static const char *advise_extension(const struct judge_context *context)
{
    const struct component *component = context->component, *base = component_base(context);
    const struct known_package *known = known_package(component->membership.package);
    const char *title = known ? known->title : component->membership.package;
    const struct fleet_gpus gpus = advice_gpus(context);
    if (known && gpus.count && gpus.items->device->sm < known->lowest_sm)
        return format("remove %s, which supports no GPU before sm_%u", title, known->lowest_sm);
    if (!base)
        return gpus.count ? advise_build(context, title) : format("reinstall %s", title);
    const bool has_kernels = gpus.count && component->kernels.fatbins;
    if (has_kernels && base->cuda && !cuda_serves(base->cuda, gpus)) {
        struct judge_context of_base = *context;
        of_base.component = base;
        return advice_install(&of_base, base->kind, or_else(component_framework(&of_base), base->membership.name));
    }
    if (has_kernels && base->cuda && equal(base->kind, "torch") &&
        (!known || has_word(BUILT_BY_PYTORCH, known->module))) {
        const struct cuda_choice choice = {.first = base->cuda, .last = base->cuda, .served = gpus};
        return format("rebuild %s for %s with %s", title, base->membership.name,
                      rebuild_settings(component, choice, BY_PYTORCH));
    }
    return format("use a build of %s for %s%s%s", title, base->membership.name,
                  base->cuda ? format(" with CUDA %s", base->cuda) : "",
                  has_kernels ? format(" and %s", fleet_sm_names(gpus)) : "");
}

const char *advice_replace(const struct judge_context *context)
{
    const struct membership *membership = &context->component->membership;
    const struct component *head = context->variant.items;
    if (has_word("extension program library", head->kind))
        return membership->package ? advise_extension(context) : advise_build(context, membership->name);
    struct judge_context of_head = *context;
    of_head.component = head;
    return advice_install(&of_head, head->kind,
                          or_else(component_framework(&of_head), or_else(membership->package, membership->name)));
}

static const char *lacking_libraries(const struct judge_context *context)
{
    struct strings names = {0};
    EACH (component, context->variant) {
        if (component->cudnn.lacking)
            strings_add_once(&names, component->cudnn.lacking);
        EACH (fault, component->faults)
            if (fault->kind == LINK_MISSING)
                strings_add_once(&names, fault->library);
    }
    return names.count ? format(", together with %s", join(names, ", ")) : "";
}

static bool is_too_new_for(const struct judge_context *context, const struct fleet_gpu *gpu)
{
    EACH (component, context->variant) {
        const struct fit fit = fit_of(&component->kernels, gpu->device->sm, gpu->cuda, context->visible->env);
        const struct compiler *compiler = fit_compiler_for(component, gpu->device->sm);
        if (!fit_driver(component, gpu->cuda) || (fit.best == FIT_NONE && (fit.too_new || fit.compressed)) ||
            (compiler && fit_compiler(compiler, gpu->device->sm, gpu->cuda) >= COMPILED_TOO_NEW))
            return true;
    }
    return false;
}

/* Whether the code has faults that no driver mends. The user would meet them right after upgrading the driver. */
static bool has_other_faults(const struct judge_context *context, unsigned oldest_sm)
{
    EACH (component, context->variant) {
        if (cudnn_floor_above(component->cudnn.found, oldest_sm))
            return true;
        EACH (fault, component->faults)
            if (fault->kind != LINK_MISSING)
                return true;
    }
    return false;
}

const char *advice_or_driver(const struct judge_context *context)
{
    const struct fleet_gpus gpus = advice_gpus(context);
    struct fleet_gpus failing = {0};
    bool too_new = false;
    EACH (gpu, gpus) {
        if (fit_all(context->variant, gpu->device->sm, gpu->cuda, context->visible->env))
            continue;
        PUSH(failing, *gpu);
        too_new = too_new || is_too_new_for(context, gpu);
    }
    if (!too_new || has_other_faults(context, gpus.items->device->sm))
        return "";
    /* One driver serves all the GPUs of a lone host. */
    const struct fleet_gpus moved = context->situation->fleet.count ? failing : gpus;
    const unsigned oldest = moved.items->device->sm;
    unsigned stuck = oldest;
    EACH (release, cuda_releases) {
        bool runs = true;
        EACH (gpu, moved) {
            const bool fits = fit_all(context->variant, gpu->device->sm, release->version, context->visible->env);
            stuck = fits ? stuck : gpu->device->sm;
            runs = runs && fits && version_compare(release->version, gpu->cuda) > 0 &&
                   cuda_driver_drives(release->driver, gpu->device->sm);
        }
        if (runs)
            return format(", or %s%s", fleet_advise_driver(gpus, moved, release->version), lacking_libraries(context));
    }
    const char *cuda = context->component->cuda;
    if (cuda && !cuda_release_at_least(cuda))
        return format(", or %s", fleet_advise_driver(gpus, moved, cuda));
    if (cuda && cuda_has_dropped(cuda, oldest))
        return format("; a newer driver alone would not help, since CUDA %s has dropped sm_%u", cuda, oldest);
    return format("; a newer driver alone would not help, since none runs this code on sm_%u", stuck);
}

const char *advice_of_other_host(const struct judge_context *context)
{
    /* The fleet has only the drivers' own CUDA, and a forward-compatibility package may serve the other hosts too. */
    if (!context->situation->fleet.count || !component_framework(context) || context->verdict->libcuda.package)
        return NULL;
    const struct fleet_gpus gpus = advice_gpus(context);
    EACH (gpu, gpus)
        if (!fit_all(context->variant, gpu->device->sm, gpu->cuda, context->visible->env))
            return format("%s%s", advice_replace(context), advice_or_driver(context));
    return NULL;
}
