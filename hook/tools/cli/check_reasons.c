#include "tools/cli/check_reasons.h"

#include <string.h>

#include "tools/cli/coverage_view.h"

enum {
    MOST_LINE = 2048,
    MOST_NAMES = 4
};

struct reason {
    const char *text, *fix; /* the fix may be NULL */
    struct strings titles;  /* of the columns where it holds */
};

struct reasons {
    struct reason *items;
    size_t count;
};

static void add_reason(struct reasons *reasons, const char *text, const char *fix)
{
    PUSH(*reasons, {printable(text, MOST_LINE), fix ? printable(fix, MOST_LINE) : NULL});
}

/* The column already names the GPU, and without its name one sentence holds for many columns. */
static const char *without_gpu_name(const char *text, const struct dry_run *run)
{
    const struct devices devices = run->assessment->grant.devices;
    EACH (device, devices)
        if (device->sm != devices.items->sm || !equal(device->name, devices.items->name))
            return text;
    const char *label = devices.count ? device_label(devices.items) : NULL;
    const char *at = label ? strstr(text, label) : NULL;
    const bool among_others = at && starts_with(at + strlen(label), " and ") && strstr(at, " more GPU");
    return at && !among_others ? format("%.*sthe GPU%s", (int)(at - text), text, at + strlen(label)) : text;
}

static struct reasons reasons_in(const struct dry_run *run)
{
    struct reasons reasons = {0};
    if (run->error)
        add_reason(&reasons, run->error, NULL);
    EACH (finding, run->assessment->judgement.findings)
        add_reason(&reasons, without_gpu_name(finding->summary, run), finding->fix);
    json_auto_t *coverage = coverage_of(&run->assessment->judgement);
    const struct strings waived = coverage_waived(coverage);
    EACH (line, waived)
        PUSH(reasons, {*line});
    const char *undecided = dry_run_why_undecided(run);
    if (!undecided)
        return reasons;
    add_reason(&reasons, format("not judged: %s", undecided), NULL);
    const struct strings unseen = json_to_strings(json_at(coverage, "not_looked_at"));
    EACH (phrase, unseen)
        add_reason(&reasons, format("not looked at: %s", *phrase), NULL);
    return reasons;
}

struct strings reasons_of_run(const struct dry_run *run)
{
    const struct reasons reasons = reasons_in(run);
    struct strings lines = {0};
    EACH (reason, reasons) {
        PUSH(lines, reason->text);
        if (reason->fix)
            PUSH(lines, format("  fix  %s", reason->fix));
    }
    return lines;
}

static bool same_fix(const struct reason *one, const struct reason *other)
{
    return equal(or_else(one->fix, ""), or_else(other->fix, ""));
}

static struct reasons reasons_in_row(const struct table *table, size_t row)
{
    struct reasons merged = {0};
    EACH (column, table->columns) {
        const struct reasons reasons = reasons_in(table_cell(table, row, column));
        EACH (reason, reasons) {
            size_t i = 0;
            while (i < merged.count &&
                   !(equal(merged.items[i].text, reason->text) && same_fix(&merged.items[i], reason)))
                i++;
            if (i == merged.count)
                PUSH(merged, *reason);
            strings_add_once(&merged.items[i].titles, column->title);
        }
    }
    return merged;
}

/* Adds every reason from `first` on that has the same fix as `first`, and then that fix. Those reasons are taken out of
 * the list. */
static void add_paragraph(const struct table *table, size_t row, struct reasons reasons, size_t first,
                          struct strings *lines)
{
    const struct reason lead = reasons.items[first];
    const char *last_place = NULL;
    PUSH(*lines, "");
    for (struct reason *reason = &reasons.items[first]; reason < reasons.items + reasons.count; reason++) {
        if (!reason->text || !same_fix(reason, &lead))
            continue;
        const bool everywhere = table->columns.count > 1 && reason->titles.count == table->columns.count;
        const char *place = everywhere ? "every host" : join(reason->titles, "; ");
        if (!equal(place, last_place))
            PUSH(*lines, format("%s on %s:", table_target(table, row), place));
        PUSH(*lines, format("  %s", reason->text));
        last_place = place;
        reason->text = NULL;
    }
    if (lead.fix)
        PUSH(*lines, format("fix: %s", lead.fix));
}

/* A host that was assumed on the command line has no name worth repeating. */
static struct strings legend_of(const struct table *table)
{
    struct strings lines = {0};
    EACH (column, table->columns) {
        const size_t count = column->names.count, shown = count > MOST_NAMES ? MOST_NAMES - 1 : count;
        if (table->fleet->from_files)
            PUSH(lines, format("%s: %s%s", column->heading,
                               printable(join((struct strings){column->names.items, shown}, ", "), MOST_LINE),
                               shown < count ? format(" and %zu more", count - shown) : ""));
    }
    if (table->fleet->without_gpu)
        PUSH(lines, format("nodes with no GPU, which are left out: %zu", table->fleet->without_gpu));
    return lines;
}

const char *reasons_of_table(const struct table *table)
{
    struct strings lines = {0};
    for (size_t row = 0; row < table->rows; row++) {
        const struct reasons reasons = reasons_in_row(table, row);
        for (size_t i = 0; i < reasons.count; i++)
            if (reasons.items[i].text)
                add_paragraph(table, row, reasons, i, &lines);
    }
    const struct strings legend = legend_of(table);
    if (legend.count)
        PUSH(lines, format("\n%s", join(legend, "\n")));
    return lines.count ? format("%s\n", join(lines, "\n")) : "";
}
