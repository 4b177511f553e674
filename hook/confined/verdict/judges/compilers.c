#include "confined/verdict/judges/compilers.h"

#include <string.h>

#include "base/version.h"
#include "confined/verdict/assumed.h"
#include "confined/verdict/explain.h"
#include "confined/verdict/judges/advice.h"
#include "confined/verdict/judges/fit.h"
#include "model/cuda.h"

struct compiler compiler_for(const struct judge_context *context, unsigned sm)
{
    const struct compiler *own = fit_compiler_for(context->component, sm);
    struct compiler compiler = own ? *own : (struct compiler){0};
    const struct toolkit *toolkit = context->verdict->toolkit;
    if (own && !own->path && toolkit && has_word("nvcc libnvvm", own->name)) {
        compiler.path = toolkit->path;
        compiler.cuda = version_major_minor(toolkit->version);
    }
    return compiler;
}

static bool compiles_for_all(const struct compiler *compiler, struct fleet_gpus gpus)
{
    EACH (gpu, gpus) {
        const unsigned sm = gpu->device->sm;
        const bool used = sm >= compiler->from_sm && (!compiler->below_sm || sm < compiler->below_sm);
        if (used && fit_compiler(compiler, sm, gpu->cuda) != COMPILED_FOR_GPU)
            return false;
    }
    return true;
}

/* Such as "12.8 to 12.9". NULL when no release both knows the GPUs and suits their drivers. */
static const char *good_releases(const struct judge_context *context, struct compiler compiler)
{
    const struct fleet_gpus gpus = advice_gpus(context);
    const char *first = NULL, *last = NULL;
    EACH (release, cuda_releases) {
        compiler.cuda = release->version;
        if (!compiles_for_all(&compiler, gpus))
            continue;
        /* Only the newest major is named, since a package is made for one. */
        if (!first || version_field(first, 0) != version_field(release->version, 0))
            first = release->version;
        last = release->version;
    }
    return first == last ? first : format("%s to %s", first, last);
}

static const char *advise(const struct judge_context *context, const struct compiler *compiler)
{
    const char *releases = good_releases(context, *compiler);
    const bool other_major = version_field(releases, 0) != version_field(compiler->cuda, 0);
    /* NVRTC's name has its major, so whatever loads it has to change too. */
    if (!releases || (other_major && equal(compiler->name, "NVRTC")))
        return advice_replace(context);
    if (compiler->variable)
        return format("set %s to the %s of CUDA %s", compiler->variable, compiler->name, releases);
    return format("install the %s of CUDA %s in its place", compiler->name, releases);
}

static struct finding explain(const struct judge_context *context, const struct compiler *compiler,
                              const struct device *gpu, enum compiled fit)
{
    const char *subject = format("%s compiles with %s %s", component_title(context), compiler->name, compiler->cuda);
    const char *path = or_else(compiler->path, context->component->path);
    struct finding finding = {.effect = EFFECT_FATAL,
                              .fix = format("%s%s", advise(context, compiler), advice_or_driver(context))};
    if (fit == COMPILED_NO_TARGET) {
        finding.id = "kernels-unsupported";
        finding.summary = format("%s, which has no target for %s", subject, device_label(gpu));
        finding.need = format("a GPU that CUDA %s knows (%s)", compiler->cuda, path);
        finding.have = device_label(gpu);
        return finding;
    }
    const bool ptx = fit == COMPILED_PTX_TOO_NEW;
    const char *least = compiler->output == OUTPUT_CUBIN ? cuda_driver_floor(compiler->cuda) : compiler->cuda;
    finding.id = ptx ? "kernels-ptx-too-new" : "cuda-too-new";
    finding.summary = format("%s, whose %s a CUDA %s driver cannot load", subject, ptx ? "PTX" : "code", context->cuda);
    finding.need = format("a driver for CUDA %s or later (%s)", least, path);
    finding.have = format("CUDA %s on %s", context->cuda, device_label(gpu));
    return finding;
}

static struct ruling report_incomplete(struct judge_context *context, const struct compiler *compiler)
{
    const char *summary = format("%s compiles with %s, which needs %s, and the image has none",
                                 component_title(context), compiler->name, compiler->lacks);
    /* A file with kernels of its own may never call its compiler. */
    const bool sure = !context->component->kernels.fatbins && !context->component->unsettled;
    return report_finding(context, (struct finding){.id = "compiler-missing",
                                                    .effect = sure ? EFFECT_FAILS : EFFECT_OPEN,
                                                    .summary = summary,
                                                    .need = format("%s beside %s", compiler->lacks, compiler->path),
                                                    .have = "no such file",
                                                    .fix = format("copy %s into the image too", compiler->lacks)});
}

struct ruling compilers_judge_gpu(struct judge_context *context, const struct device *gpu)
{
    const struct compiler compiler = compiler_for(context, gpu->sm);
    const enum compiled fit = compiler.name ? fit_compiler(&compiler, gpu->sm, context->cuda) : COMPILED_UNKNOWN;
    const bool no_jit = equal(value_as_meant(env_value(context->visible->env, "CUDA_DISABLE_PTX_JIT")), "1");
    if (compiler.output == OUTPUT_KERNELS)
        return proved(STATE_HOLDS);
    if (compiler.lacks)
        return report_incomplete(context, &compiler);
    if (fit == COMPILED_FOR_GPU && (compiler.output == OUTPUT_CUBIN || !no_jit))
        return proved(STATE_RUNS);
    if (fit == COMPILED_FOR_OLDER && !no_jit)
        return proved(STATE_PTX);
    /* A file with kernels of its own may never call its compiler. */
    if (fit <= COMPILED_UNKNOWN || context->component->kernels.fatbins ||
        (fit != COMPILED_NO_TARGET && assumed_driver_is_unknown(context->situation->host)))
        return left_open(format("whether what %s compiles as it runs suits sm_%u and this driver",
                                component_title(context), gpu->sm));
    return report_finding(context, explain(context, &compiler, gpu, fit));
}
