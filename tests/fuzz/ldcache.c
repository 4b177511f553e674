#include "base/ldcache.h"
#include "base/platform.h"
#include "fuzz.h"

static bool always(const struct ldcache_entry *added, const struct ldcache_entry *existing, const void *context)
{
    (void)added, (void)existing, (void)context;
    return true;
}

static struct ldcache written_and_read(const struct ldcache *cache)
{
    struct bytes file = ldcache_format(cache);
    file.data = reallocate(file.data, file.size + 1, 1);
    file.data[file.size] = '\0';
    struct ldcache again;
    EXPECT(ldcache_parse(file, &again));
    EXPECT(again.entries.count == cache->entries.count && again.hwcaps.count == cache->hwcaps.count);
    for (size_t i = 0; i < again.entries.count; i++) {
        const struct ldcache_entry *a = &cache->entries.items[i], *b = &again.entries.items[i];
        EXPECT(equal(a->name, b->name) && equal(a->path, b->path) && a->flags == b->flags && a->hwcap == b->hwcap);
    }
    return again;
}

void fuzz_ldcache(struct bytes input)
{
    struct ldcache cache, ours = {0};
    if (!ldcache_parse(input, &cache))
        EXPECT(cache.entries.count == 0);
    PUSH(ours.entries, {.name = "libcuda.so.1", "/ours/libcuda.so.1", PLATFORM_LDCACHE_FLAGS});
    const struct ldcache merged = ldcache_merge(&cache, &ours, always, NULL);
    EXPECT(merged.entries.count == cache.entries.count + 1);
    written_and_read(&merged);

    /* Once sorted, whatever the names, each native library can be found. */
    const struct ldcache sorted = ldcache_merge(&(struct ldcache){0}, &merged, always, NULL);
    EACH (entry, merged.entries)
        if (entry->flags == PLATFORM_LDCACHE_FLAGS && !entry->hwcap)
            EXPECT(ldcache_lookup(&sorted, entry->name));
}
