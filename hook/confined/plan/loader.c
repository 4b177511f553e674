/* The image's loader cache with our libraries merged in, and the configuration that keeps them there when the image
 * runs ldconfig itself. */
#include <string.h>

#include "confined/plan/parts.h"
#include "model/driver_table.h"

/* The host's driver wins over any copy, stub or leftover in the image. */
static bool is_superseded(const struct draft *draft, const struct ldcache_entry *entry)
{
    if (!draft->nvidia || !library_rule(entry->name))
        return false;
    return draft_has_library(draft, entry->name, entry->flags) || library_driver_version(entry->name);
}

static bool always(const struct ldcache_entry *added, const struct ldcache_entry *existing, const void *context)
{
    (void)added, (void)existing, (void)context;
    return true;
}

/* The cache is one file for all the containers on a root, and each has a private directory of its own. So the entries
 * of the others stay: here they lead to nothing, and the loader passes over them. */
static void keep_earlier_libraries(const struct image *image, struct ldcache *added)
{
    const size_t own = added->entries.count;
    EACH (entry, image->earlier_libraries.entries) {
        bool known = !library_rule(entry->name) && ldcache_lookup(&image->loader, entry->name);
        for (size_t i = 0; i < own; i++)
            known = known ||
                    (added->entries.items[i].flags == entry->flags && equal(added->entries.items[i].name, entry->name));
        if (!known)
            PUSH(added->entries, *entry);
    }
}

static struct bytes merged_cache(const struct draft *draft)
{
    const struct ldcache *image = &draft->situation->image->loader;
    size_t superseded = 0;
    EACH (entry, image->entries)
        superseded += is_superseded(draft, entry);
    struct ldcache kept = superseded ? (struct ldcache){.hwcaps = image->hwcaps} : *image;
    for (size_t i = 0; superseded && i < image->entries.count; i++)
        if (!is_superseded(draft, &image->entries.items[i]))
            PUSH(kept.entries, image->entries.items[i]);

    struct ldcache added = {0};
    EACH (entry, draft->libraries.entries)
        PUSH(added.entries, *entry);
    EACH (entry, draft->fallbacks.entries)
        if (!ldcache_lookup(image, entry->name) && !library_rule(entry->name))
            PUSH(added.entries, *entry);
    if (draft->situation->conditions.root_shared)
        keep_earlier_libraries(draft->situation->image, &added);
    const struct ldcache merged = ldcache_merge(&kept, &added, always, NULL);
    return ldcache_format(&merged);
}

static void add_text(struct plan *plan, const char *path, const char *text)
{
    PUSH(*plan,
         {.kind = GRAFT_FILE, .flags = GRAFT_OPTIONAL, .path = path, .data = text, .size = strlen(text), .mode = 0644});
}

struct plan draft_loader(const struct draft *draft)
{
    struct plan plan = {0};
    if (draft->libraries.entries.count)
        add_text(&plan, FIRST_LOADER_CONF, PRIVATE_DIR "/lib\n" PRIVATE_DIR "/lib32\n");
    struct strings fallback_dirs = draft->fallback_dirs;
    EACH (folder, draft->situation->image->earlier_fallback_dirs)
        if (draft->situation->conditions.root_shared && fallback_dirs.count)
            strings_add_once(&fallback_dirs, *folder);
    if (fallback_dirs.count)
        add_text(&plan, LAST_LOADER_CONF, format("%s\n", join(fallback_dirs, "\n")));
    /* musl has no cache. With no path file it searches /usr/lib, where our links are; a path file replaces that. */
    const char *musl_path = draft->situation->image->musl_path;
    if (musl_path && !strstr(musl_path, PRIVATE_DIR "/lib"))
        add_text(&plan, MUSL_PATH_FILE, format(PRIVATE_DIR "/lib\n%s", musl_path));
    const struct bytes cache = merged_cache(draft);
    PUSH(plan, {.kind = GRAFT_FILE,
                .flags = GRAFT_OPTIONAL,
                .path = LDCACHE_PATH,
                .data = cache.data,
                .size = cache.size,
                .mode = 0644});
    return plan;
}
