/* jansson, with this program's errors and string lists. Values follow the rule in memory.h. */
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "base/text.h"

/* Parses an object. `origin` names the text in an error, which has the form "origin:line:column: cause". */
json_t *json_parse_object(struct bytes text, const char *origin, size_t flags, struct error *error);
json_t *json_read_object(const char *path, size_t most, size_t flags, struct error *error);

/* The member at a dotted path such as "process.user.uid", or NULL. */
json_t *json_at(json_t *value, const char *path);
const char *json_string_at(json_t *value, const char *path);
/* The strings of an array; anything else in it is passed over. */
struct strings json_to_strings(const json_t *array);
json_t *json_from_strings(struct strings list);
/* A string from bytes of any origin, escaped by printable() only when they are not UTF-8. NULL gives null. */
json_t *json_from_text(const char *text);
char *json_format(const json_t *value, size_t flags);
