/* An add-on of Node's whose GPU library is not installed, so that it uses only the CPU. */
#include "confined/verdict/judges/kinds.h"

static bool has_other_user(const struct judge_context *context)
{
    EACH (other, context->situation->inspection->components)
        if (other->build >= BUILD_ROCM && component_has_code(other) && !other->vendor_library &&
            !other->membership.excuse && other->membership.use != USE_UNSEEN)
            return true;
    return false;
}

/* onnxruntime-node's install script downloads the provider (its script/install.js). ggml's back ends come as optional
 * dependencies. */
static const char *advise(const struct component *component)
{
    if (component->membership.loader)
        return format("install the CUDA build of %s, as `npm install --include=optional` does",
                      component->membership.name);
    return "run `npm rebuild onnxruntime-node --onnxruntime-node-install=cuda12 --ignore-scripts=false`, which "
           "downloads "
           "it for x86-64";
}

struct ruling addon_judge(struct judge_context *context)
{
    const struct component *component = context->component;
    const char *lack = component_note(component, NOTE_LACKS), *name = component->membership.name;
    if (!component->membership.imported && has_other_user(context))
        return excused("it is not built for this GPU, and another package is");
    if (!context->nvidia_gpus.count || component->unsettled)
        return left_open(format("whether %s can use this GPU", name));
    return report_finding(context,
                          (struct finding){.id = "no-cuda-build",
                                           .effect = component->membership.imported ? EFFECT_FAILS : EFFECT_OPEN,
                                           .summary = format("%s lacks %s, so it will not use %s", name, lack,
                                                             device_label(context->nvidia_gpus.items)),
                                           .need = format("%s (%s)", lack, component->path),
                                           .have = "a build for the CPU alone",
                                           .fix = advise(component)});
}
