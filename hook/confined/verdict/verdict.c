#include "confined/verdict/verdict.h"

#include "confined/verdict/compat.h"
#include "confined/verdict/denials.h"
#include "confined/verdict/driver.h"
#include "confined/verdict/explain.h"
#include "confined/verdict/inferred.h"
#include "confined/verdict/launcher.h"
#include "confined/verdict/mps.h"
#include "confined/verdict/nodes.h"
#include "confined/verdict/nvcc.h"
#include "confined/verdict/readiness.h"
#include "confined/verdict/requirements.h"
#include "confined/verdict/sm.h"
#include "confined/verdict/vulkan.h"
#include "confined/verdict/wsl.h"
#include "model/capability.h"

struct verdict verdict_reach(const struct situation *situation, const struct grant *grant)
{
    struct verdict verdict = {grant, devices_nvidia_gpus(grant->devices)};
    EACH (denial, grant->denials)
        findings_add(&verdict.findings, denial_explain(situation->request, situation->host, denial));
    readiness_explain(situation->host, grant, &verdict.findings);
    if (!grant->selected)
        return verdict;
    if (grant->nvidia) {
        compat_choose(situation, &verdict);
        driver_judge_parts(situation, &verdict);
        mps_judge(situation, &verdict);
    }
    wsl_judge_amd_gpus(situation, &verdict);
    nodes_judge_access(situation, &verdict);
    launcher_judge(situation, &verdict);
    vulkan_choose(situation, &verdict);
    if (grant->capabilities & CAN_NVCC)
        nvcc_choose(situation, &verdict);
    requirements_judge(situation, &verdict);
    sm_judge_declared(situation, &verdict);
    if (grant->nvidia || grant->devices.count)
        inferred_judge(situation, &verdict);
    explain_override(situation, &verdict);
    wsl_advise(situation->host, verdict.findings);
    return verdict;
}
