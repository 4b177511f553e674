/* `check`: a dry run of a start, for any number of targets and hosts. */
#include <limits.h>

#include "base/file.h"
#include "tools/cli/check_hosts.h"
#include "tools/cli/check_reports.h"
#include "tools/cli/check_view.h"
#include "tools/cli/coverage_view.h"
#include "tools/cli/output.h"

static const struct report_format {
    const char *option;
    void (*write)(const struct table *table, FILE *stream);
    const char *unfinished;
} formats[] = {{.option = "junit", .write = table_write_junit, .unfinished = unfinished_junit},
               {.option = "markdown", .write = table_write_markdown, .unfinished = unfinished_markdown}};

static const struct output_kind report_kind = {.name = "a report of `check`", .recognises = is_report};

struct report {
    const struct report_format *format;
    const char *path;
};

struct reports {
    struct report *items;
    size_t count;
};

static struct reports reports_asked(const struct invocation *invocation)
{
    struct reports reports = {0};
    EACH_IN_ARRAY (kind, formats) {
        const struct strings paths = option_values(invocation, kind->option);
        EACH (path, paths)
            PUSH(reports, {.format = kind, .path = *path});
    }
    return reports;
}

/* Marks the old report files as unfinished, so that however this run ends, an earlier run's report cannot pass for its
 * own. A failure here is ignored, since writing the real report will report it. */
static void withdraw_reports(const struct invocation *invocation)
{
    const struct reports reports = reports_asked(invocation);
    EACH (report, reports)
        if (is_regular_file(report->path) && !output_is_stream(report->path))
            output_overwrite(report->path, report->format->unfinished, &report_kind, &(struct error){0});
}

static size_t count_dashes(struct strings words)
{
    size_t count = 0;
    EACH (word, words)
        count += equal(*word, "-");
    return count;
}

static size_t reports_on_output(const struct invocation *invocation)
{
    size_t count = 0;
    EACH_IN_ARRAY (kind, formats)
        count += count_dashes(option_values(invocation, kind->option));
    return count;
}

static enum status check_streams(const struct invocation *invocation)
{
    if (count_dashes(invocation->operands) + count_dashes(option_values(invocation, "host")) > 1)
        return command_misused(invocation->command, "only one target or --host can come from standard input");
    if (reports_on_output(invocation) + (option_value(invocation, "json") != NULL) > 1)
        return command_misused(invocation->command,
                               "only one of --json, --junit and --markdown can go to standard output");
    const struct reports reports = reports_asked(invocation);
    EACH (report, reports) {
        struct error error;
        if (!output_allowed(report->path, &report_kind, &error))
            return command_misused(invocation->command, format("--%s: %s", report->format->option, error.message));
        for (const struct report *earlier = reports.items; earlier < report; earlier++)
            if (outputs_collide(earlier->path, report->path))
                return command_misused(invocation->command, "each report needs a file of its own");
    }
    return STATUS_OK;
}

static void print_result(const struct invocation *invocation, const struct table *table)
{
    /* A folder of hosts, or a cluster, gives a table even when it has one, so that a script need not count them. */
    const bool several = table->runs.count != 1 || table->fleet->open_ended;
    if (option_value(invocation, "json") && several)
        check_print_json_array(table->runs);
    else if (option_value(invocation, "json"))
        check_print_json(table->runs.items);
    else if (several)
        check_print_table(table);
    else
        check_print_run(table, option_value(invocation, "plan"));
}

static bool write_report(const struct report *report, const struct table *table, struct error *error)
{
    struct bytes text;
    FILE *stream = allocated(open_memstream(&text.data, &text.size));
    report->format->write(table, stream);
    if (fclose(stream) != 0)
        return fail_errno(error, "cannot write %s", report->path);
    return output_overwrite(report->path, text.data, &report_kind, error);
}

/* An unreadable target outranks a failure, because the check itself is then incomplete. */
static enum status status_of(const struct table *table)
{
    enum standing worst = STANDING_RUNS;
    EACH (run, table->runs)
        if (dry_run_standing(run) > worst)
            worst = dry_run_standing(run);
    if (worst == STANDING_UNREADABLE)
        return STATUS_FAILED;
    return worst == STANDING_FAILS || (worst == STANDING_UNDECIDED && table->strict) ? STATUS_REFUSED : STATUS_OK;
}

static void report_error(struct dry_runs runs, size_t first)
{
    for (size_t i = first; i < runs.count; i++)
        if (runs.items[i].error) {
            command_failed(&(struct error){runs.items[i].error});
            return;
        }
}

/* Whether the check ran against this machine and found no GPU, as on a CI runner where --host was forgotten. */
static bool lacks_hosts(struct dry_runs runs)
{
    EACH (run, runs)
        EACH (finding, run->assessment->judgement.findings)
            if (!run->host->host && equal(finding->id, "no-gpu"))
                return true;
    return false;
}

/* A waiver that is misspelt, or no longer needed, would otherwise go unnoticed. */
static void warn_of_unused_waivers(struct strings patterns, struct dry_runs runs)
{
    struct strings used = {0};
    for (size_t i = 0; patterns.count && i < runs.count; i++) {
        json_auto_t *coverage = coverage_of(&runs.items[i].assessment->judgement);
        size_t at;
        json_t *waiver;
        json_array_foreach (json_at(coverage, "waived"), at, waiver)
            EACH (pattern, patterns)
                if (equal(*pattern, json_string_at(waiver, "pattern")))
                    strings_add_once(&used, *pattern);
    }
    EACH (pattern, patterns)
        if (!strings_contain(used, *pattern))
            fprintf(stderr, "gpu-hook: --ignore %s waived nothing: no GPU code has that path, and no warning that id\n",
                    quoted(*pattern));
}

static enum status run(const struct invocation *invocation)
{
    struct target_options options;
    struct fleet fleet = {0};
    enum status status = target_read_options(invocation, &options);
    if (status == STATUS_OK)
        status = check_streams(invocation);
    if (status == STATUS_OK)
        status = check_choose_hosts(invocation, &fleet);
    if (status != STATUS_OK)
        return status;
    struct error error;
    struct settings settings;
    if (!command_settings(invocation, &settings, &error))
        return command_failed(&error);

    struct dry_runs runs = {0};
    EACH (name, invocation->operands) {
        dry_run_target(&options, *name, &settings, &fleet, &runs);
        report_error(runs, runs.count - fleet.hosts.count);
    }
    const struct table table = table_make(runs, &fleet, option_value(invocation, "strict"));
    if (!reports_on_output(invocation))
        print_result(invocation, &table);
    status = status_of(&table);
    fflush(stdout);
    warn_of_unused_waivers(options.waived, runs);
    if (lacks_hosts(runs) && !option_value(invocation, "json"))
        fputs("gpu-hook: to judge against other hosts than this one, give --host, or --gpu and --driver\n", stderr);
    const struct reports reports = reports_asked(invocation);
    EACH (report, reports)
        if (!write_report(report, &table, &error))
            status = command_failed(&error);
    return status;
}

COMMAND(.name = "check", .operands = "IMAGE|ARCHIVE|ROOTFS|BUNDLE|FILE...", .fewest_operands = 1,
        .most_operands = UINT_MAX,
        .summary = "Says whether an image runs on this host or on others, without starting it",
        .options =
            (const struct option_spec[]){
                {"host", "FILE",
                 "judge against a host from `info --json`, a folder of them, or `kubectl get nodes -o json`; "
                 "repeatable"},
                {"gpu", "NAMES", "judge against a host for each GPU named, such as A100,T4,rtx4090"},
                {"sm", "LIST", "judge against one host with these GPUs, such as 86 or 75,90"},
                {"driver", "VERSION",
                 "the driver version to assume, such as 550 or 550.54.14; also for nodes that do not state theirs"},
                {"brand", "NAME", "the GPU brand to assume, such as tesla or geforce"},
                {"compat", "VERSION", "assume the cuda-compat package for that CUDA, such as 13.1; repeatable"},
                {"gfx", "LIST", "judge against assumed AMD GPUs, such as gfx1100 or gfx90a,gfx942"},
                {"strict", NULL, "exit 1 unless every target is known to run on every host"},
                {"ignore", "PATTERN", "waive a path in the image, or a finding by its id; repeatable"},
                {"plan", NULL, "also list what a start would mount and write; for one image on one host"},
                {"junit", "FILE", "write a JUnit report to FILE, or print it for -"},
                {"markdown", "FILE", "write a Markdown table to FILE, or print it for -"},
                {OPTION_ENV},
                {OPTION_COMMAND},
                {OPTION_ENGINE},
                {OPTION_PLATFORM},
                {OPTION_MAX_SIZE},
                {OPTION_CACHE_DIR},
                {OPTION_NO_CACHE},

                {OPTION_JSON},
                {OPTION_CONFIG},
                {0}},
        .prepare = withdraw_reports, .run = run);
