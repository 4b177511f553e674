/* The judge of a package that compiles as it runs: what the image lacks for that. compilers.c judges the output. */
#include "base/version.h"
#include "confined/verdict/judges/common.h"
#include "confined/verdict/judges/compilers.h"
#include "confined/verdict/judges/fit.h"
#include "confined/verdict/judges/kinds.h"
#include "model/cuda.h"

#define OR_HOSTS_TOOLKIT ", or install g++ and set GPU_HOOK_CAPABILITIES=nvcc to use the host's toolkit"

/* The finding for each thing that a component may lack. The first row that matches is used. */
static const struct lack {
    const char *kind, *what; /* NULL for any */
    const char *id, *purpose, *fix;
    bool in_toolkit; /* the host's toolkit brings it */
} lacks[] = {
    {NULL, LACKS_GCC, "nvcc-no-gcc", "so that nvcc can compile", "install g++ in the image"},
    {"flashinfer", NULL, .id = "flashinfer-no-nvcc", "to build its kernels",
     "install flashinfer-jit-cache and flashinfer-cubin of the same version" OR_HOSTS_TOOLKIT, .in_toolkit = true},
    {"triton", "ptxas", .id = "compiler-missing", "so that Triton can build its kernels",
     "set TRITON_PTXAS_PATH and TRITON_PTXAS_BLACKWELL_PATH to a ptxas (conda has one in cuda-nvcc-tools)"},
    {"triton", NULL, .id = "triton-no-compiler", "so that Triton can launch its kernels",
     "install gcc, the C library's headers and Python's in the image (on Debian: gcc libc6-dev python3-dev)"},
    {"numba", NULL, .id = "compiler-missing", "to build its kernels",
     "install CUDA's compiler in the image (with conda: cuda-nvcc-impl cuda-nvrtc; with pip: 'numba-cuda[cu12]')",
     .in_toolkit = true},
    {NULL, NULL, .id = "compiler-missing", "to build its kernels",
     "install nvcc and g++ in the image and put nvcc's folder on PATH" OR_HOSTS_TOOLKIT, .in_toolkit = true},
};

static bool is_needed(const struct judge_context *context, const char *what)
{
    if (!equal(what, "ptxas"))
        return true;
    EACH (gpu, context->nvidia_gpus) {
        const struct compiler *compiler = fit_compiler_for(context->component, gpu->sm);
        if (compiler && !compiler->path)
            return true;
    }
    return false;
}

static struct ruling judge_lack(struct judge_context *context, const char *what)
{
    const struct component *component = context->component;
    const struct lack *lack = lacks;
    while ((lack->kind && !equal(lack->kind, component->kind)) || (lack->what && !equal(lack->what, what)))
        lack++;
    if ((lack->in_toolkit && context->verdict->toolkit) || !is_needed(context, what))
        return proved(STATE_HOLDS);
    if (component->unsettled)
        return left_open(format("%s, which may be there only once the container runs", what));
    return report_finding(context, (struct finding){.id = lack->id,
                                                    .effect = EFFECT_UNLOADED,
                                                    .summary = format("%s needs %s %s, and the image has none",
                                                                      component_title(context), what, lack->purpose),
                                                    .need = format("%s (%s)", what, component->path),
                                                    .have = "no such file in the places that the package searches",
                                                    .fix = lack->fix});
}

static struct ruling judge_gcc(struct judge_context *context)
{
    const char *gcc = component_note(context->component, NOTE_GCC);
    const char *nvcc =
        gcc && context->nvidia_gpus.count ? compiler_for(context, context->nvidia_gpus.items->sm).cuda : NULL;
    const struct cuda_release *release = nvcc ? cuda_release_named(nvcc) : NULL;
    if (!release || !release->newest_gcc || version_field(gcc, 0) <= release->newest_gcc)
        return proved(STATE_HOLDS);
    return report_finding(
        context,
        (struct finding){.id = "nvcc-gcc-too-new",
                         .effect = EFFECT_FAILS,
                         .summary = format("nvcc %s rejects the image's gcc %s", nvcc, gcc),
                         .need = format("gcc %u or older", release->newest_gcc),
                         .have = format("gcc %s", gcc),
                         .fix = format("install g++-%u in the image, and set NVCC_PREPEND_FLAGS='-ccbin g++-%u'",
                                       release->newest_gcc, release->newest_gcc)});
}

struct ruling compiler_judge(struct judge_context *context)
{
    const struct component *component = context->component;
    const bool for_nvidia = component->build == BUILD_CUDA;
    if (!(for_nvidia ? context->nvidia_gpus.count : context->amd_gpus.count))
        return context->nvidia_gpus.count || context->amd_gpus.count
                   ? common_judge_vendor(context, for_nvidia ? "CUDA" : "ROCm")
                   : left_open(format("whether %s can use this GPU", component_title(context)));
    struct ruling ruling = proved(STATE_HOLDS);
    /* A missing compiler is noted last, and is the first thing to mend. */
    for (size_t i = component->notes.count; i-- > 0 && ruling.state != STATE_FAILED;)
        if (equal(component->notes.items[i].name, NOTE_LACKS))
            ruling = worse(ruling, judge_lack(context, component->notes.items[i].value));
    if (ruling.state == STATE_FAILED || !for_nvidia)
        return ruling;
    ruling = worse(ruling, judge_gcc(context));
    return worse(ruling, common_judge(context));
}
