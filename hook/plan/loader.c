/* The image's loader cache with our libraries merged in, and the configuration that keeps them there when the image
 * runs ldconfig itself. */
#include <string.h>

#include "base/platform.h"
#include "base/version.h"
#include "host/driver_files.h"
#include "plan/draft.h"

#define CONF_PATH "/etc/ld.so.conf.d/00-gpu-hook.conf"
enum {
    LOWEST_DRIVER_BRANCH = 100
};

/* The host's driver wins over any copy, stub or leftover in the image. */
static bool is_superseded(const struct draft *draft, const struct ldcache_entry *entry)
{
    if (!draft->libraries.entries.count || entry->flags != PLATFORM_LDCACHE_FLAGS || !is_driver_library(entry->name))
        return false;
    EACH (ours, draft->libraries.entries)
        if (equal(ours->name, entry->name))
            return true;
    return version_field(after(strstr(entry->name, ".so"), ".so."), 0) >= LOWEST_DRIVER_BRANCH;
}

static bool always(const struct ldcache_entry *added, const struct ldcache_entry *existing, const void *context)
{
    (void)added, (void)existing, (void)context;
    return true;
}

static struct bytes merged_cache(const struct draft *draft)
{
    const struct ldcache *image = &draft->situation->image->loader;
    struct ldcache_entry *entries = reallocate(NULL, image->entries.count, sizeof *entries);
    struct ldcache kept = {.entries.items = entries, .hwcaps = image->hwcaps};
    EACH (entry, image->entries)
        if (!is_superseded(draft, entry))
            entries[kept.entries.count++] = *entry;

    struct ldcache added = {0};
    EACH (entry, draft->libraries.entries)
        PUSH(added.entries, *entry);
    EACH (entry, draft->fallbacks.entries)
        if (!ldcache_lookup(image, entry->name) && !is_driver_library(entry->name))
            PUSH(added.entries, *entry);
    const struct ldcache merged = ldcache_merge(&kept, &added, always, NULL);
    return ldcache_format(&merged);
}

struct plan draft_loader(const struct draft *draft)
{
    static const char conf[] = PRIVATE_DIR "/lib\n";
    const struct bytes cache = merged_cache(draft);
    struct plan plan = {0};
    PUSH(plan, {GRAFT_FILE, GRAFT_OPTIONAL, CONF_PATH, .data = conf, .size = sizeof conf - 1, .mode = 0644});
    PUSH(plan, {GRAFT_FILE, GRAFT_OPTIONAL, LDCACHE_PATH, .data = cache.data, .size = cache.size, .mode = 0644});
    return plan;
}
