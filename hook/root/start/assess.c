#include "root/start/assess.h"

#include <errno.h>
#include <sys/statvfs.h>

#include "base/file.h"
#include "confined/judge.h"
#include "root/grant/grant.h"
#include "root/host/cache.h"
#include "root/host/probe.h"
#include "root/start/pick.h"
#include "root/start/register.h"
#include "root/start/systemd.h"

struct host host_for_request(const struct request *request, bool starting)
{
    struct host_needs needs = grant_needs(request);
    needs.starting = starting;
    return grant_needs_host(request) ? host_probe(request->settings, needs) : (struct host){0};
}

static struct conditions learn_conditions(const struct request *request, const struct container_handle *handle)
{
    const pid_t pid = request->container->pid;
    struct statvfs root;
    return (struct conditions){
        .root_read_only = fstatvfs(handle->root_fd, &root) == 0 && (root.f_flag & ST_RDONLY),
        /* A launcher with no bundle does not say which process lasts as long as its container. We cannot tell when such
         * a container ends, so its root counts as shared. */
        .root_shared = pid && (register_container(pid, handle, request->settings->image_timeout_ms) ||
                               !request->container->config),
        .rules_pinned = pid && systemd_rules_pinned(pid),
    };
}

static bool receive_judgement(struct assessment *assessment, unsigned timeout_ms, struct judgement *judgement,
                              struct error *error)
{
    struct bytes answer;
    return child_receive(&assessment->child, timeout_ms, ANSWER_MOST_BYTES, &answer, error) &&
           answer_validate(answer, &assessment->grant, judgement, error);
}

void assess_note_unfinished(struct judgement *judgement, const struct error *cause)
{
    const bool enforced = judgement->second_answer == SECOND_ANSWER_ENFORCES;
    /* Which libcuda a container gets must not depend on how busy the host was. A crash is the same every time. */
    const bool undecided = judgement->second_answer == SECOND_ANSWER_LIBCUDA && cause->code == ETIMEDOUT;
    struct finding finding = {
        .id = "inspection-unfinished",
        .severity = enforced || undecided ? SEVERITY_REFUSAL : SEVERITY_WARNING,
        .summary =
            format("the image's GPU code was not checked, because inspection did not finish: %s", cause->message),
        .fix = "run `gpu-hook check` on the image; if that fails too and the disk is sound, report it as a bug"};
    if (cause->code == ETIMEDOUT)
        finding.fix = "raise the setting `inspect_timeout_ms`, or run `gpu-hook check` on the image";
    if (enforced)
        finding.need = "a finished inspection, since GPU_HOOK_INSPECT or the setting `inspect` is \"enforce\"";
    if (undecided) {
        finding.need = "a finished inspection, which tells whether the container needs a forward-compatibility package";
        finding.fix = "raise the setting `image_timeout_ms`, or set GPU_HOOK_INSPECT=off and declare the image's CUDA "
                      "in GPU_HOOK_REQUIRE";
    }
    findings_add(&judgement->findings, finding);
    if (enforced || undecided)
        judgement->plan = (struct plan){0};
    judgement->code = format("unknown (%s)", cause->message);
    judgement->second_answer = SECOND_ANSWER_NONE;
}

/* The short deadline is for an inspection that only warns. What a container gets, and whether it starts, must not
 * depend on how much of its image is in the page cache. */
static unsigned inspection_timeout_ms(const struct settings *settings, enum second_answer second_answer)
{
    if (second_answer >= SECOND_ANSWER_DECIDES && settings->image_timeout_ms > settings->inspect_timeout_ms)
        return settings->image_timeout_ms;
    return settings->inspect_timeout_ms;
}

bool assess_receive_inspection(const struct request *request, struct assessment *assessment, struct error *error)
{
    struct judgement *first = &assessment->judgement, second;
    if (!receive_judgement(assessment, inspection_timeout_ms(request->settings, first->second_answer), &second,
                           error)) {
        assess_note_unfinished(first, error);
        return false;
    }
    if (first->second_answer >= SECOND_ANSWER_DECIDES && second.second_answer != SECOND_ANSWER_WARNINGS) {
        *first = second;
    } else {
        first->outcome = second.outcome;
        first->code = second.code;
        first->coverage = second.coverage;
        EACH (finding, second.findings)
            if (finding->severity == SEVERITY_WARNING)
                findings_add(&first->findings, *finding);
    }
    first->second_answer = SECOND_ANSWER_NONE;
    return true;
}

static bool grant_and_ask(const struct request *request, const struct host *host, struct assessment *assessment,
                          struct error *error)
{
    struct container_handle *handle = &assessment->handle;
    const bool starting = request->container->pid != 0;
    *assessment = (struct assessment){.host = host ? *host : host_for_request(request, starting),
                                      .handle = {.process_fd = -1, .root_fd = -1}};
    if (!file_reads_were_sound(error))
        return fail_within(error, "cannot probe the host");

    assessment->grant = grant_make(request, &assessment->host);
    const struct grant *grant = &assessment->grant;
    if (!grant->selected && !grant->denials.count)
        return true;
    if (grant->selected && !container_open(request->container, handle, error))
        return false;

    struct judge_input input = {.request = request,
                                .host = &assessment->host,
                                .grant = grant,
                                .process_fd = handle->process_fd,
                                .root_fd = handle->root_fd};
    if (grant->selected)
        input.conditions = learn_conditions(request, handle);
    struct child_job job = {.work = judge, .input = &input, .keep = {handle->root_fd, handle->process_fd}};
    /* A first child rates the GPUs. The second then judges a grant that holds only the picked ones, as at any start. */
    if (grant->selected && grant->to_pick && !grant->refused) {
        if (!child_start(&job, &assessment->child, error) ||
            !pick_settle(request, &assessment->host, &assessment->child, &assessment->grant, &assessment->record,
                         error))
            return false;
        if (!grant->selected)
            input.root_fd = input.process_fd = job.keep[0] = job.keep[1] = -1;
    }
    return child_start(&job, &assessment->child, error);
}

bool assess_begin(const struct request *request, const struct host *host, struct assessment *assessment,
                  struct error *error)
{
    if (!request->container->pid || request->pick.count)
        return grant_and_ask(request, host, assessment, error);
    cache_postpone_checks();
    const bool begun = grant_and_ask(request, host, assessment, error);
    if (cache_catch_up())
        return begun;
    child_end(&assessment->child);
    return grant_and_ask(request, host, assessment, error);
}

bool assess_receive_verdict(const struct request *request, struct assessment *assessment, struct error *error)
{
    if (!receive_judgement(assessment, request->settings->image_timeout_ms, &assessment->judgement, error))
        return fail_within(error, "cannot read the image");
    return true;
}

bool assess_judge(const struct request *request, struct assessment *assessment, struct error *error)
{
    if (assessment->child.pid && !assess_receive_verdict(request, assessment, error))
        return false;
    if (assessment->judgement.second_answer >= SECOND_ANSWER_DECIDES)
        assess_receive_inspection(request, assessment, &(struct error){0});
    return true;
}

void assess_finish(const struct request *request, struct assessment *assessment)
{
    if (assessment->judgement.second_answer != SECOND_ANSWER_NONE)
        assess_receive_inspection(request, assessment, &(struct error){0});
    child_end(&assessment->child);
}
