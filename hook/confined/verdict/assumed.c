#include "confined/verdict/assumed.h"

#include "model/cuda.h"

bool assumed_driver_is_unknown(const struct host *host)
{
    return host->assumed && host->driver.version && !cuda_driver_is_known(host->driver.version);
}

static struct finding explain_mismatch(const char *driver, const struct cuda_gpu *gpu)
{
    const char *first = cuda_release_named(gpu->first_cuda)->driver;
    const char *range = gpu->last_branch ? format("a driver from %s up to branch %u", first, gpu->last_branch)
                                         : format("driver %s or later", first);
    return (struct finding){.id = "driver-gpu-mismatch",
                            .severity = SEVERITY_REFUSAL,
                            .summary =
                                format("driver %s does not support sm_%u, which needs %s", driver, gpu->sm, range),
                            .need = range,
                            .have = format("driver %s", driver),
                            .fix = format("give --driver another version: this GPU needs %s", range),
                            .effect = EFFECT_OPEN};
}

static void warn_unknown(struct verdict *verdict, const char *what)
{
    findings_add(&verdict->findings,
                 (struct finding){
                     .id = "assumed-unknown",
                     .severity = SEVERITY_WARNING,
                     .summary = format(
                         "%s is newer than this release of gpu-hook, so it is not known whether the image runs", what),
                     .need = "a driver and GPUs that gpu-hook knows",
                     .have = what,
                     .fix = ASSUMED_UNKNOWN_FIX,
                     .effect = EFFECT_OPEN,
                 });
}

void assumed_judge(const struct host *host, struct verdict *verdict)
{
    if (!host->assumed)
        return;
    EACH (gpu, verdict->gpus) {
        if (!cuda_gpu_of(gpu->sm))
            warn_unknown(verdict, format("sm_%u", gpu->sm));
        else if (!cuda_driver_drives(host->driver.version, gpu->sm))
            findings_add(&verdict->findings, explain_mismatch(host->driver.version, cuda_gpu_of(gpu->sm)));
    }
}
