/* Python packages that are no frameworks: extensions, and one that lacks a library of its own. */
#include "confined/verdict/judges/common.h"
#include "confined/verdict/judges/kinds.h"

struct ruling extension_judge(struct judge_context *context)
{
    const char *python = component_note(context->component, NOTE_PYTHON);
    const struct ruling ruling = common_judge(context);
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
            .have = "none where it looks",
            .fix =
                format("use a build of bitsandbytes for CUDA %s, and leave BNB_CUDA_VERSION unset", component->cuda)});
}
