/* A map from text to anything. `*map` starts NULL. */
#pragma once

#include <stdbool.h>

/* Returns the slot that holds the key's value. A new key is copied, and its value is NULL. `is_new` may be NULL. */
void **map_slot(void **map, const char *key, bool *is_new);
/* NULL for a key that it lacks. */
void *map_value(void *const *map, const char *key);
