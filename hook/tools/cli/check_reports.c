#include "tools/cli/check_reports.h"

#include <string.h>

#include "tools/cli/check_reasons.h"
#include "tools/cli/layout.h"

enum {
    MOST_NAME = 512
};

#define JUNIT_START "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"gpu-hook check\""
#define JUNIT_END "</testsuites>\n"
#define MARKDOWN_START "| Image |"
#define MARKDOWN_MARGIN "    "
#define UNFINISHED "gpu-hook check did not finish; its own output says why"
#define ONE_ERROR " tests=\"1\" failures=\"0\" errors=\"1\" skipped=\"0\">\n"

const char unfinished_junit[] = JUNIT_START ONE_ERROR
    "  <testsuite name=\"gpu-hook check\"" ONE_ERROR "    <testcase classname=\"gpu-hook check\" name=\"every host\">\n"
    "      <error message=\"" UNFINISHED "\"/>\n"
    "    </testcase>\n"
    "  </testsuite>\n" JUNIT_END;

const char unfinished_markdown[] = MARKDOWN_START " `every host` |\n"
                                                  "|---|---|\n"
                                                  "| `every image` | **error** |\n"
                                                  "\n" MARKDOWN_MARGIN UNFINISHED "\n";

/* The text is printable, so of the characters that XML forbids it can have only U+FFFE and U+FFFF. */
static void write_xml(const char *text, FILE *stream)
{
    for (; *text; text++) {
        if (starts_with(text, "\xef\xbf\xbe") || starts_with(text, "\xef\xbf\xbf")) {
            text += 2;
            fprintf(stream, "\\xef\\xbf\\x%02x", (unsigned char)*text);
        } else if (strchr("&<>\"'", *text)) {
            fprintf(stream, "&#%d;", *text);
        } else {
            fputc(*text, stream);
        }
    }
}

static void write_attribute(const char *name, const char *value, FILE *stream)
{
    fprintf(stream, " %s=\"", name);
    write_xml(value, stream);
    fputc('"', stream);
}

enum result {
    PASSED,
    SKIPPED,
    FAILED,
    ERRED,
    RESULTS
};

static enum result result_of(const struct table *table, const struct dry_run *run)
{
    const enum standing standing = dry_run_standing(run);
    if (standing == STANDING_RUNS)
        return PASSED;
    if (standing == STANDING_UNREADABLE)
        return ERRED;
    if (standing == STANDING_UNDECIDED && !table->strict)
        return SKIPPED;
    return FAILED;
}

static void write_counts(const struct table *table, size_t first_row, size_t rows, FILE *stream)
{
    size_t counts[RESULTS] = {0};
    for (size_t row = first_row; row < first_row + rows; row++)
        EACH (column, table->columns)
            counts[result_of(table, table_cell(table, row, column))]++;
    fprintf(stream, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\">\n", rows * table->columns.count,
            counts[FAILED], counts[ERRED], counts[SKIPPED]);
}

static void write_case(const struct table *table, const struct dry_run *run, const struct column *column, FILE *stream)
{
    static const char *const elements[] = {
        [PASSED] = "system-out", [SKIPPED] = "skipped", [FAILED] = "failure", [ERRED] = "error"};
    const enum result result = result_of(table, run);
    const struct strings reasons = reasons_of_run(run);
    fputs("    <testcase", stream);
    write_attribute("classname", printable(run->target, MOST_NAME), stream);
    write_attribute("name", column->title, stream);
    fprintf(stream, ">\n      <%s", elements[result]);
    if (result != PASSED)
        write_attribute("message",
                        reasons.count ? format("%s: %s", dry_run_cell(run), reasons.items[0]) : dry_run_cell(run),
                        stream);
    fputc('>', stream);
    write_xml(
        format("%s on %s\n%s", dry_run_cell(run), printable(join(column->kinds, "; "), MOST_NAME), join(reasons, "\n")),
        stream);
    fprintf(stream, "</%s>\n    </testcase>\n", elements[result]);
}

void table_write_junit(const struct table *table, FILE *stream)
{
    fputs(JUNIT_START, stream);
    write_counts(table, 0, table->rows, stream);
    for (size_t row = 0; row < table->rows; row++) {
        fputs("  <testsuite", stream);
        write_attribute("name", table_target(table, row), stream);
        write_counts(table, row, 1, stream);
        EACH (column, table->columns)
            write_case(table, table_cell(table, row, column), column, stream);
        fputs("  </testsuite>\n", stream);
    }
    fputs(JUNIT_END, stream);
}

/* Writes a code span, because GitHub and GitLab make links and mentions even of escaped text. Only a backtick could end
 * the span, and only a bar its cell, so those two are written as \xNN. */
static void write_span(const char *text, const char *after_it, FILE *stream)
{
    fputs(" `", stream);
    for (const char *at = *text ? text : " "; *at; at++)
        fprintf(stream, strchr("`|", *at) ? "\\x%02x" : "%c", *at);
    fprintf(stream, "`%s", after_it);
}

void table_write_markdown(const struct table *table, FILE *stream)
{
    for (size_t row = 0; row < table->rows; row++) {
        fputc('-', stream);
        write_span(format("%s %s", table_target(table, row), table_verdict(table, row)), "\n", stream);
    }
    fputs("\n" MARKDOWN_START, stream);
    EACH (column, table->columns)
        write_span(column->heading, " |", stream);
    fputs("\n|---|", stream);
    EACH (column, table->columns)
        fputs("---|", stream);
    for (size_t row = 0; row < table->rows; row++) {
        fputs("\n|", stream);
        write_span(table_target(table, row), " |", stream);
        EACH (column, table->columns) {
            const struct dry_run *run = table_cell(table, row, column);
            fprintf(stream, result_of(table, run) >= FAILED ? " **%s** |" : " %s |", dry_run_cell(run));
        }
    }
    fputc('\n', stream);
    /* An indented code block, which nothing in a line can end. */
    layout_wrapped(reasons_of_table(table), MARKDOWN_MARGIN, stream);
    const char *summary = table_summary(table);
    if (summary)
        fprintf(stream, "\n%s\n", summary);
}

static const char *past_lines(const char *text, const char *prefix)
{
    while (starts_with(text, prefix))
        text = after(strchr(text, '\n'), "\n");
    return text;
}

/* The verdicts, the table, blocks of reasons, and perhaps the summary, which always speaks of --strict. */
static bool is_markdown_report(const char *text)
{
    if (starts_with(text, "- `"))
        text = after(past_lines(text, "- `"), "\n");
    if (!starts_with(text, MARKDOWN_START " `"))
        return false;
    text = past_lines(past_lines(past_lines(text, MARKDOWN_START), "|---|"), "| `");
    while (starts_with(text, "\n" MARKDOWN_MARGIN))
        text = past_lines(text + 1, MARKDOWN_MARGIN);
    const char *summary = after(text, "\n");
    return equal(text, "") || (summary && strstr(summary, "--strict") && equal(strchr(summary, '\n'), "\n"));
}

bool is_report(const char *text)
{
    return (starts_with(text, JUNIT_START) && equal(strstr(text, JUNIT_END), JUNIT_END)) || is_markdown_report(text);
}
