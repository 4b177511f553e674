#include "confined/verdict/inferred.h"

#include "confined/verdict/assumed.h"
#include "confined/verdict/graphics.h"
#include "confined/verdict/judges/fit.h"
#include "confined/verdict/judges/rocm.h"
#include "confined/verdict/loaders.h"
#include "confined/verdict/nvcc_path.h"
#include "confined/verdict/obligations.h"
#include "confined/verdict/shared_memory.h"
#include "model/capability.h"

static const char *own_word(const struct request *request, const char **source)
{
    const char *value = container_setting(request->container, "GPU_HOOK_INSPECT", "gpu-hook.inspect", source);
    return value ? join(split(value, ",;" BLANKS), ",") : NULL;
}

enum policy inferred_policy(const struct request *request)
{
    const char *source;
    enum policy policy = request->settings->inspect;
    if (policy != POLICY_REFUSE)
        parse_inspect_policy(own_word(request, &source), &policy);
    return policy;
}

static bool is_native(const struct kernel_target *target, unsigned sm)
{
    return sm_fit(kernels_target(target), sm) == FIT_CUBIN;
}

static bool is_never(const struct kernel_target *target, unsigned sm)
{
    (void)target, (void)sm;
    return false;
}

struct kernel_goal inferred_goal(const struct request *request, const struct grant *grant)
{
    const char *override = container_variable(request->container, OVERRIDE_VARIABLE);
    const char *as = override ? gfx_of_override(override) : NULL;
    const bool only_ptx = equal(container_variable(request->container, "CUDA_FORCE_PTX_JIT"), "1");
    struct kernel_goal goal = {.serves = only_ptx ? is_never : is_native};
    EACH (device, grant->devices) {
        if (device->sm)
            PUSH(goal.sms, device->sm);
        if (device->gfx)
            strings_add_once(&goal.gfx, or_else(as, device->gfx));
    }
    goal.skip_cuda = !goal.sms.count;
    goal.skip_rocm = !goal.gfx.count;
    return goal;
}

/* Warns of a harmful HSA_OVERRIDE_GFX_VERSION. If inspection found ROCm code, rocm_judge reports that instead, with a
 * better fix. */
static void judge_lone_override(const struct inspection *inspection, const struct visible *visible,
                                struct verdict *verdict)
{
    EACH (component, inspection->components)
        if (component->amd.present)
            return;
    EACH (amd_gpu, visible->amd_gpus)
        if (amd_gpu->gfx && visible->override && !visible->override_unknown &&
            gfx_override_standing(amd_gpu->gfx, visible->override) == OVERRIDE_HARMFUL)
            findings_add(&verdict->findings,
                         rocm_explain_override(amd_gpu, visible->override, "unset " OVERRIDE_VARIABLE));
}

static struct obligations judge_inspection(const struct situation *situation, struct verdict *verdict)
{
    const enum policy policy = inferred_policy(situation->request);
    loaders_judge(situation, verdict);
    graphics_judge(situation, verdict);
    nvcc_path_judge_unasked(situation, verdict);
    struct visible visible = visible_find(situation, policy, verdict);
    struct verdict by_bus = *verdict;
    by_bus.findings = (struct findings){0};
    by_bus.waivers = (struct waivers){.patterns = verdict->waivers.patterns};
    EACH (finding, verdict->findings)
        findings_add(&by_bus.findings, *finding);
    struct obligations obligations =
        obligations_judge(situation, &visible, visible.order_unsure ? POLICY_WARN : policy, verdict);
    judge_lone_override(situation->inspection, &visible, verdict);
    if (verdict->grant->capabilities & CAN_COMPUTE)
        shared_memory_judge(situation, &visible, verdict);
    if (!visible.gpus_by_bus.count)
        return obligations;
    /* CUDA sorts GPUs by its own guess of speed. We assume that newer means faster, so we also judge them in bus order.
     * Both lists have the same obligations in the same order. */
    visible.nvidia_gpus = visible.gpus_by_bus;
    const struct obligations others = obligations_judge(situation, &visible, POLICY_WARN, &by_bus);
    for (size_t i = 0; i < obligations.count && i < others.count; i++)
        if (obligations.items[i].ruling.state != others.items[i].ruling.state)
            obligations.items[i].ruling =
                left_open("which GPUs CUDA_VISIBLE_DEVICES selects, without CUDA_DEVICE_ORDER=PCI_BUS_ID");
    return obligations;
}

void inferred_judge(const struct situation *situation, struct verdict *verdict)
{
    const char *source, *word = own_word(situation->request, &source);
    if (word && !parse_inspect_policy(word, &(enum policy){0}))
        findings_add(&verdict->findings, (struct finding){
                                             .id = "bad-inspect",
                                             .severity = SEVERITY_WARNING,
                                             .summary = format("%s has the unknown value %s", source, quoted(word)),
                                             .need = "warn, enforce or off",
                                             .have = quoted(word),
                                             .fix = "set it to warn, enforce or off, or unset it",
                                         });
    assumed_judge(situation->host, verdict);
    verdict->waivers.patterns = situation->request->container->scan.waived;
    if (situation->inspection && verdict->grant->devices.count)
        verdict->obligations = judge_inspection(situation, verdict);
    verdict->outcome = outcome_of(verdict->obligations);
}
