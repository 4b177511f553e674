#include "confined/verdict/judges/context.h"

#include "confined/inspect/known_packages.h"

/* ggml passes over a back end that does not load or finds no GPU. Only Ollama also tries its kernels first. */
static bool falls_back(const struct membership *membership, const char *id)
{
    return membership->loader && !equal(id, "no-cuda-build") &&
           (equal(membership->loader, "ollama") || !(starts_with(id, "kernels-") || starts_with(id, "gfx-")));
}

static enum state state_of(enum effect effect)
{
    static const enum state states[] = {
        [EFFECT_NONE] = STATE_HOLDS,     [EFFECT_SLOW] = STATE_PTX,     [EFFECT_OPEN] = STATE_OPEN,
        [EFFECT_PARTIAL] = STATE_PARTLY, [EFFECT_FAILS] = STATE_FAILED, [EFFECT_UNLOADED] = STATE_FAILED,
        [EFFECT_FATAL] = STATE_FAILED,
    };
    return states[effect];
}

struct ruling report_finding(struct judge_context *context, struct finding finding)
{
    const struct membership *membership = &context->component->membership;
    const bool certain = (finding.effect == EFFECT_FATAL && membership->reach >= REACH_PATH) ||
                         (finding.effect == EFFECT_UNLOADED && membership->reach == REACH_ENTRY);
    struct ruling ruling = {state_of(finding.effect), finding.summary};
    if (waive_finding(context->waivers, &finding))
        return proved(ruling.state == STATE_PTX ? STATE_PTX : STATE_HOLDS);
    if (ruling.state == STATE_OPEN)
        ruling.reason = format("whether it works although %s", finding.summary);
    finding.severity = certain ? severity_of(context->policy) : SEVERITY_WARNING;
    if (ruling.state == STATE_FAILED && falls_back(membership, finding.id))
        finding.summary = format("%s will fall back to the CPU: %s", membership->loader, finding.summary);
    if (finding.severity == SEVERITY_REFUSAL && context->situation->request->settings->inspect != POLICY_REFUSE)
        finding.fix = format("%s; GPU_HOOK_INSPECT=warn starts the container as it is", finding.fix);
    EACH (earlier, context->findings)
        if (equal(earlier->id, finding.id) && context->component != context->variant.items)
            return ruling;
    findings_add(&context->findings, finding);
    return ruling;
}

const char *component_framework(const struct judge_context *context)
{
    const struct known_package *known = known_package(context->component->kind);
    return known && known->framework ? known->title : NULL;
}

const char *component_title(const struct judge_context *context)
{
    const struct component *component = context->component;
    if (equal(component->kind, "tensile"))
        return "rocBLAS";
    return has_word("program library", component->kind) ? path_name(component->path) : component->membership.name;
}

bool has_other_gpu_user(const struct judge_context *context, enum build build)
{
    EACH (other, context->situation->inspection->components)
        if (other->build == build && !other->membership.late && !other->membership.base &&
            (!other->membership.excuse || context->component->membership.excuse) &&
            !equal(other->membership.part, context->component->membership.part))
            return true;
    return false;
}

/* Nothing is mounted when `check` reads a bundle, so a volume on the library path may hold anything. */
bool component_is_unsettled(const struct judge_context *context)
{
    const struct situation *situation = context->situation;
    const struct strings folders = split(env_value(context->visible->env, "LD_LIBRARY_PATH"), ":;");
    EACH (mount, situation->request->container->mounts)
        EACH (folder, folders)
            if (situation->inspection->whole && !mount->scratch && path_within(*folder, mount->destination))
                return true;
    return context->component->unsettled;
}

const struct component *component_base(const struct judge_context *context)
{
    const struct inspection *inspection = context->situation->inspection;
    const struct components lists[] = {inspection->components, inspection->elsewhere};
    EACH_IN_ARRAY (list, lists)
        EACH (other, *list)
            if (equal(other->membership.part, context->component->membership.base))
                return other;
    return NULL;
}

bool is_first_of_its_kind(struct devices devices, const struct device *device)
{
    for (const struct device *earlier = devices.items; earlier < device; earlier++)
        if (earlier->sm == device->sm && (earlier->gfx == device->gfx || equal(earlier->gfx, device->gfx)))
            return false;
    return true;
}
