#include "confined/judging.h"

#include "base/child.h"
#include "base/file.h"
#include "confined/answer.h"
#include "confined/image/obstacles.h"
#include "confined/image/read.h"
#include "confined/inspect/inspector.h"
#include "confined/plan/blocked.h"
#include "confined/plan/plan.h"
#include "confined/verdict/compat.h"
#include "confined/verdict/compat_advice.h"
#include "confined/verdict/inferred.h"
#include "confined/verdict/ratings.h"
#include "confined/verdict/verdict.h"
#include "model/capability.h"

struct image judging_read_image(const struct request *request, const struct image_options *options)
{
    struct image image = image_read(options);
    if (request_requires(request, "cudnn"))
        image.cudnn_version = inspect_cudnn(&image, options);
    return image;
}

static struct plan plan_for(struct judging *judging)
{
    const struct situation *situation = &judging->situation;
    const struct plan plan = judging->has_image ? plan_make(situation, &judging->verdict) : (struct plan){0};
    if (!plan.count)
        return plan;
    const enum graft_result *results =
        obstacles_find(situation->request->container, situation->conditions.root_read_only, plan);
    return plan_without_blocked(plan, results, &judging->verdict);
}

/* Inspection can refuse a container only when it is enforced, and changes a plan only through the choice of a libcuda
 * or a toolkit. It also decides whether the fix for a refusal names the override. */
static enum second_answer second_answer_of(const struct request *request, const struct grant *grant,
                                           const struct verdict *verdict)
{
    const enum policy policy = inferred_policy(request);
    if (policy == POLICY_OFF || !grant->selected || !grant->devices.count)
        return SECOND_ANSWER_NONE;
    if (policy == POLICY_REFUSE)
        return SECOND_ANSWER_ENFORCES;
    if (grant->to_pick || (verdict->findings.count && verdict->findings.items->override))
        return SECOND_ANSWER_DECIDES;
    if (verdict->libcuda.newer_available)
        return SECOND_ANSWER_LIBCUDA;
    return grant->capabilities & CAN_NVCC ? SECOND_ANSWER_DECIDES : SECOND_ANSWER_WARNINGS;
}

static void conclude(struct judging *judging, struct plan plan, enum second_answer announced)
{
    judging->plan = plan;
    judging->announced = announced;
    judging->compat_fix = compat_fix(&judging->situation, &judging->verdict);
}

struct bytes judging_write(const struct judging *judging)
{
    struct verdict advised = judging->verdict;
    advised.findings = compat_advise(advised.findings, judging->compat_fix);
    return answer_write(&advised, judging->situation.inspection, judging->plan, judging->announced);
}

bool judging_answer(struct judging *judging, const struct judge_input *input, const struct image *image,
                    struct fleet_gpus fleet, struct bytes *answer, struct error *error)
{
    *judging = (struct judging){image != NULL};
    if (image)
        judging->image = image_beside_host(*image, input->host, input->grant);
    if (!file_reads_were_sound(error))
        return false;
    judging->grant = input->grant;
    judging->situation = (struct situation){input->request, input->host, &judging->image,
                                            .conditions = input->conditions, .fleet = fleet};
    judging->verdict = verdict_reach(&judging->situation, ratings_best_grant(&judging->situation, input->grant));
    const struct plan plan = plan_for(judging);
    judging->second_answer = second_answer_of(input->request, input->grant, &judging->verdict);
    conclude(judging, plan, judging->second_answer);
    *answer = judging_write(judging);
    return true;
}

/* Most containers on a host with a forward-compatibility package need none, and their plan is not made twice. */
static bool first_answer_stands(const struct judging *judging)
{
    if (judging->second_answer != SECOND_ANSWER_LIBCUDA)
        return judging->second_answer == SECOND_ANSWER_WARNINGS;
    return !(judging->verdict.grant->capabilities & CAN_NVCC) &&
           !compat_choice_changes(&judging->situation, &judging->verdict);
}

void judging_again(struct judging *judging, const struct inspection *inspection, struct installers installers)
{
    judging->situation.installers = installers;
    judging->situation.inspection = inspection;
    if (first_answer_stands(judging)) {
        inferred_judge(&judging->situation, &judging->verdict);
        conclude(judging, (struct plan){0}, SECOND_ANSWER_WARNINGS);
        return;
    }
    judging->verdict = verdict_reach(&judging->situation, ratings_best_grant(&judging->situation, judging->grant));
    conclude(judging, plan_for(judging), SECOND_ANSWER_NONE);
}

static struct bytes ratings_answer(const struct situation *situation, const struct grant *grant)
{
    return (struct bytes){.data = (char *)ratings_reach(situation, grant),
                          .size = grant->devices.count * sizeof(struct rating)};
}

/* Like a verdict, the ratings are sent first without inspection. */
static bool answer_pick(const struct judge_input *input, const struct image_options *options, struct image image,
                        struct bytes *answer, struct error *error)
{
    image = image_beside_host(image, input->host, input->grant);
    struct situation situation = {.request = input->request, .host = input->host, .image = &image};
    if (!file_reads_were_sound(error))
        return false;
    *answer = ratings_answer(&situation, input->grant);
    child_send(*answer);
    if (inferred_policy(input->request) == POLICY_OFF)
        return true;
    const struct kernel_goal goal = inferred_goal(input->request, input->grant);
    const struct inspection inspection = inspect_image(&image, options, &goal);
    situation.inspection = &inspection;
    *answer = ratings_answer(&situation, input->grant);
    return file_reads_were_sound(error);
}

/* Only a fix needs the installers, so they are read only after inspection has found something to report. */
static void judge_start_again(struct judging *judging, const struct inspection *inspection)
{
    struct verdict first = judging->verdict;
    first.findings = (struct findings){0};
    EACH (finding, judging->verdict.findings)
        PUSH(first.findings, *finding);
    judging_again(judging, inspection, (struct installers){0});
    if (!judging->verdict.findings.count)
        return;
    const struct installers installers = installers_read(inspection);
    if (!installers.count)
        return;
    judging->verdict = first;
    judging_again(judging, inspection, installers);
}

bool judging_answer_start(const struct judge_input *input, struct bytes *answer, struct error *error)
{
    const struct image_options options = image_options_of(input->request->container, input->grant->capabilities);
    const bool has_image = input->root_fd >= 0;
    const struct image image = has_image ? judging_read_image(input->request, &options) : (struct image){0};
    if (has_image && input->grant->to_pick && !input->grant->refused)
        return answer_pick(input, &options, image, answer, error);
    struct judging judging;
    if (!judging_answer(&judging, input, has_image ? &image : NULL, (struct fleet_gpus){0}, answer, error))
        return false;
    if (judging.second_answer == SECOND_ANSWER_NONE)
        return true;
    child_send(*answer);

    /* A start stops reading once its own GPUs are served. */
    const struct kernel_goal goal = inferred_goal(input->request, input->grant);
    const struct inspection inspection = inspect_image(&judging.image, &options, &goal);
    if (!file_reads_were_sound(error))
        return false;
    judge_start_again(&judging, &inspection);
    *answer = judging_write(&judging);
    return true;
}
