#include "tools/cli/coverage_view.h"

enum {
    MOST_LINE = 1024,
    MOST_PARTS_SHOWN = 40
};

json_t *coverage_of(const struct judgement *judgement)
{
    return judgement->coverage ? json_loads(judgement->coverage, 0, NULL) : NULL;
}

static const char *shown(json_t *part, const char *key)
{
    return printable(or_else(json_string_at(part, key), ""), MOST_LINE);
}

static void add_phrases(const char *heading, const json_t *array, struct strings *lines)
{
    const struct strings phrases = json_to_strings(array);
    EACH (phrase, phrases)
        PUSH(*lines, format("%s: %s", heading, printable(*phrase, MOST_LINE)));
}

struct strings coverage_waived(json_t *coverage)
{
    struct strings lines = {0};
    size_t i;
    json_t *waiver;
    json_array_foreach (json_object_get(coverage, "waived"), i, waiver)
        PUSH(lines, format("waived by --ignore %s: %s", shown(waiver, "pattern"), shown(waiver, "what")));
    return lines;
}

void coverage_describe(json_t *coverage, struct strings *lines)
{
    const json_t *parts = json_object_get(coverage, "parts");
    const size_t count = json_array_size(parts);
    for (size_t i = 0; i < count && i < MOST_PARTS_SHOWN; i++) {
        json_t *part = json_array_get(parts, i);
        const char *excuse = shown(part, "excuse");
        PUSH(*lines, format("  %-18s%s (%s)%s", shown(part, "outcome"), shown(part, "name"), shown(part, "path"),
                            *excuse ? format(", which does not count: %s", excuse) : ""));
    }
    if (count > MOST_PARTS_SHOWN)
        PUSH(*lines, format("  and %zu more, which --json lists", count - MOST_PARTS_SHOWN));
    add_phrases("looked at", json_object_get(coverage, "looked_at"), lines);
    add_phrases("excused", json_object_get(coverage, "excused"), lines);
    const struct strings waived = coverage_waived(coverage);
    EACH (line, waived)
        PUSH(*lines, *line);
    add_phrases("not looked at", json_object_get(coverage, "not_looked_at"), lines);
}
