#include "verdict/verdict.h"

#include "base/capability.h"
#include "verdict/capabilities.h"
#include "verdict/devices.h"
#include "verdict/driver.h"
#include "verdict/inferred.h"
#include "verdict/nvcc.h"
#include "verdict/requirements.h"
#include "verdict/sm.h"

enum severity severity_of(enum policy policy)
{
    return policy == POLICY_REFUSE ? SEVERITY_REFUSAL : SEVERITY_WARNING;
}

struct needs verdict_needs(const struct request *request)
{
    return (struct needs){.capabilities = capabilities_grant(request, &(struct findings){0}),
                          .cudnn = requirements_name(request, "cudnn")};
}

static void warn_of_ignored(const struct request *request, struct findings *findings)
{
    if (!request->ignored.count)
        return;
    const char *sources = join(request->ignored, " and ");
    findings_add(
        findings,
        (struct finding){"request-ignored", SEVERITY_WARNING,
                         format("the container starts without GPUs, because it may not ask through %s", sources),
                         format("devices (%s)", sources), "an unprivileged container, and unprivileged_requests off",
                         "get the GPU from the engine: in Kubernetes, set a limit for nvidia.com/gpu"});
}

struct verdict verdict_reach(const struct situation *situation)
{
    struct verdict verdict = {0};
    warn_of_ignored(situation->request, &verdict.findings);
    if (!request_wants_gpu(situation->request))
        return verdict;

    verdict.capabilities = capabilities_grant(situation->request, &verdict.findings);
    if (!devices_any_granted(situation->request, &verdict.findings) ||
        !driver_judge(situation->host, &verdict.findings) || !devices_select(situation, &verdict))
        return verdict;
    verdict.cuda_version = situation->host->cuda_version;
    driver_judge_parts(situation->host, &verdict);
    if (verdict.capabilities & CAN_NVCC)
        nvcc_choose(situation, &verdict);
    requirements_judge(situation, &verdict);
    sm_judge_declared(situation, &verdict);
    inferred_judge(situation, &verdict);
    verdict.inject = !findings_refuse(verdict.findings);
    return verdict;
}
