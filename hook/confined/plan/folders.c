/* The driver's libraries at the paths that they have under NVIDIA's toolkit, for an image that looks for them there and
 * not in the loader's cache. */
#include <string.h>

#include "base/path.h"
#include "confined/plan/parts.h"
#include "model/driver_table.h"

static const char *multiarch_dir(void)
{
    return path_join("/usr/lib", image_processor->triplet);
}

/* A path that lies in a user's volume, or that the plan already uses, is skipped with no warning. */
static bool is_taken(const struct draft *draft, const char *path)
{
    if (container_has_in_volume(draft->situation->request->container, path))
        return true;
    const struct plan *const plans[] = {&draft->links, &draft->mounts};
    EACH_IN_ARRAY (plan, plans)
        EACH (step, **plan)
            if (equal(step->path, path))
                return true;
    return false;
}

static void add_link(struct draft *draft, const char *path, const char *target)
{
    if (!is_taken(draft, path))
        PUSH(draft->links, {.kind = GRAFT_LINK, .flags = GRAFT_OPTIONAL, .path = path, .source = target});
}

/* NVIDIA's hook mounts each file under the name that holds its version, and fails on an image that was committed with a
 * link there. So in that hook's folders, such a name is a mount here too. */
static void add_library(struct draft *draft, const char *folder, const char *name)
{
    const char *path = path_join(folder, name);
    const struct driver_file *file = driver_library(&draft->situation->host->driver, name);
    const bool hook_mounts_it = file && equal(file->name, name) && library_driver_version(name) &&
                                (equal(folder, "/usr/lib64") || equal(folder, multiarch_dir()));
    if (!hook_mounts_it)
        add_link(draft, path, private_path(path_join("lib", name)));
    else if (!is_taken(draft, path))
        PUSH(draft->mounts, {.kind = GRAFT_BIND, .flags = GRAFT_OPTIONAL, .path = path, .source = file->path});
}

/* The first `count` links are draft_driver's. */
static void repeat_default_folder(struct draft *draft, const char *folder, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct graft_step link = draft->links.items[i];
        const char *name = after(after(link.path, draft->situation->image->library_dir), "/");
        const bool to_library = *link.source != '/' || starts_with(link.source, PRIVATE_DIR "/lib/");
        if (name && to_library && !library_driver_version(name))
            add_link(draft, path_join(folder, name), link.source);
    }
}

/* The driver's libraries load one another by names that hold the driver's version. The loaders of Nix and Guix read no
 * cache, so they need those names in the folder. */
static void add_versioned_sonames(struct draft *draft, const char *folder)
{
    EACH (entry, draft->libraries.entries)
        if (entry->flags == PLATFORM_LDCACHE_FLAGS && library_driver_version(entry->name))
            add_library(draft, folder, entry->name);
}

static struct strings texts_that_hold(const struct container *container, const char *part)
{
    const struct strings lists[] = {container->env, container->args};
    struct strings texts = {0};
    EACH_IN_ARRAY (list, lists)
        EACH (text, *list)
            if (strstr(*text, part))
                PUSH(texts, *text);
    return texts;
}

static bool names_file(struct strings texts, const char *path)
{
    EACH (text, texts)
        for (const char *at = *text; (at = strstr(at, path)); at++)
            if (at[strlen(path)] != '.')
                return true;
    return false;
}

/* Adds the libraries that a variable such as LD_PRELOAD, or an argument, names by a full path in the folder. A CDI spec
 * uses the host's folder, so an image of Debian's family may name Red Hat's folder, or the reverse. */
static void add_named_files(struct draft *draft, const char *folder)
{
    const struct strings texts = texts_that_hold(draft->situation->request->container, path_join(folder, "lib"));
    if (!texts.count)
        return;
    EACH (entry, draft->libraries.entries)
        if (entry->flags == PLATFORM_LDCACHE_FLAGS && names_file(texts, path_join(folder, entry->name)))
            add_library(draft, folder, entry->name);
    EACH (file, draft->verdict->grant->driver_files)
        if (file->kind == FILE_LIBRARY && names_file(texts, path_join(folder, file->name)))
            add_library(draft, folder, file->name);
}

void draft_library_folders(struct draft *draft)
{
    const struct image *image = draft->situation->image;
    const size_t own_links = draft->links.count;
    EACH (folder, image->more_library_dirs) {
        repeat_default_folder(draft, *folder, own_links);
        if (image->has_store)
            add_versioned_sonames(draft, *folder);
    }
    if (image->has_store)
        add_versioned_sonames(draft, image->library_dir);
    EACH (entry, draft->libraries.entries)
        if (entry->flags == LDCACHE_FLAGS_I386 && !library_driver_version(entry->name))
            add_link(draft, path_join(image->library32_dir, entry->name), entry->path);
    add_named_files(draft, "/usr/lib64");
    add_named_files(draft, multiarch_dir());
}
