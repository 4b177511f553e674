#include "confined/verdict/coverage.h"

enum {
    MOST_REASONS = 24
};

struct strings coverage_not_looked_at(const struct inspection *inspection, const struct verdict *verdict)
{
    struct strings reasons = {0};
    if (verdict) {
        reasons = outcome_open_reasons(verdict->obligations);
    } else {
        EACH (component, inspection->components)
            if (component->unread && !component->membership.excuse)
                strings_add_once(&reasons, component->unread);
        EACH (gap, inspection->gaps)
            strings_add_once(&reasons, gap->what);
    }
    if (reasons.count > MOST_REASONS) {
        reasons.items[MOST_REASONS - 1] = format("%zu more things", reasons.count - MOST_REASONS + 1);
        reasons.count = MOST_REASONS;
    }
    if (inspection->beyond)
        PUSH(reasons, inspection->beyond);
    return reasons;
}

json_t *coverage_to_json(const struct inspection *inspection, const struct verdict *verdict)
{
    json_t *coverage = json_pack("{s:o, s:o, s:o}", "looked_at", json_from_strings(inspection->looked_at),
                                 "not_looked_at", json_from_strings(coverage_not_looked_at(inspection, verdict)),
                                 "excused", json_from_strings(inspection->excused));
    if (!verdict)
        return coverage;
    json_t *parts = json_array();
    EACH (part, verdict->obligations)
        if (part->path && part->ruling.state != STATE_HOLDS)
            json_array_append_new(parts, json_pack("{s:o, s:o, s:s, s:b, s:o}", "name", json_from_text(part->name),
                                                   "path", json_from_text(part->path), "outcome",
                                                   outcome_name(outcome_of_state(part->ruling.state)), "counts",
                                                   !part->excuse, "excuse", json_from_text(part->excuse)));
    json_object_set_new(coverage, "parts", parts);
    json_t *waived = json_array();
    EACH (waiver, verdict->waivers.waived)
        json_array_append_new(waived, json_pack("{s:o, s:o}", "pattern", json_from_text(waiver->pattern), "what",
                                                json_from_text(waiver->what)));
    json_object_set_new(coverage, "waived", waived);
    return coverage;
}
