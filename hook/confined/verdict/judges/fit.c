#include "confined/verdict/judges/fit.h"

#include <string.h>

#include "base/version.h"
#include "model/cuda.h"

/* From this CUDA on, Orin runs the cubins of sm_80 and sm_86. Its nvlink accepts those cubins for sm_87, while the
 * nvlink of 13.0 does not, and PyTorch's torch/cuda/__init__.py draws the same line. */
#define CUDA_WITH_ORIN "13.2"
#define ORIN_SM 87

struct sm_target kernels_target(const struct kernel_target *target)
{
    return (struct sm_target){.sm = target->sm, .suffix = target->suffix, .ptx = target->isa != NULL};
}

const char *kernels_names(const struct kernels *kernels)
{
    struct strings names = {0};
    EACH (target, kernels->targets)
        if (kernels_count(kernels, target))
            strings_add_once(&names, sm_target_name(kernels_target(target)));
    return join(names, " ");
}

struct fit fit_of(const struct kernels *kernels, unsigned sm, const char *cuda, struct strings env)
{
    const struct cuda_release *driver = cuda_release_at_least(cuda);
    const bool no_cubins = equal(value_as_meant(env_value(env, "CUDA_FORCE_PTX_JIT")), "1");
    const bool no_ptx = equal(value_as_meant(env_value(env, "CUDA_DISABLE_PTX_JIT")), "1");
    struct fit fit = {.best = FIT_NONE};
    EACH (target, kernels->targets) {
        enum sm_fit own = sm_fit(kernels_target(target), sm);
        if (own == FIT_JETSON && sm == ORIN_SM && kernels->of_cuda_13 && version_compare(cuda, CUDA_WITH_ORIN) >= 0)
            own = FIT_CUBIN;
        if (own == FIT_NONE || !kernels_count(kernels, target))
            continue;
        if (target->isa ? no_ptx : no_cubins)
            fit.disabled = target->isa ? "CUDA_DISABLE_PTX_JIT" : "CUDA_FORCE_PTX_JIT";
        else if (target->isa && driver && version_compare(target->isa, driver->ptx_isa) > 0)
            fit.too_new = fit.too_new && version_compare(fit.too_new, target->isa) < 0 ? fit.too_new : target->isa;
        else if (target->zstd && version_compare(cuda, CUDA_WITH_ZSTD) < 0)
            fit.compressed = true;
        else if (own > fit.best)
            fit.best = own;
    }
    return fit;
}

/* From CUDA 11 on, a program runs under any driver of the same CUDA major. */
bool fit_driver(const struct component *component, const char *cuda)
{
    const unsigned major = version_field(component->cuda, 0), own = version_field(cuda, 0);
    return major != own ? major < own : major >= 11 || version_field(component->cuda, 1) <= version_field(cuda, 1);
}

const struct compiler *fit_compiler_for(const struct component *component, unsigned sm)
{
    EACH (compiler, component->compilers)
        if (sm >= compiler->from_sm && (!compiler->below_sm || sm < compiler->below_sm))
            return compiler;
    return NULL;
}

static enum compiled fit_release(const struct compiler *compiler, const char *version, unsigned sm, const char *cuda)
{
    const struct cuda_release *own = cuda_release_named(version), *driver = cuda_release_named(cuda);
    const bool predates = cuda_predates(version, sm);
    if (cuda_has_dropped(version, sm) || (predates && compiler->newer == NEWER_FAILS))
        return COMPILED_NO_TARGET;
    if (!fit_driver(&(struct component){.cuda = version}, cuda))
        return COMPILED_TOO_NEW;
    /* Two releases may write the same version of PTX. */
    const int order = own && driver ? version_compare(own->ptx_isa, driver->ptx_isa) : version_compare(version, cuda);
    if (order > 0 && compiler->output != OUTPUT_CUBIN)
        return compiler->output == OUTPUT_PTX ? COMPILED_PTX_TOO_NEW : COMPILED_UNKNOWN;
    if (predates)
        return compiler->newer == NEWER_GETS_PTX ? COMPILED_FOR_OLDER : COMPILED_UNKNOWN;
    return COMPILED_FOR_GPU;
}

/* If only the compiler's major is known, the result is known only when the first and the last release of that major
 * agree. */
enum compiled fit_compiler(const struct compiler *compiler, unsigned sm, const char *cuda)
{
    const char *first = NULL, *last = NULL;
    EACH (release, cuda_releases) {
        if (version_field(release->version, 0) != version_field(compiler->cuda, 0))
            continue;
        first = or_else(first, release->version);
        last = release->version;
    }
    if (!first || !cuda_gpu_of(sm) || compiler->output == OUTPUT_KERNELS)
        return COMPILED_UNKNOWN;
    if (strchr(compiler->cuda, '.'))
        return fit_release(compiler, compiler->cuda, sm, cuda);
    const enum compiled oldest = fit_release(compiler, first, sm, cuda), newest = fit_release(compiler, last, sm, cuda);
    return oldest == newest || (oldest < COMPILED_UNKNOWN && newest < COMPILED_UNKNOWN) ? newest : COMPILED_UNKNOWN;
}

bool fit_all(struct components components, unsigned sm, const char *cuda, struct strings env)
{
    EACH (component, components) {
        const struct fit fit = fit_of(&component->kernels, sm, cuda, env);
        const bool dropped = component->cuda && cuda_has_dropped(component->cuda, sm);
        const struct compiler *compiler = component->kernels.fatbins ? NULL : fit_compiler_for(component, sm);
        if (compiler && fit_compiler(compiler, sm, cuda) > COMPILED_UNKNOWN)
            return false;
        if (component->build == BUILD_CUDA &&
            (!fit_driver(component, cuda) || dropped ||
             (fit.best < FIT_PTX && (kernels_complete(&component->kernels) || fit.compressed))))
            return false;
    }
    return true;
}
