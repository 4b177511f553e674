#include "confined/verdict/judges/rocm.h"

/* From worst to best. */
enum gfx_fit {
    GFX_NONE,
    GFX_FEATURES, /* it has code for that processor only in a mode that the GPU is not in by default */
    GFX_FITS,
};

const char *rocm_target_names(const struct amd_code *code)
{
    struct strings names = {0};
    EACH (target, code->targets)
        PUSH(names, gfx_target_name(*target));
    strings_sort(names);
    return join(names, " ");
}

/* The kernel does not say which modes a GPU is in. xnack is off unless HSA_XNACK is 1, and sramecc is nearly always on
 * where a GPU has it. */
static enum gfx_fit fit_of_code(const struct amd_code *code, const char *gfx, char xnack)
{
    const char *near = code->near_ok ? gfx_debian_fallback(gfx) : NULL;
    enum gfx_fit best = GFX_NONE;
    EACH (target, code->targets) {
        if (!gfx_covers(target->name, gfx) && !equal(target->name, near))
            continue;
        if ((!target->xnack || target->xnack == xnack) && target->sramecc != '-')
            return GFX_FITS;
        best = GFX_FEATURES;
    }
    return best;
}

bool rocm_fits_all(struct components components, const char *gfx)
{
    EACH (component, components)
        if (component->amd.present && fit_of_code(&component->amd, gfx, '-') != GFX_FITS &&
            (!component->amd.partial || component->amd.targets.count))
            return false;
    return true;
}

/* Whether the code would run with HSA_OVERRIDE_GFX_VERSION naming the target `as`, or with no override if `as` is NULL.
 * One override applies to every GPU. */
static bool would_run(const struct judge_context *context, const char *as)
{
    EACH (gpu, context->amd_gpus)
        if (!gpu->gfx || (as && gfx_override_standing(gpu->gfx, as) != OVERRIDE_WORKS) ||
            !rocm_fits_all(context->variant, or_else(as, gpu->gfx)))
            return false;
    return true;
}

static const char *advise(const struct judge_context *context, const struct device *gpu)
{
    const struct component *component = context->component;
    const char *override = context->visible->override, *compatible = gfx_works_as(gpu->gfx);
    const char *unset = override ? "unset " OVERRIDE_VARIABLE ", and " : "";
    if (override && would_run(context, NULL))
        return "unset " OVERRIDE_VARIABLE ", since the image has code for this GPU itself";
    if (equal(component->kind, "tensile") && !component->amd.targets.count)
        return "install rocBLAS's kernels there, or name their folder in ROCBLAS_TENSILE_LIBPATH";
    const char *build =
        component->amd.packed
            ? format("install its kpack archive for gfx%s (with pip: rocm-sdk-device-gfx%s)", gpu->gfx, gpu->gfx)
            : format("use a build of %s for gfx%s", component->membership.name, gpu->gfx);
    if (compatible && would_run(context, compatible))
        return format("set " OVERRIDE_VARIABLE "=%s, which is known to work for gfx%s, or %s%s",
                      gfx_override_value(compatible), gpu->gfx, unset, build);
    EACH (other, context->amd_gpus)
        if (!override && other->gfx && rocm_fits_all(context->variant, other->gfx))
            return format("give the container only the GPUs that the image has code for, such as %s, or %s",
                          other->address, build);
    return format("%s%s", unset, build);
}

struct finding rocm_explain_override(const struct device *gpu, const char *as, const char *fix)
{
    static const char *const results[] = {[OVERRIDE_HARMFUL] = "whose code that GPU cannot run",
                                          [OVERRIDE_DOUBTFUL] = "with which some kernels fail or hang",
                                          [OVERRIDE_WORKS] = "for which the image has no code"};
    return (struct finding){.id = "gfx-override-harmful",
                            .summary = format(OVERRIDE_VARIABLE " makes ROCm treat %s as gfx%s, %s", device_label(gpu),
                                              as, results[gfx_override_standing(gpu->gfx, as)]),
                            .need = format("no override, or one that is known to work for gfx%s", gpu->gfx),
                            .have = format("the override for gfx%s", as),
                            .fix = fix};
}

static struct ruling report_no_code(struct judge_context *context, const struct device *gpu, enum gfx_fit fit)
{
    const struct component *component = context->component;
    const char *as = context->visible->override, *names = rocm_target_names(&component->amd);
    struct finding finding = {
        .id = "gfx-unsupported",
        .summary = format("%s has no code that %s can run", component_title(context), device_label(gpu)),
        .need = *names ? format("a GPU that runs %s (%s)", names, component->path)
                       : format("kernels for %s", component->path),
        .have = format("%s%s", device_label(gpu), as ? format(", which " OVERRIDE_VARIABLE " makes gfx%s", as) : ""),
        .fix = advise(context, gpu)};
    if (fit == GFX_FEATURES) {
        finding.id = "gfx-features";
        finding.summary = format("%s has code for %s only in another xnack or sramecc mode", component_title(context),
                                 device_label(gpu));
        finding.fix = format("use a build of %s for gfx%s that names no xnack or sramecc mode",
                             component->membership.name, or_else(as, gpu->gfx));
    } else if (as && would_run(context, NULL)) {
        finding = rocm_explain_override(gpu, as, finding.fix);
    }
    finding.effect = fit == GFX_FEATURES ? EFFECT_OPEN : EFFECT_FATAL;
    return report_finding(context, finding);
}

static struct ruling judge_amd_gpu(struct judge_context *context, const struct device *gpu)
{
    if (!gpu->gfx || context->visible->override_unknown)
        return left_open(format("which gfx target ROCm uses for %s", device_label(gpu)));
    const struct amd_code *code = &context->component->amd;
    const char *as = or_else(context->visible->override, gpu->gfx);
    const char xnack = equal(env_value(context->visible->env, "HSA_XNACK"), "1") ? '+' : '-';
    const enum gfx_fit fit = fit_of_code(code, as, xnack);
    const enum gfx_override standing = gfx_override_standing(gpu->gfx, as);
    if (fit != GFX_FITS && code->partial)
        return left_open(format("the kernels of %s that are damaged or of an unknown kind", component_title(context)));
    if (fit != GFX_FITS)
        return report_no_code(context, gpu, fit);
    if (standing == OVERRIDE_WORKS)
        return proved(STATE_RUNS);
    struct finding finding = rocm_explain_override(gpu, as, advise(context, gpu));
    finding.effect = standing == OVERRIDE_HARMFUL ? EFFECT_FAILS : EFFECT_OPEN;
    return report_finding(context, finding);
}

struct ruling rocm_judge(struct judge_context *context)
{
    struct ruling ruling = proved(STATE_HOLDS);
    if (!context->component->amd.present)
        return component_framework(context)
                   ? left_open(format("the kernels of %s, which were not found", component_title(context)))
                   : ruling;
    EACH (gpu, context->amd_gpus)
        if (is_first_of_its_kind(context->amd_gpus, gpu))
            ruling = worse(ruling, judge_amd_gpu(context, gpu));
    return ruling;
}
