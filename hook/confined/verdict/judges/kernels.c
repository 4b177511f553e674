#include "confined/verdict/judges/kernels.h"

#include "base/version.h"
#include "confined/inspect/known_packages.h"
#include "confined/verdict/assumed.h"
#include "confined/verdict/judges/advice.h"
#include "confined/verdict/judges/compilers.h"
#include "confined/verdict/judges/fit.h"
#include "model/cuda.h"

static struct finding explain_none(const struct judge_context *context, const struct device *gpu, struct fit fit,
                                   struct finding finding)
{
    const char *title = component_title(context);
    finding.id = "kernels-unsupported";
    finding.effect = EFFECT_FATAL;
    finding.summary = format("%s has no code that %s can run", title, finding.have);
    if (fit.disabled) {
        const bool helps = fit_all(context->variant, gpu->sm, context->cuda, (struct strings){0});
        finding.summary = format("%s while %s is set", finding.summary, fit.disabled);
        finding.need = format("%s unset (%s)", fit.disabled, context->component->path);
        finding.fix = format("unset %s%s", fit.disabled, helps ? "" : format(", and %s", finding.fix));
    } else if (fit.compressed) {
        finding.id = "kernels-compressed";
        finding.summary = format("%s has kernels that are compressed with zstd, which a CUDA %s driver cannot unpack",
                                 title, context->cuda);
        finding.need = format("a driver for CUDA " CUDA_WITH_ZSTD " or later (%s)", context->component->path);
        finding.have = format("CUDA %s on %s", context->cuda, finding.have);
    } else if (fit.too_new) {
        finding.id = "kernels-ptx-too-new";
        finding.summary = format("%s has only PTX %s for %s, which a CUDA %s driver cannot compile", title, fit.too_new,
                                 finding.have, context->cuda);
        const struct cuda_release *writer = cuda_release_of_ptx(fit.too_new);
        finding.need =
            format("a driver %s PTX %s (%s)",
                   writer ? format("for CUDA %s or later, which compiles", writer->version) : "that compiles",
                   fit.too_new, context->component->path);
        finding.have = format("CUDA %s on %s", context->cuda, finding.have);
    }
    return finding;
}

/* Cubins do not say whether CUDA 11 or 12 made them, unless they are for a GPU that 12 has dropped. */
static bool may_be_too_new(const struct judge_context *context)
{
    const struct component *component = context->component;
    return !component->cuda && version_field(context->cuda, 0) < 12 &&
           !cuda_has_dropped("12", component->kernels.targets.items->sm);
}

static struct ruling report_fit(struct judge_context *context, const struct device *gpu, struct fit fit)
{
    const struct kernels *kernels = &context->component->kernels;
    struct finding finding = {.need =
                                  format("a GPU that runs %s (%s)", kernels_names(kernels), context->component->path),
                              .have = device_label(gpu),
                              .fix = advice_replace(context)};
    if (!fit.disabled)
        finding.fix = format("%s%s", finding.fix, advice_or_driver(context));
    if (fit.best == FIT_NONE && fit.too_new && assumed_driver_is_unknown(context->situation->host))
        return left_open(
            format("whether driver %s compiles PTX %s", context->situation->host->driver.version, fit.too_new));
    if (fit.best == FIT_NONE)
        return report_finding(context, explain_none(context, gpu, fit, finding));
    finding.need = format("code that is built for sm_%u (%s)", gpu->sm, context->component->path);
    finding.have = format("code for %s", kernels_names(kernels));
    if (fit.best == FIT_JETSON) {
        finding.id = "kernels-inexact";
        finding.effect = EFFECT_OPEN;
        finding.summary =
            format("%s has no code that was built for %s, and a Jetson may not run code that was built for another GPU",
                   component_title(context), device_label(gpu));
        return report_finding(context, finding);
    }
    /* The finding sm-ptx-only, from the image's GPU_HOOK_SM, has already told the user the same. */
    if (equal(fit.disabled, "CUDA_FORCE_PTX_JIT") || verdict_has_finding(context->verdict, "sm-ptx-only"))
        return proved(STATE_PTX);
    finding.id = "kernels-ptx-only";
    finding.effect = EFFECT_SLOW;
    finding.summary = format("%s runs %s only through PTX, so the first start compiles slowly", device_label(gpu),
                             component_title(context));
    return report_finding(context, finding);
}

static struct ruling judge_compiled(struct judge_context *context, const struct device *gpu)
{
    const struct kernels *kernels = &context->component->kernels;
    const struct known_package *known = known_package(context->component->membership.package);
    struct fit fit = fit_of(kernels, gpu->sm, context->cuda, context->visible->env);
    /* One file that was compiled with nvcc's default leaves PTX for GPUs that the rest was never meant for. */
    if (known && gpu->sm < known->lowest_sm && fit.best != FIT_CUBIN)
        fit = (struct fit){FIT_NONE};
    if (fit.best == FIT_CUBIN && kernels->real)
        return may_be_too_new(context) ? left_open(format("whether CUDA 11 or 12 built %s", component_title(context)))
                                       : proved(STATE_RUNS);
    if (kernels_complete(kernels) || (fit.best == FIT_NONE && fit.compressed && kernels->real))
        return report_fit(context, gpu, fit);
    /* A file with no kernels only passes calls on. A framework must have some. */
    if (!kernels->partial && !component_framework(context))
        return proved(STATE_HOLDS);
    return left_open(
        format("the kernels of %s, which are damaged, absent or of an unknown kind", component_title(context)));
}

struct ruling kernels_judge(struct judge_context *context)
{
    const struct component *component = context->component;
    struct ruling ruling = proved(STATE_HOLDS);
    EACH (gpu, context->nvidia_gpus) {
        if (!is_first_of_its_kind(context->nvidia_gpus, gpu))
            continue;
        if (component->compilers.count)
            ruling = worse(ruling, compilers_judge_gpu(context, gpu));
        if (!component->compilers.count || component->kernels.targets.count)
            ruling = worse(ruling, judge_compiled(context, gpu));
    }
    return ruling;
}
