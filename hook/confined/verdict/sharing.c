#include "confined/verdict/sharing.h"

#include "model/places.h"

static const char *gpus_phrase(size_t count)
{
    return format("%zu GPU%s", count, count == 1 ? "" : "s");
}

static const char *short_name(const struct device *device)
{
    if (device->vendor != VENDOR_NVIDIA)
        return format("GPU %s%u", vendor_name(device->vendor), device->index);
    return format("GPU %s", device_number(device));
}

static const char *state_of(struct candidates candidates, const struct candidate *candidate)
{
    const char *name = short_name(&candidate->device), *reason = candidate->rating.reason;
    if (!candidate_fits(candidates, candidate))
        return format("%s is not suitable (%s)", name, reason);
    if (candidate->holder)
        return format("%s is held by %s", name, candidate->holder);
    return format("%s is free", name);
}

/* `docker commit` keeps a container's variables, so a pick can come from an image whose user never asked for one. */
static const char *with_images_pick(const struct request *request, const char *fix)
{
    if (!equal(request->pick.source, PICK_VARIABLE) || origin_of(&request->origins, PICK_VARIABLE) != ORIGIN_IMAGE)
        return fix;
    return format("the image sets " PICK_VARIABLE ", so to get every GPU that you ask for, add `--env " PICK_VARIABLE
                  "=0`; or %s",
                  fix);
}

static struct finding too_few(const struct request *request, struct candidates candidates)
{
    const unsigned wanted = request->pick.count;
    struct strings states = {0};
    size_t fitting = 0;
    EACH (candidate, candidates) {
        PUSH(states, state_of(candidates, candidate));
        if (candidate_fits(candidates, candidate))
            fitting++;
    }
    const size_t left = pick_choose(candidates, wanted).count;
    struct finding finding = {
        .id = "no-free-gpu",
        .summary = format("the container needs %s that nobody is using, and %zu of the %zu suitable GPUs %s free",
                          gpus_phrase(wanted), left, fitting, left == 1 ? "is" : "are"),
        .need = format("%s (%s)", gpus_phrase(wanted), request->pick.source),
        .have = states.count ? join(states, "; ") : "no GPU that programs can use",
        .fix = with_images_pick(
            request,
            "wait for a GPU to become free, or stop what holds it; `gpu-hook ps --by-gpu` shows who holds each GPU")};
    if (fitting >= wanted)
        return finding;
    finding.summary = format("the container needs %s, but has only %zu to pick from", gpus_phrase(wanted), fitting);
    finding.fix = with_images_pick(
        request, "lower GPU_HOOK_PICK, or give the container more GPUs to pick from, as with `--gpus all`");
    return finding;
}

static const char *job_phrase(const struct request *request)
{
    const char *list = request->container->job_gpus;
    return equal(list, "none") ? "a job with no GPU" : format("a job with GPU %s", list);
}

static struct finding others_open(const struct request *request, const struct host *host, const struct device *device)
{
    const bool picks = request->pick.count;
    struct finding finding = {
        .id = "other-gpus-open",
        .summary = format("the engine itself adds %s to the container, so gpu-hook cannot limit it to %s",
                          short_name(device), picks ? "the GPUs that are picked" : "its Slurm job's GPUs"),
        .need = picks ? format("a container to which the engine itself adds no GPU (%s)", request->pick.source)
                      : format("a container to which the engine adds only the job's GPUs (%s)", job_phrase(request)),
        .have = node_of_device(host, device),
        .fix = "leave out --privileged, and each --device or volume that brings a GPU's device node"};
    if (request->cdi_devices.count && !request->pick.by_any && !container_allows_every_device(request->container))
        finding.fix = "ask for --device nvidia.com/gpu=" ANY_GPU " in place of the other CDI devices";
    if (request->served_elsewhere)
        finding.fix =
            "name the GPUs as CDI devices, or replace NVIDIA's CDI spec with gpu-hook's: see `gpu-hook doctor`";
    if (host->platform == PLATFORM_WSL) {
        finding.summary = "on WSL2 one device node opens every GPU, so a container cannot be limited to some of them";
        finding.fix = "ask for all GPUs without GPU_HOOK_PICK, and choose among them with CUDA_VISIBLE_DEVICES";
    }
    return finding;
}

static struct finding outside_job(const struct request *request, const struct device *device)
{
    return (struct finding){
        .id = "gpu-outside-job",
        .summary = device
                       ? format("the container asks for %s, which does not belong to its Slurm job", short_name(device))
                       : "the container starts without a GPU, because none of the GPUs that it asks for belongs to its "
                         "Slurm job",
        .need = device ? device_label(device) : "a GPU of the job (SLURM_STEP_GPUS or SLURM_JOB_GPUS)",
        .have = job_phrase(request),
        .fix = format("%sask the engine for all GPUs: the container then gets the job's",
                      equal(request->container->job_gpus, "none") ? "ask Slurm for GPUs, as with `srun --gpus 1`, and "
                                                                  : "")};
}

static struct finding pick_in_pod(const struct request *request)
{
    return (struct finding){
        .id = "pick-ignored",
        .summary = format("%s picks nothing in a pod, whose GPUs the scheduler chooses", request->pick.source),
        .fix = "leave the pick out, and set the pod's nvidia.com/gpu limit"};
}

static struct finding pick_of_more(const struct request *request)
{
    return (struct finding){
        .id = "pick-ignored",
        .summary = format("the container gets only one GPU: %s asks for more, but the image may have set it",
                          request->pick.ignored),
        .need = "the user, and not the image, to set " PICK_VARIABLE,
        .have = request->pick.source,
        .fix = "set it on the engine's command line, with --env " PICK_VARIABLE
               "=N; if the image sets that same number, ask for `--gpus all` in place of " ANY_GPU};
}

static struct finding bad_pick(const struct pick *pick)
{
    return (struct finding){
        .id = "bad-pick",
        .summary = format("%s is not a number of GPUs", pick->source),
        .need = format("a number from 1 to %d, or 0 to get every GPU that the container asks for", MOST_PICKED),
        .have = quoted(pick->malformed),
        .fix = "set it to a count, or unset it; to name GPUs, use GPU_HOOK_DEVICES"};
}

static struct finding unsure(const char *cause)
{
    return (struct finding){.id = "pick-unsure",
                            .summary = "the picked GPUs may be shared with someone else",
                            .need = "a full view of who uses each GPU, and a record of this pick",
                            .have = cause,
                            .fix = "look at `gpu-hook ps --by-gpu` and `nvidia-smi`"};
}

struct finding sharing_explain(const struct request *request, const struct host *host, const struct denial *denial)
{
    switch (denial->kind) {
    case DENIED_BAD_PICK:
        return bad_pick(&request->pick);
    case DENIED_TOO_FEW:
        return too_few(request, denial->candidates);
    case DENIED_OTHERS_OPEN:
        return others_open(request, host, denial->device);
    case DENIED_OUTSIDE_JOB:
    case DENIED_NONE_IN_JOB:
        return outside_job(request, denial->device);
    case DENIED_ANY_IN_POD:
    case DENIED_PICK_IN_POD:
        return pick_in_pod(request);
    case DENIED_PICK_OF_MORE:
        return pick_of_more(request);
    default:
        return unsure(denial->word);
    }
}
