#include "confined/unpack/budget.h"

#include <inttypes.h>

#include "base/memory.h"

#define GIB ((uint64_t)1024 * MIB)

enum {
    MOST_STEPS = 50 * BUDGET_MOST_ENTRIES
};

/* Each limit is `gib` GiB, plus `ratio` times the bytes that have been read. */
static const struct limit {
    unsigned gib, ratio;
    const char *verb;
} on_unpacked = {4, 100, "unpacks to"}, on_written = {1, 50, "has programs and scripts of"};

static uint64_t allowance(const struct budget *budget, const struct limit *limit)
{
    return budget->most_bytes ? budget->most_bytes
                              : limit->gib * GIB + limit->ratio * (budget->before.read + budget->read);
}

static bool within(struct budget *budget, uint64_t bytes, const struct limit *limit, struct error *error)
{
    if (bytes <= allowance(budget, limit))
        return true;
    budget->spent = true;
    if (budget->most_bytes)
        return fail(error, "it %s more than the %" PRIu64 " MiB of --max-size", limit->verb, budget->most_bytes / MIB);
    return fail(error,
                "it looks like a decompression bomb: %" PRIu64 " KiB of it %s more than the limit of %u GiB plus %u "
                "times that; --max-size sets another limit",
                (budget->before.read + budget->read) / KIB, limit->verb, limit->gib, limit->ratio);
}

static void note_lead(uint64_t *lead, uint64_t bytes, uint64_t earned)
{
    if (bytes > earned + *lead)
        *lead = bytes - earned;
}

bool budget_unpack(struct budget *budget, uint64_t bytes, struct error *error)
{
    budget->unpacked += bytes;
    note_lead(&budget->unpacked_lead, budget->unpacked, on_unpacked.ratio * budget->read);
    return within(budget, budget->before.unpacked + budget->unpacked, &on_unpacked, error);
}

bool budget_write(struct budget *budget, uint64_t bytes, struct error *error)
{
    budget->written += bytes;
    note_lead(&budget->written_lead, budget->written, on_written.ratio * budget->read);
    return within(budget, budget->before.written + budget->written, &on_written, error);
}

struct budget_use budget_used(const struct budget *budget)
{
    return (struct budget_use){
        {budget->read, budget->unpacked, budget->written}, budget->unpacked_lead, budget->written_lead};
}

bool budget_allows(const struct budget *budget, const struct budget_use *use)
{
    /* --max-size does not grow with what is read, so under it the totals count. */
    const uint64_t unpacked = budget->most_bytes ? use->counts.unpacked : use->unpacked_lead;
    const uint64_t written = budget->most_bytes ? use->counts.written : use->written_lead;
    return budget->unpacked + unpacked <= allowance(budget, &on_unpacked) &&
           budget->written + written <= allowance(budget, &on_written);
}

void budget_add(struct budget *budget, const struct budget_use *use)
{
    budget->read += use->counts.read;
    budget->unpacked += use->counts.unpacked;
    budget->written += use->counts.written;
}

bool budget_add_entry(struct budget *budget, struct error *error)
{
    if (++budget->entries <= BUDGET_MOST_ENTRIES)
        return true;
    budget->spent = true;
    return fail(error, "it has more than the limit of %d files and folders", BUDGET_MOST_ENTRIES);
}

bool budget_step(struct budget *budget, struct error *error)
{
    if (++budget->steps <= MOST_STEPS)
        return true;
    budget->spent = true;
    return fail(error, "its paths have more than the limit of %d parts in all", MOST_STEPS);
}
