/* PyTorch, and the nvcc that it builds extensions with. */
#include <string.h>

#include "base/version.h"
#include "confined/verdict/cuda_choice.h"
#include "confined/verdict/judges/advice.h"
#include "confined/verdict/judges/common.h"
#include "confined/verdict/judges/kinds.h"
#include "model/capability.h"
#include "model/places.h"

static void report_cuda_home(struct judge_context *context)
{
    const char *home = component_note(context->component, NOTE_TORCH_CUDA_HOME);
    const bool windows = after(home, "/mnt/") && strcasestr(home, "/Program Files");
    report_finding(
        context,
        (struct finding){.id = "torch-cuda-home",
                         .effect = EFFECT_NONE,
                         .summary = format("PyTorch cannot build extensions, because it looks for nvcc in %s, which %s",
                                           home, windows ? "is a Windows toolkit" : "has none"),
                         .need = "a Linux toolkit with bin/nvcc",
                         .have = format("CUDA_HOME or CUDA_PATH set to %s", home),
                         .fix = "unset the variable, or set it to " CUDA_HOME_DIR});
}

/* PyTorch has its extensions built with PTX, so the toolkit may be no newer than the driver. */
static const char *advise_nvcc(const struct judge_context *context, bool from_host, const char *nvcc)
{
    const char *toolkit = cuda_choice_toolkit(advice_gpus(context), context->component->cuda);
    const char *other = format("a PyTorch built for CUDA %u", version_field(nvcc, 0));
    if (!toolkit)
        return format("install %s", other);
    const char *fix = format("install %s %s", toolkit, from_host ? "on the host" : "in the image");
    return cuda_choice_toolkit(advice_gpus(context), nvcc) ? format("%s, or %s", fix, other) : fix;
}

/* setuptools builds stop at another major, and only warn of another minor. */
static void judge_nvcc(struct judge_context *context)
{
    const struct component *torch = context->component;
    const char *home = component_note(torch, NOTE_TORCH_CUDA_HOME);
    const struct toolkit *toolkit = context->verdict->toolkit;
    const char *nvcc = context->situation->image->toolchain.nvcc_version;
    if (home)
        nvcc = component_note(torch, NOTE_TORCH_NVCC);
    else if (toolkit)
        nvcc = toolkit->version;
    const unsigned major = version_field(torch->cuda, 0);
    if (home && !nvcc)
        report_cuda_home(context);
    if (!version_field(nvcc, 0) || version_field(nvcc, 0) == major)
        return;
    const bool from_host = toolkit && !home;
    report_finding(
        context, (struct finding){
                     .id = "torch-nvcc-mismatch",
                     .effect = EFFECT_NONE,
                     .summary = format("%s is built for CUDA %s, and will refuse to build extensions with nvcc %s",
                                       component_title(context), torch->cuda, nvcc),
                     .need = format("nvcc %u.x", major),
                     .have = format("nvcc %s in %s", nvcc,
                                    from_host ? format("the host's %s", toolkit->path) : or_else(home, CUDA_HOME_DIR)),
                     .fix = advise_nvcc(context, from_host, nvcc)});
}

/* Findings about nvcc do not change the ruling, since PyTorch itself runs without nvcc. */
struct ruling torch_judge(struct judge_context *context)
{
    const struct ruling ruling = common_judge(context);
    if (context->component->cuda && context->nvidia_gpus.count && (context->verdict->grant->capabilities & CAN_NVCC))
        judge_nvcc(context);
    return ruling;
}
