#include "confined/verdict/obligations.h"

#include "confined/verdict/judges/judges.h"
#include "confined/verdict/judges/libraries.h"
#include "model/capability.h"

enum {
    MOST_EXCUSED = 64 /* that are judged and listed */
};

/* A part, or one of its variants, as it was judged. */
struct judged {
    struct ruling ruling;
    struct findings findings;
    struct strings used; /* the variants that the ruling is of; none for a part that has only one */
};

static enum build build_of(struct components variant)
{
    enum build build = BUILD_UNKNOWN;
    EACH (component, variant)
        build = component->build > build ? component->build : build;
    return build;
}

static struct judged judge_variant(struct judge_context context, struct components variant)
{
    struct ruling ruling = {STATE_EXCUSED};
    context.variant = variant;
    EACH (component, variant)
        if (ruling.state != STATE_FAILED)
            ruling = worse(ruling, judges_rule(&context, component));
    return (struct judged){ruling, context.findings};
}

/* A variant with kernels for the GPU is better than one with none. Of the variants that fail, the one that the driver
 * accepts has the more useful reason. */
static bool is_better(const struct judged *one, const struct judged *other)
{
    const enum state own = one->ruling.state, others = other->ruling.state;
    if (own == others)
        return own == STATE_FAILED && other->findings.count && equal(other->findings.items->id, "cuda-too-new") &&
               !(one->findings.count && equal(one->findings.items->id, "cuda-too-new"));
    if (own < STATE_OPEN && others < STATE_OPEN && (own <= STATE_HOLDS || others <= STATE_HOLDS))
        return own > others;
    return own < others;
}

/* NVIDIA's Vulkan driver comes only with the graphics capability. */
static bool is_for(const struct judge_context *context, struct components variant, enum build build)
{
    if (equal(variant.items->kind, "vulkan"))
        return build != BUILD_CUDA || (context->verdict->grant->capabilities & CAN_GRAPHICS);
    return build_of(variant) == build || build_of(variant) == BUILD_UNKNOWN;
}

/* Judges on the context's one device, and merges the best into `whole`. False when no variant is for its vendor. */
static bool judge_variants(const struct judge_context *context, struct components part, enum build build,
                           struct judged *whole)
{
    struct judged best = {0};
    const char *used = NULL;
    EACH_VARIANT (variant, part) {
        if (!is_for(context, variant, build))
            continue;
        const struct judged tried = judge_variant(*context, variant);
        if (!used || is_better(&tried, &best)) {
            best = tried;
            used = variant.items->membership.variant;
        }
    }
    EACH (finding, best.findings)
        findings_add(&whole->findings, *finding);
    if (!used)
        return false;
    whole->ruling = worse(whole->ruling, best.ruling);
    PUSH(whole->used, used);
    return true;
}

/* One variant that works excuses the others, and each GPU may have a variant of its own. */
static struct judged judge_part(const struct judge_context *base_context, struct components part)
{
    if (variant_at(part, 0).count == part.count)
        return judge_variant(*base_context, part);
    struct judged whole = {.ruling.state = STATE_EXCUSED};
    struct judge_context one = *base_context;
    bool any = false;
    one.amd_gpus = (struct devices){0};
    EACH (gpu, base_context->nvidia_gpus) {
        one.nvidia_gpus = (struct devices){gpu, 1};
        any |= is_first_of_its_kind(base_context->nvidia_gpus, gpu) && judge_variants(&one, part, BUILD_CUDA, &whole);
    }
    one.nvidia_gpus = (struct devices){0};
    EACH (amd_gpu, base_context->amd_gpus) {
        one.amd_gpus = (struct devices){amd_gpu, 1};
        any |= is_first_of_its_kind(base_context->amd_gpus, amd_gpu) && judge_variants(&one, part, BUILD_ROCM, &whole);
    }
    if (!base_context->nvidia_gpus.count && !base_context->amd_gpus.count && !base_context->visible->cuda &&
        !base_context->visible->rocm)
        any = judge_variants(base_context, part, BUILD_UNKNOWN, &whole);
    return any ? whole : judge_variant(*base_context, variant_at(part, 0));
}

/* An extension fails with its framework. Only what keeps it from loading is then worth saying as well. */
static struct judged judge_on_failed_base(struct judge_context context, struct components part)
{
    context.variant = variant_at(part, 0);
    context.component = part.items;
    EACH (fault, part.items->faults)
        if (fault->kind == LINK_TORCH_SYMBOL)
            libraries_judge(&context);
    return (struct judged){{STATE_FAILED, "the framework that it extends cannot run"}, context.findings};
}

struct collector {
    const struct judge_context *base_context;
    struct obligations obligations;
    struct strings failed;        /* the packages that cannot run */
    struct findings seen, unseen; /* of what the command reaches or a start warns of, and of the rest */
    bool sure_failure;
};

static void add_unused_variants(struct collector *collector, struct components part, struct strings used)
{
    struct judge_context context = *collector->base_context;
    context.waivers = &(struct waivers){0};
    EACH_VARIANT (variant, part) {
        const struct component *first = variant.items;
        if (!strings_contain(used, first->membership.variant))
            PUSH(collector->obligations, {.name = first->membership.name,
                                          .path = first->path,
                                          .ruling = judge_variant(context, variant).ruling,
                                          .excuse = format("it is an alternative to %s", used.items[0])});
    }
}

/* Whether every finding is about missing kernels. Such code still loads, so its package can be imported. */
static bool only_kernels_fail(struct findings findings)
{
    EACH (finding, findings)
        if (!starts_with(finding->id, "kernels-") && !starts_with(finding->id, "gfx-"))
            return false;
    return findings.count;
}

/* A dependency with no kernels for the GPU is a certain failure only when the command has nothing else that may work.
 */
static void open_uncalled(struct obligations obligations)
{
    if (outcome_of(obligations) == OUTCOME_CANNOT_RUN)
        return;
    EACH (part, obligations)
        if (part->only_if_called && !part->excuse)
            part->ruling =
                left_open(format("whether the command calls %s, which only another package imports", part->name));
}

static void add_part(struct collector *collector, struct components part)
{
    const struct membership *membership = &part.items->membership;
    const struct judged judged = strings_contain(collector->failed, membership->base)
                                     ? judge_on_failed_base(*collector->base_context, part)
                                     : judge_part(collector->base_context, part);
    const bool fails = judged.ruling.state == STATE_FAILED;
    struct obligation obligation = {
        .name = membership->name,
        .path = part.items->path,
        .ruling = judged.ruling,
        .excuse = membership->excuse,
        .use = membership->use,
        .only_if_called = fails && membership->dependency && only_kernels_fail(judged.findings),
        .candidate = membership->use != USE_UNSEEN || membership->candidate,
    };
    if (judged.ruling.state == STATE_EXCUSED)
        obligation.excuse = or_else(membership->excuse, judged.ruling.reason);
    if (judged.used.count && !strings_contain(judged.used, membership->variant) && *judged.used.items[0] == '/')
        obligation.path = judged.used.items[0];
    PUSH(collector->obligations, obligation);
    if (judged.used.count && !fails && !obligation.excuse && collector->base_context->situation->inspection->whole)
        add_unused_variants(collector, part, judged.used);
    if (fails && !membership->base && membership->package)
        PUSH(collector->failed, membership->part);
    collector->sure_failure |= fails && membership->use == USE_SURE && !membership->excuse;
    EACH (finding, judged.findings) {
        if (membership->warns || (!membership->excuse && membership->use != USE_UNSEEN))
            findings_add(&collector->seen, *finding);
        else if (!membership->excuse)
            findings_add(&collector->unseen, *finding);
    }
}

/* Each component that the user has waived becomes an excused obligation of its own. Returns the others. */
static struct components without_waived(struct collector *collector, struct components all)
{
    struct components kept = {0};
    EACH (component, all) {
        const char *pattern = waive_path(collector->base_context->waivers, component->path);
        if (pattern)
            PUSH(collector->obligations, {.name = component->membership.name,
                                          .path = component->path,
                                          .ruling = left_open("waived"),
                                          .excuse = format("waived by --ignore %s", pattern)});
        else
            PUSH(kept, *component);
    }
    return kept;
}

/* A refusal is what a start would do, so only warnings can be waived. */
static void waive_warnings(struct verdict *verdict)
{
    struct findings kept = {0};
    EACH (finding, verdict->findings)
        if (finding->severity == SEVERITY_REFUSAL || !waive_finding(&verdict->waivers, finding))
            PUSH(kept, *finding);
    verdict->findings = kept;
}

static void add_open(struct collector *collector, const char *reason, bool hides_code)
{
    PUSH(collector->obligations, {.ruling = {STATE_OPEN, reason}, .candidate = hides_code});
}

/* The findings so far are about the host and the container. If one of them leaves it open whether CUDA or ROCm works,
 * every part that would otherwise run becomes open too. */
static void add_warnings(struct collector *collector, struct findings findings)
{
    const char *reason = NULL;
    if (findings.count == MOST_FINDINGS)
        reason = format("the findings past the first %d", MOST_FINDINGS);
    EACH (finding, findings)
        if (finding->effect >= EFFECT_OPEN)
            reason = format("whether the image runs despite the warning that %s", finding->summary);
    if (!reason)
        return;
    EACH (part, collector->obligations)
        if (part->ruling.state == STATE_RUNS || part->ruling.state == STATE_PTX)
            part->ruling = left_open(reason);
    add_open(collector, reason, false);
}

struct obligations obligations_judge(const struct situation *situation, const struct visible *visible,
                                     enum policy policy, struct verdict *verdict)
{
    const struct inspection *inspection = situation->inspection;
    const char *cuda = verdict->cuda_version;
    const struct judge_context base_context = {.situation = situation,
                                               .verdict = verdict,
                                               .visible = visible,
                                               .policy = policy,
                                               .cuda = cuda,
                                               .nvidia_gpus = cuda ? visible->nvidia_gpus : (struct devices){0},
                                               .amd_gpus = visible->amd_gpus,
                                               .waivers = &verdict->waivers};
    struct collector collector = {&base_context};
    const struct components counted = without_waived(&collector, inspection->components);
    const struct components others = without_waived(&collector, inspection->elsewhere);
    waive_warnings(verdict);
    EACH_PART (part, counted)
        add_part(&collector, part);
    size_t next = 0;
    for (size_t listed = 0; next < others.count && listed < MOST_EXCUSED; listed++) {
        add_part(&collector, part_at(others, next));
        next += part_at(others, next).count;
    }
    if (next < others.count)
        PUSH(collector.obligations, {.name = format("%zu more files", others.count - next),
                                     .path = others.items[next].path,
                                     .ruling = left_open("not judged"),
                                     .excuse = "`gpu-hook inspect --json` has each with its reason, under elsewhere"});

    add_warnings(&collector, verdict->findings);
    EACH (gap, inspection->gaps)
        if (!waive_gap(&verdict->waivers, gap))
            add_open(&collector, gap->what, gap->hides_code);

    open_uncalled(collector.obligations);

    EACH (finding, collector.seen)
        findings_add(&verdict->findings, *finding);
    /* Once the command itself cannot run, the rest of the image would only say the same again. */
    EACH (finding, collector.unseen)
        if (!collector.sure_failure)
            findings_add(&verdict->findings, *finding);
    return collector.obligations;
}
