/* The limits on unpacking one image. Those on bytes grow with what has been read, so they stop a decompression bomb
 * and no image for being large. docs/internals/security.md states them. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "base/error.h"

enum {
    BUDGET_MOST_ENTRIES = 2000000
};

struct budget_counts {
    uint64_t read, unpacked, written;
};

struct budget {
    uint64_t most_bytes;         /* from --max-size, in place of both limits on bytes; or 0 */
    struct budget_counts before; /* what another process has used, on the layers below */
    _Atomic uint64_t read, unpacked;
    uint64_t written, entries, steps;
    uint64_t unpacked_lead, written_lead; /* the most by which each was ever ahead of its multiple of `read` */
    _Atomic bool spent; /* a limit was passed, or the disk failed: the image as a whole cannot be read */
};

/* What unpacking one layer took, so that a layer from the cache counts as it did when it was read. */
struct budget_use {
    struct budget_counts counts;
    uint64_t unpacked_lead, written_lead;
};

struct budget_use budget_used(const struct budget *budget);
/* Whether reading such a layer now would stay within the limits throughout. */
bool budget_allows(const struct budget *budget, const struct budget_use *use);
void budget_add(struct budget *budget, const struct budget_use *use);

/* Each adds to one count, and fails past its limit. */
bool budget_unpack(struct budget *budget, uint64_t bytes, struct error *error);
bool budget_write(struct budget *budget, uint64_t bytes, struct error *error);
bool budget_add_entry(struct budget *budget, struct error *error);
/* One part of a path that is resolved. */
bool budget_step(struct budget *budget, struct error *error);
