/* The judges of Python packages that are not frameworks: extensions, and a bitsandbytes that lacks its CUDA library. */
#include "confined/verdict/judges/common.h"
#include "confined/verdict/judges/kinds.h"

struct ruling extension_judge(struct judge_context *context)
{
    const char *python = component_note(context->component, NOTE_PYTHON);
    const struct ruling ruling = common_judge(context);
    const char *numpy = component_note(context->component, NOTE_NUMPY);
    if (numpy && !python && ruling.state != STATE_FAILED && component_is_unsettled(context))
        return left_open("NumPy, which may be replaced before the program starts");
    if (numpy && !python && ruling.state != STATE_FAILED)
        return report_finding(
            context,
            (struct finding){.id = "extension-abi",
                             .effect = EFFECT_FAILS,
                             .summary = format("%s was built for NumPy 1, and cannot be imported with NumPy %s",
                                               component_title(context), numpy),
                             .need = format("NumPy 1 (%s)", context->component->path),
                             .have = format("NumPy %s", numpy),
                             .fix = format("install 'numpy<2', or a release of %s that is built for NumPy 2",
                                           context->component->membership.package)});
    if (!python || ruling.state == STATE_FAILED)
        return ruling;
    return report_finding(
        context, (struct finding){.id = "extension-python",
                                  .effect = EFFECT_FAILS,
                                  .summary = format("%s was built for another Python than %s, and cannot be imported",
                                                    component_title(context), python),
                                  .need = format("a module for Python %s", python),
                                  .have = context->component->path,
                                  .fix = format("reinstall %s with the container's own Python",
                                                context->component->membership.package)});
}

struct ruling bitsandbytes_judge(struct judge_context *context)
{
    const struct component *component = context->component;
    const char *lack = component_note(component, NOTE_LACKS);
    if (!context->nvidia_gpus.count)
        return left_open("whether bitsandbytes can use this GPU");
    return report_finding(
        context,
        (struct finding){
            .id = "bitsandbytes-no-library",
            .effect = EFFECT_UNLOADED,
            .summary = format("%s needs %s to use a GPU, and the image has none", component_title(context), lack),
            .need = format("%s (%s)", lack, component->path),
            .have = "no such file in the places that the package searches",
            .fix =
                format("use a build of bitsandbytes for CUDA %s, and leave BNB_CUDA_VERSION unset", component->cuda)});
}
