/* Describes a struct's members, so that one table serves for writing it and for reading it back. */
#pragma once

#include "base/text.h"

enum field_type {
    TEXT,
    VERSION,
    NUMBER,
    SWITCH,
    MARK, /* a switch that is written only when it is on */
    CHOICE,
    CAPABILITIES,
    DEVICE,
    TEXTS,
    RECORDS,
};

struct field {
    const char *name;
    size_t offset;
    enum field_type type;
    bool required;
    const char *const *choices;
    const struct field *fields; /* RECORDS: of an item, and its size */
    size_t size;
};

#define NAMED_FIELD(key, owner, member, kind) .name = key, .offset = offsetof(struct owner, member), .type = kind
#define FIELD(owner, member, kind) NAMED_FIELD(#member, owner, member, kind)
#define ITEMS(item) .fields = item##_fields, .size = sizeof(struct item)
#define LIST_FIELD(owner, member, item) FIELD(owner, member, RECORDS), ITEMS(item)

/* `fields` ends with a zeroed row. Appends to `packed`, which starts zeroed. The packed form is for this build alone:
 * it is compact, and quick to read. */
void record_pack(const struct field *fields, const void *record, struct bytes *packed);
/* Takes one record off the front of `packed`, after which a NUL must follow. `record` must start zeroed, and then
 * points into it. Any bytes are safe to pass, and damage is noticed. */
bool record_unpack(const struct field *fields, struct bytes *packed, void *record);
