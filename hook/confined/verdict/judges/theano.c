/* Theano, which logs an error and trains on the CPU when its back end, pygpu, cannot start. */
#include "base/version.h"
#include "confined/verdict/judges/kinds.h"
#include "confined/verdict/judges/libraries.h"

static struct ruling report_old_device(struct judge_context *context)
{
    const char *device = component_note(context->component, NOTE_THEANO_DEVICE);
    const char *now = format("device=cuda%s", after(device, "gpu"));
    return report_finding(
        context, (struct finding){.id = "theano-old-device",
                                  .effect = EFFECT_FATAL,
                                  .summary = format("%s rejects device=%s, which names a back end that was removed",
                                                    component_title(context), device),
                                  .need = now,
                                  .have = format("device=%s", device),
                                  .fix = format("set %s in THEANO_FLAGS or .theanorc", now)});
}

static struct ruling report_no_pygpu(struct judge_context *context, enum effect effect, const struct component *pygpu)
{
    return report_finding(
        context, (struct finding){.id = "theano-no-pygpu",
                                  .effect = effect,
                                  .summary = format("%s will run on the CPU, because pygpu 0.7 is not installed",
                                                    component_title(context)),
                                  .need = format("pygpu 0.7 (%s)", context->component->path),
                                  .have = pygpu ? pygpu->membership.name : "no pygpu",
                                  .fix = "install pygpu 0.7.6 and libgpuarray, which conda-forge has"});
}

static struct ruling judge_libraries(struct judge_context *context, const struct component *pygpu)
{
    const struct component *theano = context->component;
    context->component = pygpu;
    const struct ruling ruling = libraries_judge(context);
    context->component = theano;
    return worse(ruling, left_open("the kernels that Theano compiles as it runs"));
}

struct ruling theano_judge(struct judge_context *context)
{
    const char *device = component_note(context->component, NOTE_THEANO_DEVICE);
    const struct component *pygpu = inspection_find(context->situation->inspection, "pygpu");
    const bool old = starts_with(device, "gpu"), cuda = starts_with(device, "cuda");
    /* Before 1.0 both back ends were there, and pygpu had other versions. */
    if (version_field(context->component->version, 0) < 1 || !context->nvidia_gpus.count)
        return left_open(format("whether %s can use this GPU", component_title(context)));
    const struct ruling setting = old ? report_old_device(context) : proved(STATE_HOLDS);
    if (device && !old && !cuda)
        return excused(format("its device is set to %s", device));
    /* With no setting in sight, the program may still make one, as Merlin's scripts do. */
    if (!device && (pygpu || has_other_gpu_user(context, BUILD_CUDA)))
        return excused("no setting gives it a GPU");
    if (!pygpu || (pygpu->version && !equal(version_major_minor(pygpu->version), "0.7")))
        return worse(setting, report_no_pygpu(context, device ? EFFECT_FATAL : EFFECT_OPEN, pygpu));
    return worse(setting, judge_libraries(context, pygpu));
}
