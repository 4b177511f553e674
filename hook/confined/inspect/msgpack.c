#include "confined/inspect/msgpack.h"

#include <string.h>

enum {
    MOST_VALUES = 256
};

enum kind {
    KIND_OTHER,
    KIND_STRING,
    KIND_ARRAY,
    KIND_MAP,
};

struct value {
    enum kind kind;
    const char *text;
    uint64_t size; /* bytes, items or pairs */
};

/* From type 0xc0 on: the width of the size that follows, and the bytes that the value has besides. */
static const struct {
    enum kind kind;
    uint8_t width, extra;
} types[] = {
    [0x04] = {KIND_OTHER, 1}, {KIND_OTHER, 2},    {KIND_OTHER, 4},    {KIND_OTHER, 1, 1}, {KIND_OTHER, 2, 1},
    {KIND_OTHER, 4, 1},       {KIND_OTHER, 0, 4}, {KIND_OTHER, 0, 8}, {KIND_OTHER, 0, 1}, {KIND_OTHER, 0, 2},
    {KIND_OTHER, 0, 4},       {KIND_OTHER, 0, 8}, {KIND_OTHER, 0, 1}, {KIND_OTHER, 0, 2}, {KIND_OTHER, 0, 4},
    {KIND_OTHER, 0, 8},       {KIND_OTHER, 0, 2}, {KIND_OTHER, 0, 3}, {KIND_OTHER, 0, 5}, {KIND_OTHER, 0, 9},
    {KIND_OTHER, 0, 17},      {KIND_STRING, 1},   {KIND_STRING, 2},   {KIND_STRING, 4},   {KIND_ARRAY, 2},
    {KIND_ARRAY, 4},          {KIND_MAP, 2},      {KIND_MAP, 4},
};
_Static_assert(COUNT(types) == 0x20, "one a type, up to 0xdf");

static const char *take(struct bytes *data, uint64_t size)
{
    if (size > data->size)
        return NULL;
    data->data += size;
    data->size -= size;
    return data->data - size;
}

/* Of an array or a map it takes only the head. */
static bool next_value(struct bytes *data, struct value *value)
{
    const char *first = take(data, 1);
    if (!first)
        return false;
    const unsigned type = (unsigned char)*first;
    *value = (struct value){KIND_OTHER};
    if (type >= 0x80 && type < 0xc0) {
        if (type < 0x90)
            value->kind = KIND_MAP;
        else if (type < 0xa0)
            value->kind = KIND_ARRAY;
        else
            value->kind = KIND_STRING;
        value->size = type & (type < 0xa0 ? 0x0f : 0x1f);
    } else if (type >= 0xc0 && type < 0xe0) {
        const char *size = take(data, types[type - 0xc0].width);
        if (!size)
            return false;
        for (unsigned i = 0; i < types[type - 0xc0].width; i++)
            value->size = value->size << 8 | (unsigned char)size[i];
        value->kind = types[type - 0xc0].kind;
        value->size += types[type - 0xc0].extra;
    }
    return value->kind >= KIND_ARRAY || (value->text = take(data, value->size));
}

static bool skip_value(struct bytes *data)
{
    struct value value;
    for (uint64_t left = 1; left; left--) {
        if (left > data->size || !next_value(data, &value))
            return false;
        if (value.kind == KIND_MAP)
            left += 2 * value.size;
        else if (value.kind == KIND_ARRAY)
            left += value.size;
    }
    return true;
}

static bool take_strings(struct bytes *data, struct strings *values)
{
    struct value array, item;
    if (!next_value(data, &array) || array.kind != KIND_ARRAY || array.size > MOST_VALUES)
        return false;
    for (uint64_t i = 0; i < array.size; i++) {
        if (!next_value(data, &item) || item.kind != KIND_STRING)
            return false;
        PUSH(*values, copy_part(item.text, item.size));
    }
    return true;
}

bool msgpack_strings(struct bytes data, const char *key, struct strings *values)
{
    struct value map, name;
    *values = (struct strings){0};
    if (!next_value(&data, &map) || map.kind != KIND_MAP)
        return false;
    for (uint64_t i = 0; i < map.size && next_value(&data, &name) && name.kind == KIND_STRING; i++) {
        if (name.size == strlen(key) && memcmp(name.text, key, name.size) == 0)
            return take_strings(&data, values);
        if (!skip_value(&data))
            break;
    }
    return false;
}
