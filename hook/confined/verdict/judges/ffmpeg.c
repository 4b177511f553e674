/* The judge of ffmpeg: whether its NVENC and NVDEC work with this GPU and driver. */
#include "base/version.h"
#include "confined/verdict/judges/common.h"
#include "confined/verdict/judges/kinds.h"
#include "confined/verdict/judges/libraries.h"
#include "model/capability.h"
#include "model/cuda.h"

/* From NVIDIA's Video Encode and Decode Support Matrix: its largest data centre GPUs only decode, and AV1 is encoded
 * from Ada on. */
static bool can_encode(unsigned sm, const char *encoder)
{
    return sm != 80 && sm != 90 && sm / 10 != 10 && (sm >= 89 || !equal(encoder, "av1_nvenc"));
}

static struct ruling judge_driver(struct judge_context *context, const char *use)
{
    const char *oldest = component_note(context->component, NOTE_NVENC_DRIVER);
    const char *driver = context->situation->host->driver.version;
    bool possible = true;
    if (!oldest)
        return left_open(format("which driver the NVENC of %s needs", component_title(context)));
    if (version_compare(driver, oldest) >= 0)
        return proved(STATE_HOLDS);
    /* A container that has video only by "all", as under CDI, has shown no wish to encode. */
    if (!use &&
        !(expected_capabilities(context->situation->request, context->verdict->grant->capabilities) & CAN_VIDEO))
        return left_open(format("whether the command encodes with NVENC, for which %s needs driver %s or later",
                                component_title(context), oldest));
    EACH (gpu, context->nvidia_gpus)
        possible = possible && cuda_driver_drives(oldest, gpu->sm);
    return report_finding(
        context, (struct finding){
                     .id = "nvenc-driver-too-old",
                     .effect = use ? EFFECT_FATAL : EFFECT_PARTIAL,
                     .summary = format("%s cannot encode with NVENC, because this build of it needs driver %s or later",
                                       component_title(context), oldest),
                     .need = format("driver %s or later (%s)", oldest, context->component->path),
                     .have = format("driver %s", driver),
                     .fix = format("use an ffmpeg that is built with nv-codec-headers for driver %s%s", driver,
                                   possible ? format(", or install driver %s or later", oldest) : "")});
}

static struct ruling judge_encoders(struct judge_context *context, const char *encoder)
{
    EACH (gpu, context->nvidia_gpus)
        if (can_encode(gpu->sm, encoder))
            return proved(STATE_HOLDS);
    return report_finding(context,
                          (struct finding){.id = "nvenc-no-encoder",
                                           .effect = EFFECT_FAILS,
                                           .summary = format("%s has no hardware encoder for %s",
                                                             device_label(context->nvidia_gpus.items), encoder),
                                           .need = format("a GPU with that encoder (%s)", context->component->path),
                                           .have = device_label(context->nvidia_gpus.items),
                                           .fix = "select a GPU that has one, such as an L4, or encode on the CPU"});
}

struct ruling ffmpeg_judge(struct judge_context *context)
{
    const char *use = component_note(context->component, NOTE_VIDEO_USE);
    const bool encodes = !use || ends_with(use, "_nvenc");
    if (use && !context->nvidia_gpus.count)
        return common_judge_vendor(context, "NVIDIA's video engines");
    if (!context->nvidia_gpus.count || !(use || (context->verdict->grant->capabilities & CAN_VIDEO)))
        return excused("nothing asks for its NVENC");
    /* A Jetson has other video libraries, and its driver's versions are numbered differently. */
    if (cuda_is_jetson(context->nvidia_gpus.items->sm))
        return left_open("the video engines of a Jetson");
    struct ruling ruling = proved(use ? STATE_RUNS : STATE_HOLDS);
    if (use)
        ruling = worse(ruling, libraries_judge_drivers(context, encodes ? "libnvidia-encode.so.1" : "libnvcuvid.so.1",
                                                       format("%s with %s", component_title(context), use)));
    if (use && encodes)
        ruling = worse(ruling, judge_encoders(context, use));
    if (encodes && can_encode(context->nvidia_gpus.items->sm, use))
        ruling = worse(ruling, judge_driver(context, use));
    return ruling;
}
