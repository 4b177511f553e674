#include "confined/verdict/requirements.h"

#include <limits.h>
#include <string.h>

#include "base/version.h"
#include "confined/verdict/explain.h"
#include "confined/verdict/jetson.h"

enum {
    MOST_EXPLAINED = 32 /* unmet terms or driver branches, of one requirement */
};

/* How hard a term is to meet: new software, then an older driver, then other hardware. */
enum {
    EFFORT_UPGRADE = 1,
    EFFORT_DOWNGRADE = 4,
    EFFORT_HARDWARE = 16
};

static bool concerns_one_gpu(enum require_key key)
{
    return key == KEY_ARCH || key == KEY_BRAND || key == KEY_SM || key == KEY_GFX || key == KEY_MEMORY;
}

/* Nobody knows a compiler's build number, so nvcc=12.2 is met by 12.2.140. NVIDIA's keys compare every field. */
static const char *to_precision_of(const char *actual, const char *wanted)
{
    size_t length = strcspn(actual, ".");
    for (; (wanted = strchr(wanted, '.')) && actual[length]; wanted++)
        length += 1 + strcspn(actual + length + 1, ".");
    return copy_part(actual, length);
}

static bool is_met(const struct term *term, const struct subject *subject)
{
    if (!subject->device && subject->verdict->grant->nvidia && concerns_one_gpu(term->key))
        return true;
    if (term->key == KEY_CUDA && term_accepts(term, subject->upstream_cuda))
        return true;
    const char *actual = subject->values[term->key];
    if (!actual || term->key < KEY_NVCC)
        return term_accepts(term, actual);
    /* A cuDNN known only as "8" may lie on either side of 8.6. */
    const bool too_vague = after(after(term->value, actual), ".") && version_compare(term->value, actual) != 0;
    return !too_vague && term_accepts(term, to_precision_of(actual, term->value));
}

/* The driver gives no such figure for this GPU, as NVML gives no memory for one in MIG mode. */
static bool is_unknowable(const struct term *term, const struct subject *subject)
{
    return subject->device && !subject->values[term->key] &&
           (term->key == KEY_MEMORY || (term->key == KEY_GFX && subject->device->vendor == VENDOR_AMD));
}

/* A requirement that cannot be checked passes with a warning. The outcome stays open, because the real host may know
 * the figure when the container starts, and refuse it. */
static struct finding unchecked(const struct declaration *declared, const struct term *term,
                                const struct subject *subject)
{
    const char *have = format("no figure for the %s of %s", term->key == KEY_GFX ? "gfx target" : "memory",
                              device_label(subject->device));
    return (struct finding){
        .id = "require-unchecked",
        .severity = SEVERITY_WARNING,
        .summary = format("the container needs %s, which could not be checked: there is %s", term->text, have),
        .need = format("%s (%s)", term->text, declared->source),
        .have = have,
        .fix = "check yourself that this GPU meets the requirement; for a GPU in MIG mode, name an instance",
        .effect = EFFECT_OPEN,
    };
}

static unsigned effort(const struct group *group, const struct subject *subject)
{
    unsigned total = 0;
    EACH (term, *group) {
        if (term->fault || is_met(term, subject) || is_unknowable(term, subject))
            continue;
        if (concerns_one_gpu(term->key) || term->key == KEY_GPUS)
            total += EFFORT_HARDWARE;
        else
            total += term->accepts & GREATER ? EFFORT_UPGRADE : EFFORT_DOWNGRADE;
    }
    return total;
}

/* NULL when the requirement is met. As in NVIDIA's hook, evaluation stops early, so a malformed term counts once
 * reached. */
static const struct group *easiest_unmet(const struct requirement *requirement, const struct subject *subject,
                                         const struct term **malformed)
{
    const struct group *easiest = NULL;
    unsigned least = UINT_MAX;
    EACH (group, *requirement) {
        const struct term *term = group->items;
        while (term < group->items + group->count && !term->fault && is_met(term, subject))
            term++;
        if (term == group->items + group->count)
            return NULL;
        if (term->fault) {
            *malformed = term;
            return NULL;
        }
        if (effort(group, subject) < least) {
            easiest = group;
            least = effort(group, subject);
        }
    }
    return easiest;
}

static const struct term *first_malformed(const struct requirement *requirement)
{
    EACH (group, *requirement)
        EACH (term, *group)
            if (term->fault)
                return term;
    return NULL;
}

/* Driver branches that other alternatives accept for this very GPU: NVIDIA's images list them by brand. */
static struct strings accepted_branches(const struct requirement *requirement, const struct subject *subject)
{
    struct strings branches = {0};
    EACH (group, *requirement) {
        const char *branch = NULL;
        bool rest_met = true;
        EACH (term, *group) {
            if (!term->fault && term->key == KEY_DRIVER)
                branch = term->accepts == (GREATER | SAME) ? term->value : branch;
            else
                rest_met = rest_met && !term->fault && is_met(term, subject);
        }
        if (branch && rest_met && branches.count < MOST_EXPLAINED)
            strings_add_once(&branches, branch);
    }
    return branches;
}

struct shortfalls {
    struct shortfall *items;
    size_t count;
};

static void note_shortfall(struct shortfalls *shortfalls, struct shortfall shortfall)
{
    EACH (known, *shortfalls) {
        known->more_gpus += known->term == shortfall.term;
        /* Something that is absent fails both ends of a range, and is reported once. */
        if (known->term == shortfall.term ||
            (known->term->key == shortfall.term->key && !shortfall.subject->values[shortfall.term->key]))
            return;
    }
    if (shortfalls->count < MOST_EXPLAINED)
        PUSH(*shortfalls, shortfall);
}

struct subjects {
    const struct subject **items;
    size_t count;
};

/* A requirement that speaks of one vendor's GPUs leaves the others' alone, unless none of that vendor is selected. */
static struct subjects subjects_of(const struct requirement *requirement, const struct situation *situation,
                                   const struct verdict *verdict, bool nvidia_grammar)
{
    bool nvidia = nvidia_grammar, amd = false;
    EACH (group, *requirement) {
        EACH (term, *group) {
            nvidia = nvidia || (!term->fault && term->key <= KEY_SM);
            amd = amd || (!term->fault && term->key == KEY_GFX);
        }
    }
    const struct devices other_gpus = devices_other_gpus(verdict->grant->devices);
    struct subjects subjects = {0};
    EACH (gpu, verdict->gpus)
        if (nvidia || !amd)
            PUSH(subjects, subject_of(situation, verdict, gpu, nvidia_grammar));
    EACH (other_gpu, other_gpus)
        if ((amd && other_gpu->vendor == VENDOR_AMD) || (!amd && !nvidia))
            PUSH(subjects, subject_of(situation, verdict, other_gpu, nvidia_grammar));
    const struct device *other =
        verdict->gpus.count || (nvidia && verdict->grant->nvidia) ? verdict->gpus.items : other_gpus.items;
    if (!subjects.count)
        PUSH(subjects, subject_of(situation, verdict, other, nvidia_grammar));
    return subjects;
}

static void judge_one(const struct situation *situation, const struct declaration *declared, struct verdict *verdict)
{
    const struct requirement requirement = requirement_parse(value_as_meant(declared->text), declared->nvidia_grammar);
    const struct term *malformed = declared->nvidia_grammar ? NULL : first_malformed(&requirement);
    struct shortfalls shortfalls = {0};
    const struct subjects subjects = subjects_of(&requirement, situation, verdict, declared->nvidia_grammar);
    for (size_t i = 0; !malformed && i < subjects.count; i++) {
        const struct subject *subject = subjects.items[i];
        const struct group *group = easiest_unmet(&requirement, subject, &malformed);
        if (!group)
            continue;
        const struct strings branches = accepted_branches(&requirement, subject);
        EACH (term, *group) {
            if (!term->fault && is_unknowable(term, subject))
                findings_add(&verdict->findings, unchecked(declared, term, subject));
            else if (!term->fault && !is_met(term, subject))
                note_shortfall(&shortfalls, (struct shortfall){declared, term, subject, branches, 0});
        }
    }
    if (malformed)
        findings_add(&verdict->findings, explain_malformed(situation->request, declared, malformed));
    else
        EACH (shortfall, shortfalls)
            findings_add(&verdict->findings, jetson_advise(shortfall, explain_shortfall(shortfall)));
}

void requirements_judge(const struct situation *situation, struct verdict *verdict)
{
    const struct request *request = situation->request;
    if (request->requirements.count > MOST_REQUIREMENTS) {
        const struct term excess = {.text = request->requirements.items[MOST_REQUIREMENTS].text,
                                    .fault =
                                        format("a container can declare at most %d requirements", MOST_REQUIREMENTS)};
        findings_add(&verdict->findings,
                     explain_malformed(situation->request, &request->requirements.items[MOST_REQUIREMENTS], &excess));
        return;
    }
    EACH (declared, request->requirements)
        if (!declared->nvidia_grammar || verdict->grant->nvidia || verdict->grant->instead_of_nvidia)
            judge_one(situation, declared, verdict);
}
