#include "confined/verdict/sm.h"

#include <string.h>

#include "base/version.h"
#include "confined/verdict/cuda_choice.h"
#include "model/cuda.h"

enum {
    MOST_TARGETS = 256
};

/* The names that TORCH_CUDA_ARCH_LIST takes. */
static const struct {
    const char *name, *targets;
} generations[] = {
    {"kepler", "3.5+ptx"}, {"maxwell", "5.0 5.2+ptx"}, {"pascal", "6.0 6.1+ptx"},
    {"volta", "7.0+ptx"},  {"turing", "7.5+ptx"},      {"ampere", "8.0 8.6+ptx"},
    {"ada", "8.9+ptx"},    {"hopper", "9.0+ptx"},      {"blackwell", "10.0 10.3 12.0 12.1+ptx"},
};

/* CUDA 13 renamed sm_101 to sm_110. */
static unsigned current_name(unsigned sm)
{
    return sm == 101 ? 110 : sm;
}

enum sm_fit sm_fit(struct sm_target target, unsigned gpu_sm)
{
    const unsigned built = current_name(target.sm), gpu = current_name(gpu_sm);
    const bool same_family = built / 10 == gpu / 10;
    if (gpu < built || (target.suffix == 'a' && gpu != built) || (!same_family && (target.suffix || !target.ptx)))
        return FIT_NONE;
    if (target.ptx)
        return FIT_PTX;
    return gpu != built && (cuda_is_jetson(gpu) || cuda_is_jetson(built)) ? FIT_JETSON : FIT_CUBIN;
}

const char *sm_target_name(struct sm_target target)
{
    return format("%s_%u%s", target.ptx ? "compute" : "sm", target.sm, (char[]){target.suffix, '\0'});
}

static bool cut_suffix(char *word, const char *suffix)
{
    const bool found = ends_with(word, suffix);
    if (found)
        word[strlen(word) - strlen(suffix)] = '\0';
    return found;
}

/* sm_80 is a cubin and compute_80 PTX (nvcc); 8.0 a cubin and 8.0+PTX both (PyTorch); 80 both, 80-real a cubin and
 * 80-virtual PTX (CMake). */
static bool add_target(const char *written, struct sm_targets *targets)
{
    char *word = trim(written);
    const bool plus_ptx = cut_suffix(word, "+ptx");
    const bool real = cut_suffix(word, "-real") || starts_with(word, "sm") || strchr(word, '.');
    const bool virtual = cut_suffix(word, "-virtual") || starts_with(word, "compute_");
    struct sm_target target = {0};
    if (cut_suffix(word, "a"))
        target.suffix = 'a';
    else if (cut_suffix(word, "f"))
        target.suffix = 'f';
    if (!cuda_parse_sm(or_else(after(word, "compute_"), word), &target.sm))
        return false;
    if (!virtual)
        PUSH(*targets, target);
    target.ptx = true;
    if (virtual || plus_ptx || !real)
        PUSH(*targets, target);
    return true;
}

bool sm_targets_parse(const char *text, struct sm_targets *targets, struct error *error)
{
    struct strings words = split(lower_case(text), ",;" BLANKS);
    if (!words.count || words.count > MOST_TARGETS)
        return fail(error, "it must list from 1 to %d targets", MOST_TARGETS);
    *targets = (struct sm_targets){0};
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        if (i + 1 < words.count && equal(words.items[i + 1], "+ptx"))
            word = format("%s%s", word, words.items[++i]);
        EACH_IN_ARRAY (generation, generations)
            word = equal(word, generation->name) ? generation->targets : word;
        const struct strings parts = split(word, " ");
        EACH (part, parts)
            if (!add_target(*part, targets))
                return fail(error, "%s is not a target", quoted(*part));
    }
    return true;
}

static bool switched_on(const struct request *request, const char *name)
{
    return equal(container_variable(request->container, name), "1");
}

static enum sm_fit best_fit(const struct request *request, struct sm_targets targets, const struct device *gpu)
{
    const bool no_cubins = switched_on(request, "CUDA_FORCE_PTX_JIT");
    const bool no_ptx = switched_on(request, "CUDA_DISABLE_PTX_JIT");
    enum sm_fit best = FIT_NONE;
    EACH (target, targets)
        if (!(target->ptx ? no_ptx : no_cubins) && sm_fit(*target, gpu->sm) > best)
            best = sm_fit(*target, gpu->sm);
    return best;
}

static const char *why_none(struct sm_targets targets, const struct device *gpu)
{
    bool older = false, newer = false;
    EACH (target, targets) {
        if (sm_fit(*target, gpu->sm) != FIT_NONE)
            return format("cannot use that code while %s is set",
                          target->ptx ? "CUDA_DISABLE_PTX_JIT" : "CUDA_FORCE_PTX_JIT");
        older = older || target->sm < gpu->sm;
        newer = newer || target->sm > gpu->sm;
    }
    if (older && newer)
        return "can run none of that code";
    return older ? "is too new for that code" : "is too old for that code";
}

static const char *target_names(struct sm_targets targets)
{
    struct strings names = {0};
    EACH (target, targets)
        strings_add_once(&names, sm_target_name(*target));
    return join(names, " ");
}

/* The user of a CUDA image may never have asked for a GPU. */
const char *advise_without_cuda(const struct request *request)
{
    const char *source = request->devices.source ? NULL : request->offered.source;
    const char *advice = "run it with an NVIDIA GPU, or use an image made for this vendor";
    if (!equal(source, "NVIDIA_VISIBLE_DEVICES") && !equal(source, "CUDA_VERSION"))
        return advice;
    return format("%s; CUDA images ask for a GPU by setting %s, so for a job that needs none, set "
                  "NVIDIA_VISIBLE_DEVICES=void",
                  advice, source);
}

static struct finding explain_no_cuda(const struct request *request, const struct grant *grant, const char *source,
                                      struct sm_targets targets)
{
    const char *have = grant->devices.count ? device_label(grant->devices.items) : "software rendering";
    return (struct finding){
        .id = "sm-unsupported",
        .severity = severity_of_unmet(request, false),
        .summary = format("the image is built for %s, and %s cannot run CUDA code", target_names(targets), have),
        .need = format("a GPU that runs %s (%s)", target_names(targets), source),
        .have = have,
        .fix = advise_without_cuda(request),
    };
}

static const char *advise_image(const struct situation *situation, const struct verdict *verdict)
{
    const struct cuda_choice choice = cuda_choose(fleet_around(situation->fleet, verdict->gpus, verdict->cuda_version),
                                                  AS_CUBINS, version_at(situation->request->cuda_version));
    const char *fix = format("use an image built for %s", fleet_sm_names(choice.served));
    return choice.first ? cuda_choice_fix(&choice, format("%s with CUDA %s", fix, cuda_choice_releases(&choice))) : fix;
}

static struct finding explain_fit(const struct situation *situation, const struct verdict *verdict, const char *source,
                                  struct sm_targets targets, const struct device *gpu, enum sm_fit fit)
{
    const struct request *request = situation->request;
    const char *built = target_names(targets);
    struct finding finding = {.need = format("a GPU that runs %s (%s)", built, source),
                              .have = device_label(gpu),
                              .fix = advise_image(situation, verdict)};
    const char *image_cuda = version_at(request->cuda_version);
    if (fit == FIT_NONE) {
        finding.id = "sm-unsupported";
        finding.severity = severity_of_unmet(request, false);
        finding.summary = format("the image is built for %s, and %s %s", built, finding.have, why_none(targets, gpu));
    } else if (fit == FIT_JETSON) {
        finding.id = "sm-inexact";
        finding.summary = format(
            "the image has no code that was built for %s, and a Jetson may not run code that was built for another GPU",
            finding.have);
    } else {
        finding.id = "sm-ptx-only";
        finding.summary =
            format("%s runs this image only through PTX, so the first start compiles slowly", finding.have);
        if (image_cuda && version_compare(version_major_minor(image_cuda), verdict->cuda_version) > 0)
            finding.summary =
                format("%s runs this image only through PTX, which a CUDA %s driver cannot compile if CUDA %s made it",
                       finding.have, verdict->cuda_version, version_major_minor(image_cuda));
    }
    if (fit != FIT_NONE) {
        finding.need = format("code that is built for sm_%u", gpu->sm);
        finding.have = format("code for %s (%s)", built, source);
    }
    return finding;
}

void sm_judge_declared(const struct situation *situation, struct verdict *verdict)
{
    const char *source;
    const char *text = container_setting(situation->request->container, "GPU_HOOK_SM", "gpu-hook.sm", &source);
    struct sm_targets targets;
    struct error error;
    if (!text)
        return;
    if (!sm_targets_parse(text, &targets, &error)) {
        findings_add(&verdict->findings,
                     (struct finding){
                         .id = "bad-sm",
                         .severity = severity_of_unmet(situation->request, false),
                         .summary = format("%s is malformed: %s", source, error.message),
                         .need = "targets such as \"sm_80 compute_90\", \"8.0;9.0+PTX\" or \"80-real;90\"",
                         .have = quoted(text),
                         .fix = "list the targets that the image was built for",
                     });
        return;
    }
    if (!verdict->gpus.count && (verdict->grant->devices.count || !verdict->grant->nvidia))
        findings_add(&verdict->findings, explain_no_cuda(situation->request, verdict->grant, source, targets));
    bool reported[1000] = {0}; /* GPUs of one sm get the same finding, so only the first is reported */
    EACH (gpu, verdict->gpus) {
        const enum sm_fit fit = best_fit(situation->request, targets, gpu);
        if (fit != FIT_CUBIN && !reported[gpu->sm % COUNT(reported)])
            findings_add(&verdict->findings, explain_fit(situation, verdict, source, targets, gpu, fit));
        reported[gpu->sm % COUNT(reported)] = true;
    }
}
