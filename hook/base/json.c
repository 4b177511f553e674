#include "base/json.h"

#include <string.h>

#include "base/file.h"

static const char *likely_slip(const json_error_t *cause)
{
    if (json_error_code(cause) == json_error_invalid_utf8)
        return " (save it as UTF-8)";
    const bool after_comma =
        equal(cause->text, "string or '}' expected near '}'") || equal(cause->text, "unexpected token near ']'");
    return after_comma ? " (a trailing comma?)" : "";
}

json_t *json_parse_object(struct bytes text, const char *origin, size_t flags, struct error *error)
{
    const char *start = without_utf8_mark(text.data);
    json_error_t cause;
    json_t *value = json_loadb(start, text.size - (size_t)(start - text.data), flags, &cause);
    if (!value)
        error_set(error, false, "%s:%d:%d: not valid JSON: %s%s", origin, cause.line, cause.column, cause.text,
                  likely_slip(&cause));
    else if (!json_is_object(value))
        error_set(error, false, "%s:1:1: expected a JSON object", origin);
    else
        return value;
    return NULL;
}

json_t *json_read_object(const char *path, size_t most, size_t flags, struct error *error)
{
    struct bytes text;
    return file_read(path, most, &text, error) ? json_parse_object(text, path, flags, error) : NULL;
}

json_t *json_at(json_t *value, const char *path)
{
    for (const char *dot; (dot = strchr(path, '.')); path = dot + 1)
        value = json_object_get(value, copy_part(path, (size_t)(dot - path)));
    return json_object_get(value, path);
}

const char *json_string_at(json_t *value, const char *path)
{
    return json_string_value(json_at(value, path));
}

struct strings json_to_strings(const json_t *array)
{
    struct strings list = {0};
    size_t i;
    const json_t *item;
    json_array_foreach (array, i, item)
        if (json_is_string(item))
            PUSH(list, json_string_value(item));
    return list;
}

json_t *json_from_strings(struct strings list)
{
    json_t *array = allocated(json_array());
    EACH (item, list)
        json_array_append_new(array, json_from_text(*item));
    return array;
}

json_t *json_from_text(const char *text)
{
    if (!text)
        return json_null();
    json_t *string = json_string(text);
    return string ? string : allocated(json_string(printable(text, 4 * strlen(text))));
}

char *json_format(const json_t *value, size_t flags)
{
    return allocated(json_dumps(value, flags));
}
