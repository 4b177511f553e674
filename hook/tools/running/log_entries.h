/* Arrays of the log's entries, oldest first. */
#pragma once

#include "base/json.h"

/* Times in the log's spelling sort as text. Empty for an entry that has none. */
const char *log_time(const json_t *entries, size_t index);
/* Either may be NULL. */
json_t *log_merge(const json_t *one, const json_t *other);
/* The last `count` that have `container` as their name or, if none has, as the start of their id. An empty `container`
 * matches every entry. */
json_t *log_choose(const json_t *entries, const char *container, size_t count);
