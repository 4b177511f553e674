#include "confined/verdict/judges/common.h"

#include <string.h>

#include "base/version.h"
#include "confined/inspect/known_packages.h"
#include "confined/verdict/assumed.h"
#include "confined/verdict/capability_advice.h"
#include "confined/verdict/judges/advice.h"
#include "confined/verdict/judges/cudnn.h"
#include "confined/verdict/judges/fit.h"
#include "confined/verdict/judges/kernels.h"
#include "confined/verdict/judges/libraries.h"
#include "confined/verdict/judges/rocm.h"
#include "model/capability.h"
#include "model/cuda.h"

static struct ruling report_rivals(struct judge_context *context)
{
    const char *rivals = join(context->component->rivals, " and ");
    return report_finding(
        context, (struct finding){
                     .id = "package-conflict",
                     .effect = EFFECT_OPEN,
                     .summary = format("%s are installed over one another, so %s may not find the GPU", rivals,
                                       component_title(context)),
                     .need = "only one of these packages",
                     .have = format("%s in %s", rivals, context->component->path),
                     .fix = format("keep only one: %s", context->nvidia_gpus.count
                                                            ? advice_replace(context)
                                                            : "uninstall them all, then install one for this GPU")});
}

static const char *advise_other_vendor(const struct judge_context *context, const struct device *device)
{
    const char *title = or_else(component_framework(context), context->component->membership.name);
    if (device->vendor == VENDOR_NVIDIA)
        return advice_replace(context);
    if (device->vendor == VENDOR_AMD)
        return format("use a ROCm build of %s%s", title, device->gfx ? format(" for gfx%s", device->gfx) : "");
    return format("use a build of %s for Intel's GPUs", title);
}

/* Whether the command is seen to use a GPU build: a framework that it imports, or a program or extension. */
static bool uses_gpu_build(const struct inspection *inspection)
{
    EACH (other, inspection->components)
        if (other->build >= BUILD_ROCM && !other->vendor_library && !other->membership.excuse &&
            (other->membership.imported ||
             (other->membership.use == USE_SURE && (!other->membership.package || equal(other->kind, "extension")))))
            return true;
    return false;
}

/* For a build that cannot use this GPU. A CPU build is taken as deliberate when another package is a GPU build. If the
 * command imports only the CPU build, some other package may still import the GPU build. */
static struct ruling judge_other_build(struct judge_context *context)
{
    const bool nvidia = context->nvidia_gpus.count;
    const struct device *device = nvidia ? context->nvidia_gpus.items : context->amd_gpus.items;
    const bool cpu = context->component->build == BUILD_CPU;
    const bool beside = has_other_gpu_user(context, BUILD_CUDA) || (cpu && has_other_gpu_user(context, BUILD_ROCM));
    if (!device)
        return left_open(format("whether %s can use this GPU", component_title(context)));
    if (beside && (!context->component->membership.imported || uses_gpu_build(context->situation->inspection)))
        return excused("it is not built for this GPU, and another package is");
    const bool for_small_jobs = component_framework(context) && known_package(context->component->kind)->often_for_cpu;
    const char *wanted = nvidia ? "CUDA" : "ROCm";
    return report_finding(
        context,
        (struct finding){.id = "no-cuda-build",
                         .effect = beside || for_small_jobs ? EFFECT_OPEN : EFFECT_FATAL,
                         .summary = format("%s is a %s build, so it will not use %s", component_title(context),
                                           context->component->build == BUILD_ROCM ? "ROCm" : "CPU-only",
                                           device_label(device)),
                         .need = format("a %s build of %s", wanted, or_else(component_framework(context), "it")),
                         .have = format("a build without %s in %s", wanted, context->component->path),
                         .fix = advise_other_vendor(context, device)});
}

/* An image may bring parts for several vendors, and then leaves the others' unused. */
struct ruling common_judge_vendor(struct judge_context *context, const char *built_for)
{
    const struct component *component = context->component;
    const struct device *device = context->verdict->grant->devices.items;
    if (context->nvidia_gpus.count)
        device = context->nvidia_gpus.items;
    else if (context->amd_gpus.count)
        device = context->amd_gpus.items;
    const enum build own = device->vendor == VENDOR_NVIDIA ? BUILD_CUDA : BUILD_ROCM;
    EACH (other, context->situation->inspection->components)
        if (component->membership.use < USE_SURE && device->vendor != VENDOR_INTEL && other->build == own &&
            other->membership.use >= component->membership.use &&
            (!other->membership.excuse || component->membership.excuse) &&
            (component_has_code(other) || other->loads_kernels))
            return excused(format("it is for %s, and the image has other code for this GPU", built_for));
    return report_finding(
        context,
        (struct finding){.id = "wrong-vendor",
                         .effect = EFFECT_FATAL,
                         .summary = format("%s is built for %s, which %s cannot run", component_title(context),
                                           built_for, device_label(device)),
                         .need = format("an %s GPU (%s)", equal(built_for, "ROCm") ? "AMD" : "NVIDIA", component->path),
                         .have = device_label(device),
                         .fix = advise_other_vendor(context, device)});
}

/* A container that only runs nvidia-smi, or draws, has a right to leave compute out. */
struct ruling common_judge_without_compute(struct judge_context *context)
{
    const struct membership *membership = &context->component->membership;
    const bool used = membership->reach == REACH_ENTRY || (membership->use == USE_SURE && !membership->package);
    if (context->component->build != BUILD_CUDA || !used || !context->nvidia_gpus.count)
        return left_open("the GPU code, since the container lacks the compute capability");
    return report_finding(
        context,
        (struct finding){.id = "compute-not-granted",
                         .effect = EFFECT_FATAL,
                         .summary = format("%s cannot use CUDA, because the container lacks the compute capability",
                                           component_title(context)),
                         .need = "the capability compute",
                         .have = capabilities_phrase(context->verdict->grant->capabilities),
                         .fix = advise_capabilities(context->situation->request, CAN_COMPUTE)});
}

static struct ruling judge_driver(struct judge_context *context)
{
    const struct component *component = context->component;
    if (fit_driver(component, context->cuda))
        return proved(STATE_HOLDS);
    if (assumed_driver_is_unknown(context->situation->host))
        return left_open(
            format("whether driver %s supports CUDA %s", context->situation->host->driver.version, component->cuda));
    return report_finding(
        context,
        (struct finding){
            .id = "cuda-too-new",
            .effect = EFFECT_FATAL,
            .summary = format("%s is built for CUDA %s, but %s", component_title(context), component->cuda,
                              cuda_limit(context->situation, context->verdict, context->cuda)),
            .need = format("a driver for CUDA %s or later (%s)", cuda_driver_floor(component->cuda), component->path),
            .have = format("CUDA %s on %s", context->cuda, device_label(context->nvidia_gpus.items)),
            .fix = format("%s%s", advice_replace(context), advice_or_driver(context))});
}

static struct ruling judge_same_cuda(struct judge_context *context)
{
    const struct component *component = context->component, *base = component_base(context);
    const struct known_package *known = known_package(component->membership.package);
    if (!known || !known->same_cuda || !base || !base->cuda || !component->cuda)
        return proved(STATE_HOLDS);
    const bool by_minor = known->same_cuda > 1 && strchr(component->cuda, '.') && !component->cuda_from_ptx;
    if (version_field(base->cuda, 0) == version_field(component->cuda, 0) &&
        (!by_minor || version_field(base->cuda, 1) == version_field(component->cuda, 1)))
        return proved(STATE_HOLDS);
    return report_finding(
        context,
        (struct finding){
            .id = "extension-cuda-mismatch",
            .effect = EFFECT_FATAL,
            .summary = format("%s is built for CUDA %s, and will not load with a PyTorch for CUDA %s",
                              component_title(context), component->cuda, base->cuda),
            .need = format("the same CUDA %s in both packages (%s)", by_minor ? "version" : "major", component->path),
            .have = format("%s for CUDA %s", base->membership.name, base->cuda),
            .fix = advice_replace(context)});
}

/* Judging stops at the first failure, since libraries are not worth installing for a build that has to be replaced. An
 * extension gets every check, because the user needs all the reasons in order to find the right build of it. */
static struct ruling judge_cuda(struct judge_context *context)
{
    const bool thorough = equal(context->component->kind, "extension");
    struct ruling ruling = judge_driver(context);
    if (ruling.state != STATE_FAILED || thorough)
        ruling = worse(ruling, kernels_judge(context));
    if (ruling.state != STATE_FAILED || thorough) {
        ruling = worse(ruling, libraries_judge(context));
        ruling = worse(ruling, cudnn_judge(context));
    }
    return thorough ? worse(ruling, judge_same_cuda(context)) : ruling;
}

struct ruling common_judge(struct judge_context *context)
{
    const enum build build = context->component->build;
    if (context->component->rivals.count)
        return report_rivals(context);
    if (build == BUILD_CUDA && context->nvidia_gpus.count)
        return judge_cuda(context);
    if (build == BUILD_ROCM && context->amd_gpus.count) {
        const struct ruling code = rocm_judge(context);
        return worse(code, libraries_judge(context));
    }
    if (build == BUILD_CPU || (build == BUILD_ROCM && component_framework(context) && context->nvidia_gpus.count))
        return judge_other_build(context);
    if (build != BUILD_UNKNOWN)
        return common_judge_vendor(context, build == BUILD_CUDA ? "CUDA" : "ROCm");
    const struct ruling libraries = libraries_judge(context);
    if (context->component->kernels.partial || component_framework(context))
        return worse(libraries, left_open(format("which GPUs %s is built for", component_title(context))));
    return libraries;
}
