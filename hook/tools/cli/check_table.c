#include "tools/cli/check_table.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/fleet/host_names.h"

enum {
    MOST_TITLE = 90,
    MOST_TARGET = 2048
};

/* Hosts with the same key share a column. Only a finding's id goes into the key, since its text may name a GPU's
 * address. */
static char *column_key(const struct table *table, size_t host, const char *title)
{
    char *key = NULL;
    size_t size;
    FILE *stream = allocated(open_memstream(&key, &size));
    fprintf(stream, "%s\n%s", title, or_else(table->fleet->hosts.items[host].unknown, ""));
    for (size_t row = 0; row < table->rows; row++) {
        const struct dry_run *run = table_cell(table, row, &(struct column){host});
        fprintf(stream, "\n%s", dry_run_cell(run));
        EACH (finding, run->assessment->judgement.findings)
            fprintf(stream, " %s", finding->id);
    }
    fclose(stream);
    return allocated(key);
}

static void gather_columns(struct table *table)
{
    json_auto_t *places = json_object();
    for (size_t i = 0; i < table->fleet->hosts.count; i++) {
        const struct fleet_host *host = &table->fleet->hosts.items[i];
        const char *title = printable(fleet_host_title(host), MOST_TITLE);
        char *key = column_key(table, i, title);
        const json_t *known = json_object_get(places, key);
        const size_t place = known ? (size_t)json_integer_value(known) : table->columns.count;
        if (place >= table->columns.count) {
            json_object_set_new_nocheck(places, key, json_integer((json_int_t)place));
            PUSH(table->columns, {i, .title = title});
        }
        PUSH(table->columns.items[place].names, host->name);
        strings_add_once(&table->columns.items[place].kinds, fleet_host_kind(host));
        free(key);
    }
}

static int by_title(const void *a, const void *b, void *table)
{
    const struct column *one = a, *other = b;
    const int order = strverscmp(one->title, other->title);
    return order ? order : strcmp(column_key(table, one->host, ""), column_key(table, other->host, ""));
}

static void sort_columns(struct table *table)
{
    qsort_r(table->columns.items, table->columns.count, sizeof *table->columns.items, by_title, table);
}

/* Columns with one title are told apart by their hosts' details or, where those are the same too, by a number. */
static void tell_apart(struct table *table, bool by_number)
{
    sort_columns(table);
    struct column *columns = table->columns.items;
    for (size_t first = 0, next = 0; first < table->columns.count; first = next) {
        while (next < table->columns.count && equal(columns[next].title, columns[first].title))
            next++;
        for (size_t i = first; next - first > 1 && i < next; i++)
            columns[i].title = by_number ? format("%s #%zu", columns[i].title, i - first + 1)
                                         : printable(columns[i].kinds.items[0], MOST_TITLE);
    }
}

struct table table_make(struct dry_runs runs, const struct fleet *fleet, bool strict)
{
    struct table table = {runs, fleet, runs.count / fleet->hosts.count, .strict = strict};
    gather_columns(&table);
    EACH (column, table.columns) {
        strings_sort(column->names);
        strings_sort(column->kinds);
    }
    tell_apart(&table, false);
    tell_apart(&table, true);
    EACH (column, table.columns)
        column->heading =
            column->names.count > 1 ? format("%s (x%zu)", column->title, column->names.count) : column->title;
    return table;
}

const struct dry_run *table_cell(const struct table *table, size_t row, const struct column *column)
{
    return &table->runs.items[row * table->fleet->hosts.count + column->host];
}

const char *table_target(const struct table *table, size_t row)
{
    return printable(table_cell(table, row, table->columns.items)->target, MOST_TARGET);
}

static const char *verdict_words(const struct dry_run *run)
{
    const char *verdict = dry_run_verdict(run);
    if (run->error)
        return "could not be read";
    if (equal(verdict, "refused"))
        return "is refused";
    if (equal(verdict, "untouched"))
        return "gets no GPU";
    const enum outcome outcome = run->assessment->judgement.outcome;
    return outcome == OUTCOME_UNKNOWN ? "is not known to run" : outcome_name(outcome);
}

/* Where the words differ among hosts of one standing, these cover them all. */
static const char *const standing_words[] = {[STANDING_RUNS] = "runs",
                                             [STANDING_UNDECIDED] = "is not known to run",
                                             [STANDING_FAILS] = "cannot run",
                                             [STANDING_UNREADABLE] = "could not be read"};

/* NULL when no host has that standing. */
static const char *verdict_for(const struct table *table, size_t row, enum standing standing)
{
    const size_t all = table->fleet->hosts.count;
    const char *words = NULL;
    size_t hosts = 0;
    EACH (column, table->columns) {
        const struct dry_run *run = table_cell(table, row, column);
        if (dry_run_standing(run) != standing)
            continue;
        words = !words || equal(words, verdict_words(run)) ? verdict_words(run) : standing_words[standing];
        hosts += column->names.count;
    }
    if (!words || (hosts == all && standing == STANDING_UNREADABLE))
        return words;
    if (all == 1)
        return format("%s on %s", words, table->columns.items->title);
    if (hosts < all)
        return format("%s on %zu of %zu hosts", words, hosts, all);
    return format("%s on %s of the %zu hosts", words, strstr(words, "not ") ? "any" : "each", all);
}

const char *table_verdict(const struct table *table, size_t row)
{
    struct strings parts = {0};
    for (enum standing standing = STANDING_UNREADABLE; standing > STANDING_RUNS; standing--)
        if (verdict_for(table, row, standing))
            PUSH(parts, verdict_for(table, row, standing));
    return parts.count ? join(parts, ", and ") : verdict_for(table, row, STANDING_RUNS);
}

const char *table_summary(const struct table *table)
{
    size_t undecided = 0, unjudged = 0;
    EACH (run, table->runs) {
        undecided += dry_run_standing(run) == STANDING_UNDECIDED;
        unjudged += dry_run_standing(run) == STANDING_UNDECIDED &&
                    run->assessment->judgement.outcome == OUTCOME_UNKNOWN && !run->assessment->judgement.code;
    }
    if (!undecided)
        return NULL;
    const char *effect = table->strict ? "which fails under --strict" : "which only --strict makes a failure";
    if (unjudged == table->runs.count)
        return format("No GPU code was judged, so this does not say that anything runs. %s",
                      table->strict ? "That fails under --strict." : "Only --strict makes that a failure.");
    return table->runs.count == 1 ? format("It is not known to run, %s.", effect)
                                  : format("In %zu of %zu cases it is not known whether the image runs, %s.", undecided,
                                           table->runs.count, effect);
}
