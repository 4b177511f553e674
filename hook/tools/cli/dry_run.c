#include "tools/cli/dry_run.h"

#include <search.h>

#include "base/file.h"
#include "confined/judge_fleet.h"
#include "root/grant/grant.h"
#include "root/request/read.h"
#include "tools/cli/progress.h"

#define MOST_DESCRIPTION_BYTES (16 * MIB)

struct run_list {
    struct dry_run **items;
    size_t count;
};

/* One reading of a target, and the runs that it decides. */
struct reading {
    struct target *target;
    const char *name;
    struct run_list runs;
    LIST(struct assessment *) asked; /* those that the child answers, in its order */
    bool describe;
    struct bytes description;
};

static int by_host(const void *a, const void *b)
{
    const uintptr_t left = (uintptr_t)((const struct dry_run *)a)->host->host;
    const uintptr_t right = (uintptr_t)((const struct dry_run *)b)->host->host;
    return (left > right) - (left < right);
}

static void keep_run(__attribute__((unused)) void *run)
{
}

static bool grant_each(struct reading *reading, const struct request *request, struct fleet_input *input,
                       struct error *error)
{
    void *seen = NULL;
    EACH (run, reading->runs) {
        const struct dry_run *first = *(struct dry_run **)allocated(tsearch(*run, &seen, by_host));
        struct assessment *assessment = (*run)->assessment = first->assessment;
        if (first != *run)
            continue;
        assessment->host = first->host->host ? *first->host->host : host_for_request(request, false);
        assessment->grant = grant_make(request, &assessment->host);
        if (!assessment->grant.selected && !assessment->grant.denials.count)
            continue;
        PUSH(reading->asked, assessment);
        PUSH(input->hosts, {request, &assessment->host, &assessment->grant});
    }
    tdestroy(seen, keep_run);
    return file_reads_were_sound(error) || fail_within(error, "cannot probe the host");
}

/* Once the child has failed in inspection, every outcome that is still to come is unknown for the same reason. */
static bool receive_each(struct reading *reading, const struct request *request, struct child *child,
                         struct error *error)
{
    EACH (assessment, reading->asked) {
        (*assessment)->child = *child;
        const bool received = assess_receive_verdict(request, *assessment, error);
        *child = (*assessment)->child;
        if (!received)
            return false;
    }
    struct error failure = {0};
    bool finished = true;
    EACH (assessment, reading->asked) {
        struct judgement *judgement = &(*assessment)->judgement;
        if (judgement->second_answer == SECOND_ANSWER_NONE)
            continue;
        if (finished) {
            (*assessment)->child = *child;
            finished = assess_receive_inspection(request, *assessment, &failure);
            *child = (*assessment)->child;
        } else {
            assess_note_unfinished(judgement, &failure);
        }
    }
    if (!reading->describe)
        return true;
    if (!finished)
        return fail(error, "what it carries is unknown (%s)", failure.message);
    return child_receive(child, TARGET_TIMEOUT_MS, MOST_DESCRIPTION_BYTES, &reading->description, error);
}

static bool judge_once(struct reading *reading, const struct settings *given, const struct processor *processor,
                       struct error *error)
{
    struct target *target = reading->target;
    struct settings *settings = allocate(1, sizeof *settings);
    struct request *request = allocate(1, sizeof *request);
    *settings = *given;
    settings->inspect_timeout_ms = TARGET_TIMEOUT_MS;
    *request = request_read(&target->container, settings);
    struct fleet_input input = {request, .fd = -1, .processor = processor, reading->describe};
    if (!grant_each(reading, request, &input, error))
        return false;
    bool needs_files = reading->describe || target->lone_file;
    EACH (host, input.hosts)
        needs_files = needs_files || host->grant->selected;
    if (needs_files && (input.fd = target_reach(target, error)) < 0)
        return false;
    if (!needs_files && !input.hosts.count)
        return true;
    input.lone_file = target->lone_file;
    EACH (host, input.hosts)
        host->conditions.root_read_only = target->root_read_only;

    struct child child = {0};
    const struct progress progress = needs_files && !target->lone_file
                                         ? progress_begin(reading->name, &target->container.scan)
                                         : (struct progress){0};
    const bool judged = child_start(&(struct child_job){judge_fleet, &input, .keep = {input.fd}}, &child, error) &&
                        receive_each(reading, request, &child, error);
    child_end(&child);
    progress_end(&progress);
    return judged;
}

/* If the child needed a part of a layer that the cache lacked, its answers are void. That layer is then read again, and
 * another child judges. */
static bool read_and_judge(struct reading *reading, const struct settings *settings, const struct processor *processor,
                           struct error *error)
{
    for (;;) {
        const bool judged = judge_once(reading, settings, processor, error);
        if (!target_lacked_content(reading->target))
            return judged;
        reading->asked.count = 0;
        EACH (run, reading->runs)
            *(*run)->assessment = (struct assessment){0};
        if (!target_read_again(reading->target, error))
            return false;
    }
}

static void refuse_processor(const struct target *target, struct dry_run *run)
{
    const char *ours = target->processor->oci_name, *theirs = run->host->processor->oci_name;
    if (target->platforms == PLATFORMS_PIPED)
        run->error = format("it was read for linux/%s, and a pipe cannot be read again for linux/%s; save it to a file",
                            ours, theirs);
    else
        findings_add(&run->assessment->judgement.findings,
                     (struct finding){
                         .id = "wrong-processor",
                         .severity = SEVERITY_REFUSAL,
                         .summary = format("the image is for linux/%s, but the host is linux/%s", ours, theirs),
                         .need = format("linux/%s", ours),
                         .have = format("linux/%s", theirs),
                         .fix = format("build the image for linux/%s too, or keep it off this host", theirs),
                     });
}

static struct processor_choice processor_choice_of(struct run_list runs)
{
    struct processor_choice choice = {runs.items[0]->host->processor, runs.items[0]->host->processor != NULL};
    EACH (run, runs)
        choice.no_other = choice.no_other && (*run)->host->processor == choice.preferred;
    return choice;
}

static struct dry_runs add_row(const char *name, const struct fleet *fleet, struct dry_runs *runs)
{
    EACH (host, fleet->hosts)
        PUSH(*runs, {name, host, .assessment = allocate(1, sizeof(struct assessment))});
    return (struct dry_runs){runs->items + runs->count - fleet->hosts.count, fleet->hosts.count};
}

/* Decides each waiting run that this reading can, and returns the others. It takes the first in any case. */
static struct run_list read_for(const struct target_options *options, const struct settings *settings,
                                struct run_list waiting)
{
    const struct dry_run *first = waiting.items[0];
    const struct processor_choice choice = processor_choice_of(waiting);
    const struct processor *preferred = choice.preferred ? choice.preferred : image_processor;
    struct reading reading = {allocate(1, sizeof *reading.target), first->target};
    struct run_list rest = {0};
    struct error error;
    const struct target *target = reading.target;
    const bool opened = target_open(options, first->target, choice, reading.target, &error);
    EACH (run, waiting) {
        const struct processor *wanted = (*run)->host->processor;
        const bool wrong_processor = opened && target->processor && wanted && wanted != target->processor;
        const bool wants_another = (wanted ? wanted : image_processor) != preferred;
        if (target->platforms == PLATFORMS_MORE && wants_another && (wrong_processor || !opened || !wanted))
            PUSH(rest, *run);
        else if (wrong_processor)
            refuse_processor(target, *run);
        else if (!opened || !(*run)->host->unknown)
            PUSH(reading.runs, *run);
    }
    const bool judged = opened && (read_and_judge(&reading, settings, target->processor, &error) ||
                                   fail_within(&error, "%s", first->target));
    if (!judged)
        EACH (run, reading.runs)
            **run =
                (struct dry_run){(*run)->target, (*run)->host, error.message, allocate(1, sizeof(struct assessment))};
    target_close(reading.target);
    return rest;
}

void dry_run_target(const struct target_options *options, const char *name, const struct settings *settings,
                    const struct fleet *fleet, struct dry_runs *runs)
{
    const struct dry_runs row = add_row(name, fleet, runs);
    struct run_list waiting = {0};
    EACH (run, row)
        PUSH(waiting, run);
    while (waiting.count)
        waiting = read_for(options, settings, waiting);
}

json_t *dry_run_described(struct target *target, const char *name, const struct settings *settings,
                          const struct fleet *fleet, struct dry_runs *runs, struct error *error)
{
    const struct dry_runs row = add_row(name, fleet, runs);
    struct reading reading = {target, name, .describe = true};
    EACH (run, row)
        PUSH(reading.runs, run);
    return read_and_judge(&reading, settings, target->processor, error)
               ? json_parse_object(reading.description, "its answer", 0, error)
               : NULL;
}

const char *dry_run_verdict(const struct dry_run *run)
{
    if (run->error)
        return "error";
    if (findings_refuse(run->assessment->judgement.findings))
        return "refused";
    if (run->host->unknown)
        return "unknown";
    return run->assessment->grant.selected ? "served" : "untouched";
}

enum standing dry_run_standing(const struct dry_run *run)
{
    const enum outcome outcome = run->assessment->judgement.outcome;
    if (run->error)
        return STANDING_UNREADABLE;
    if (equal(dry_run_verdict(run), "refused") || outcome == OUTCOME_CANNOT_RUN)
        return STANDING_FAILS;
    const bool runs = equal(dry_run_verdict(run), "served") && (outcome == OUTCOME_RUNS || outcome == OUTCOME_PTX);
    return runs ? STANDING_RUNS : STANDING_UNDECIDED;
}

const char *dry_run_cell(const struct dry_run *run)
{
    const enum outcome outcome = run->assessment->judgement.outcome;
    if (!equal(dry_run_verdict(run), "served"))
        return dry_run_verdict(run);
    const bool unexplained = run->assessment->judgement.findings.count && outcome <= OUTCOME_RUNS;
    return unexplained ? format("%s, with warnings", outcome_name(outcome)) : outcome_name(outcome);
}

const char *dry_run_why_undecided(const struct dry_run *run)
{
    const struct judgement *judgement = &run->assessment->judgement;
    if (dry_run_standing(run) != STANDING_UNDECIDED || judgement->outcome != OUTCOME_UNKNOWN)
        return NULL;
    if (run->host->unknown)
        return run->host->unknown;
    if (!run->assessment->grant.selected || !run->assessment->grant.devices.count)
        return "the container gets no GPU";
    if (starts_with(judgement->code, "unknown ("))
        return format("inspection failed %s", after(judgement->code, "unknown "));
    if (!judgement->code && !judgement->coverage)
        return "inspection is off, by GPU_HOOK_INSPECT or the setting `inspect`";
    return judgement->code ? "it is not known whether the image's GPU code runs" : "no GPU code was found in the image";
}
