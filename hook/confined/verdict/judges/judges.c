#include "confined/verdict/judges/judges.h"

#include "confined/verdict/judges/common.h"
#include "confined/verdict/judges/kinds.h"
#include "model/capability.h"

/* spaCy has no GPU code of its own, and pygpu is judged with Theano. */
static struct ruling companion_judge(struct judge_context *context)
{
    (void)context;
    return proved(STATE_HOLDS);
}

/* A framework of known_packages.c that is not here gets common_judge, and a package of inspect/compilers.c gets
 * compiler_judge. "vulkan" has no judge yet. */
static const struct judge {
    const char *kind;
    kind_judge *rule;
    bool without_compute; /* it also matters to a container that gets no libcuda */
} judges[] = {
    {"program", common_judge},
    {"library", common_judge},
    {"tensile", common_judge},
    {"extension", extension_judge},
    {"addon", addon_judge},
    {"package", cpu_build_judge},
    {"command", command_judge, .without_compute = true},
    {"import", import_judge},
    {"ffmpeg", ffmpeg_judge, .without_compute = true},
    {"ollama", ollama_judge},
    {"switch", switch_judge},
    {"triton", compiler_judge},
    {"ptx", common_judge},
    {"opencl", opencl_judge, .without_compute = true},
    {"bitsandbytes", bitsandbytes_judge},
    {"torch", torch_judge},
    {"thinc", thinc_judge},
    {"theano", theano_judge},
    {"spacy", companion_judge},
    {"pygpu", companion_judge},
};

static struct judge judge_for(const struct judge_context *context)
{
    EACH_IN_ARRAY (judge, judges)
        if (equal(judge->kind, context->component->kind))
            return *judge;
    if (component_framework(context))
        return (struct judge){.rule = common_judge};
    return (struct judge){.rule = context->component->compilers.count ? compiler_judge : NULL};
}

/* Why the component finds no GPU at all, if it looks for one. */
static enum gpu_visibility visibility_of(const struct judge_context *context)
{
    if (context->component->build == BUILD_CUDA || component_note(context->component, NOTE_VIDEO_USE) ||
        equal(context->component->kind, "opencl"))
        return context->visible->cuda;
    return context->component->build == BUILD_ROCM ? context->visible->rocm : GPUS_VISIBLE;
}

struct ruling judges_rule(struct judge_context *context, const struct component *component)
{
    context->component = component;
    const struct judge judge = judge_for(context);
    if (visibility_of(context) == GPUS_HIDDEN_BY_MISTAKE)
        return (struct ruling){STATE_FAILED, "a variable hides every GPU from it"};
    if (visibility_of(context) == GPUS_HIDDEN_ON_PURPOSE)
        return left_open("the GPU code, since a variable hides every GPU from it");
    if (!judge.rule)
        return left_open(or_else(component->unread, format("the %s code in %s", component->kind, component->path)));
    if (!(context->verdict->grant->capabilities & CAN_COMPUTE) && !judge.without_compute)
        return common_judge_without_compute(context);
    const struct compat *package = component_package(context->situation, context->verdict, component);
    const char *usual_cuda = context->cuda;
    if (package)
        context->cuda = package->cuda_version;
    const struct ruling ruling = judge.rule(context);
    context->cuda = usual_cuda;
    if (component->unread && ruling.state != STATE_EXCUSED)
        return worse(ruling, left_open(component->unread));
    return ruling;
}
