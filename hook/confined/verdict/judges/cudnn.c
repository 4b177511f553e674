#include "confined/verdict/judges/cudnn.h"

#include <string.h>

#include "base/version.h"
#include "confined/verdict/judges/advice.h"
#include "confined/verdict/judges/libraries.h"
#include "model/cuda.h"

/* The first release of that major that has dropped one of the GPUs, or NULL. */
static const char *first_unfit(const struct judge_context *context, unsigned major)
{
    const struct fleet_gpus gpus = advice_gpus(context);
    EACH (gpu, gpus) {
        const struct cudnn_floor *floor = cudnn_floor_above(format("%u.999", major), gpu->device->sm);
        if (floor && version_field(floor->from, 0) == major)
            return floor->from;
    }
    return NULL;
}

static const char *advise(const struct judge_context *context, const char *version, bool exactly)
{
    const unsigned major = version_field(version, 0);
    const char *cuda = context->component->cuda, *unfit = first_unfit(context, major);
    const char *others = advice_of_other_host(context);
    if (others)
        return others;
    if (unfit && version_compare(version, unfit) >= 0)
        return advice_replace(context);
    const char *wheel =
        context->component->membership.package && major >= 8 ? libraries_wheel("libcudnn.so", cuda) : NULL;
    const char *range =
        exactly ? format("==%s.*", version) : format(">=%s,<%s", version, or_else(unfit, format("%u", major + 1)));
    /* A cuDNN that it finds now is replaced where it lies. */
    const char *then =
        context->component->cudnn.found ? "" : libraries_after_pip(context->component, split("libcudnn.so", " "));
    return format("install cuDNN %s%s%s in the image%s", version,
                  unfit && !exactly ? format(", before %s,", unfit) : "",
                  cuda ? format(" for CUDA %u", version_field(cuda, 0)) : "",
                  wheel ? format(" (with pip: '%s%s'%s)", wheel, range, then) : "");
}

static struct ruling judge_floor(struct judge_context *context)
{
    const struct component *component = context->component;
    EACH (gpu, context->nvidia_gpus) {
        const struct cudnn_floor *floor = cudnn_floor_above(component->cudnn.found, gpu->sm);
        if (!floor)
            continue;
        const bool will_do = version_compare(floor->last_before, component->cudnn.needed) >= 0;
        return report_finding(
            context,
            (struct finding){.id = "cudnn-gpu-too-old",
                             .effect = EFFECT_PARTIAL,
                             .summary = format("cuDNN %s, which %s loads, does not support %s", component->cudnn.found,
                                               component_title(context), device_label(gpu)),
                             .need = format("sm_%u or later", floor->lowest_sm),
                             .have = device_label(gpu),
                             .fix = will_do ? advise(context, floor->last_before, true) : advice_replace(context)});
    }
    return proved(STATE_HOLDS);
}

struct ruling cudnn_judge(struct judge_context *context)
{
    const struct component *component = context->component;
    const struct cudnn_need *cudnn = &component->cudnn;
    if (!cudnn->needed)
        return proved(STATE_HOLDS);
    const enum effect effect = cudnn->optional ? EFFECT_PARTIAL : EFFECT_UNLOADED;
    if ((cudnn->lacking || cudnn->part) && component_is_unsettled(context))
        return left_open(
            format("the cuDNN of %s, which may be there only once the container runs", component_title(context)));
    if (cudnn->lacking)
        return report_finding(
            context,
            (struct finding){
                .id = "cudnn-missing",
                .effect = effect,
                .summary = format("%s needs cuDNN %u%s, which %s", component_title(context),
                                  version_field(cudnn->needed, 0), cudnn->optional ? " for some operations" : "",
                                  cudnn->copy ? "the loader will not find" : "the image lacks"),
                .need = format("%s (%s)", cudnn->lacking, component->path),
                .have = or_else(cudnn->copy, or_else(cudnn->other,
                                                     "no cuDNN in the folders that the loader and the program search")),
                .fix = cudnn->copy ? format("add %s to LD_LIBRARY_PATH", path_parent(cudnn->copy))
                                   : advise(context, cudnn->needed, false)});
    if (cudnn->found && strchr(cudnn->found, '.') && version_compare(cudnn->found, cudnn->needed) < 0)
        return report_finding(context,
                              (struct finding){.id = "cudnn-too-old",
                                               .effect = effect,
                                               .summary = format("%s needs cuDNN %s or later, but would load %s",
                                                                 component_title(context), cudnn->needed, cudnn->found),
                                               .need = format("cuDNN %s or later (%s)", cudnn->needed, component->path),
                                               .have = format("cuDNN %s", cudnn->found),
                                               .fix = advise(context, cudnn->needed, false)});
    if (cudnn->part)
        return report_finding(
            context,
            (struct finding){.id = "cudnn-missing",
                             .effect = EFFECT_PARTIAL,
                             .summary = format("cuDNN %s, which %s loads, lacks %s", cudnn->found,
                                               component_title(context), cudnn->part),
                             .need = format("%s (%s)", cudnn->part, component->path),
                             .have = "no such file beside libcudnn, or in the folders that the loader searches",
                             .fix = "install all of cuDNN's libraries in one folder"});
    return cudnn->found ? judge_floor(context) : proved(STATE_HOLDS);
}
