#include "tools/cli/check_view.h"

#include <stdlib.h>
#include <string.h>

#include "model/capability.h"
#include "model/driver_table.h"
#include "root/start/report.h"
#include "tools/cli/check_reasons.h"
#include "tools/cli/coverage_view.h"
#include "tools/cli/layout.h"

enum {
    MOST_LABEL = 60,
    MOST_LINE = 1024
};

static const char *const step_names[] = {
    [GRAFT_TMPFS] = "tmpfs", [GRAFT_BIND] = "bind", [GRAFT_NODE] = "node",
    [GRAFT_FILE] = "write",  [GRAFT_LINK] = "link", [GRAFT_UNLINK] = "unlink",
};

static const char *step_source(const struct graft_step *step)
{
    return step->kind == GRAFT_UNLINK ? NULL : step->source;
}

static json_t *to_json(const struct dry_run *run)
{
    const struct grant *grant = &run->assessment->grant;
    const struct judgement *judgement = &run->assessment->judgement;
    const struct devices parents = devices_nvidia_gpus(grant->devices);
    json_t *gpus = json_array(), *steps = json_array();
    EACH (gpu, parents)
        json_array_append_new(gpus, json_pack("{s:i, s:s*, s:s, s:i}", "index", (int)gpu->index, "uuid", gpu->uuid,
                                              "name", gpu->name, "sm", (int)gpu->sm));
    struct strings migs = {0}, other_gpus = {0};
    EACH (device, grant->devices) {
        if (device->is_mig)
            PUSH(migs, device->uuid);
        if (device->vendor != VENDOR_NVIDIA)
            PUSH(other_gpus, device->address);
    }
    EACH (step, judgement->plan)
        json_array_append_new(steps,
                              json_pack("{s:s, s:o, s:o}", "action", step_names[step->kind], "path",
                                        json_from_text(step->path), "source", json_from_text(step_source(step))));
    return json_pack("{s:s, s:s, s:b, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o?}", "verdict", dry_run_verdict(run),
                     "outcome", outcome_json_name(judgement->outcome), "runs_in_part",
                     judgement->outcome == OUTCOME_PARTLY, "findings", findings_to_json(judgement->findings), "gpus",
                     gpus, "migs", json_from_strings(migs), "cards", json_from_strings(other_gpus), "capabilities",
                     json_from_strings(capability_names(grant->capabilities)), "toolkit",
                     json_from_text(judgement->toolkit), "compat", json_from_text(judgement->compat), "plan", steps,
                     "coverage", coverage_of(judgement));
}

/* So that "cannot load libnvcuvid.so.1" can be traced to the capability that would have given it. */
static void describe_left_out(const struct host *host, unsigned granted, struct strings *lines)
{
    for (unsigned capability = 1; capability < CAN_DRIVER; capability *= 2) {
        struct strings names = {0};
        EACH (file, host->driver.files)
            if (file->kind == FILE_LIBRARY && (file->capabilities & capability) && !(file->capabilities & granted))
                PUSH(names, library_stem(file->name));
        if (names.count)
            PUSH(*lines, format("left out, without %s: %s", join(capability_names(capability), ""),
                                printable(join(names, " "), MOST_LINE)));
    }
}

static void describe_served(const struct assessment *assessment, struct strings *lines)
{
    const struct grant *grant = &assessment->grant;
    const struct judgement *judgement = &assessment->judgement;
    PUSH(*lines, format("would start with the capabilities: %s", join(capability_names(grant->capabilities), ", ")));
    const struct devices gpus = devices_nvidia_gpus(grant->devices);
    EACH (gpu, gpus)
        PUSH(*lines, format("  %s", printable(device_label(gpu), MOST_LINE)));
    EACH (device, grant->devices) {
        if (device->is_mig)
            PUSH(*lines,
                 format("  MIG %u:%u, %s", device->index, device->mig.index, printable(device->uuid, MOST_LINE)));
        if (device->vendor != VENDOR_NVIDIA)
            PUSH(*lines, format("  %s", printable(device_label(device), MOST_LINE)));
    }
    if (judgement->compat)
        PUSH(*lines,
             format("CUDA %s, from the host's forward-compatibility package", printable(judgement->compat, MOST_LINE)));
    if (judgement->code)
        PUSH(*lines, format("%s code: %s", grant->nvidia ? "CUDA" : "GPU", printable(judgement->code, MOST_LINE)));
    coverage_describe(coverage_of(judgement), lines);
}

static void print_plan(const struct assessment *assessment)
{
    struct strings lines = {0};
    if (assessment->grant.nvidia)
        describe_left_out(&assessment->host, assessment->grant.capabilities, &lines);
    layout_wrapped(join(lines, "\n"), "", stdout);
    if (assessment->judgement.plan.count)
        puts("plan:");
    EACH (step, assessment->judgement.plan)
        printf("  %-7s%s%s\n", step_names[step->kind], printable(step->path, MOST_LINE),
               step_source(step) ? format(" <- %s", printable(step->source, MOST_LINE)) : "");
}

static void print_verdicts(const struct table *table)
{
    for (size_t row = 0; row < table->rows; row++)
        layout_wrapped(format("%s %s", table_target(table, row), table_verdict(table, row)), "", stdout);
}

void check_print_run(const struct table *table, bool with_plan)
{
    const struct dry_run *run = table->runs.items;
    const struct findings findings = run->assessment->judgement.findings;
    const bool served = equal(dry_run_verdict(run), "served");
    const char *undecided = dry_run_why_undecided(run), *summary = table_summary(table);
    if (run->error)
        return;
    print_verdicts(table);
    layout_wrapped(findings_text(findings_to_json(findings), stdout), "", stdout);
    struct strings lines = {0};
    if (served)
        describe_served(run->assessment, &lines);
    if (undecided && (served || run->host->unknown))
        PUSH(lines, format("not judged: %s", printable(undecided, MOST_LINE)));
    else if (!served && !findings.count)
        PUSH(lines,
             "untouched: the container asks for no GPU (to ask for one, add `--env NVIDIA_VISIBLE_DEVICES=all`)");
    if (summary && (table->strict || run->assessment->grant.selected))
        PUSH(lines, summary);
    layout_wrapped(join(lines, "\n"), "", stdout);
    if (served && with_plan)
        print_plan(run->assessment);
}

void check_print_table(const struct table *table)
{
    struct strings cells = {0};
    PUSH(cells, "");
    EACH (column, table->columns)
        PUSH(cells, column->heading);
    for (size_t row = 0; row < table->rows; row++) {
        PUSH(cells, printable(table_cell(table, row, table->columns.items)->target, MOST_LABEL));
        EACH (column, table->columns)
            PUSH(cells, dry_run_cell(table_cell(table, row, column)));
    }
    print_verdicts(table);
    putchar('\n');
    layout_grids(cells, table->columns.count + 1, stdout);
    layout_wrapped(reasons_of_table(table), "", stdout);
    if (table_summary(table))
        layout_wrapped(format("\n%s", table_summary(table)), "", stdout);
}

static json_t *add_members(const struct dry_run *run, json_t *cell)
{
    json_auto_t *members = to_json(run);
    const char *undecided = dry_run_why_undecided(run);
    json_object_update(cell, members);
    if (run->error)
        json_object_set_new(cell, "error", json_from_text(run->error));
    if (undecided)
        json_object_set_new(cell, "not_judged", json_from_text(undecided));
    return cell;
}

void check_print_json(const struct dry_run *run)
{
    print_json(add_members(run, json_object()));
}

/* One cell at a time, since thousands of plans would fill the memory. Each is printed as an array of one, less the
 * brackets, so that it has an item's indentation. */
void check_print_json_array(struct dry_runs runs)
{
    EACH (run, runs) {
        json_t *cell =
            json_pack("{s:o, s:o}", "target", json_from_text(run->target), "host", json_from_text(run->host->name));
        json_auto_t *array = json_pack("[o]", add_members(run, cell));
        char *text = json_format(array, JSON_INDENT(2));
        printf("%c%.*s", run == runs.items ? '[' : ',', (int)(strlen(text) - strlen("[\n]")), text + 1);
        free(text);
    }
    puts("\n]");
}
