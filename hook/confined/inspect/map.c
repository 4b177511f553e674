#include "confined/inspect/map.h"

#include <search.h>
#include <string.h>

#include "base/memory.h"

struct pair {
    const char *key;
    void *value;
};

static int compare_pairs(const void *a, const void *b)
{
    return strcmp(((const struct pair *)a)->key, ((const struct pair *)b)->key);
}

void **map_slot(void **map, const char *key, bool *is_new)
{
    struct pair wanted = {key}, **node = allocated(tsearch(&wanted, map, compare_pairs));
    const bool added = *node == &wanted;
    if (is_new)
        *is_new = added;
    if (added) {
        *node = allocate(1, sizeof wanted + strlen(key) + 1);
        (*node)->key = memcpy(*node + 1, key, strlen(key) + 1);
    }
    return &(*node)->value;
}

void *map_value(void *const *map, const char *key)
{
    struct pair *const *node = tfind(&(struct pair){key}, map, compare_pairs);
    return node ? (*node)->value : NULL;
}
