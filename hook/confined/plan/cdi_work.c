/* The work of NVIDIA's CDI hooks: links, and loader cache entries for the libraries that the engine has mounted. The
 * entries point into the private directory, which a committed image does not keep, so they lead to no file there. */
#include "base/path.h"
#include "confined/plan/parts.h"
#include "model/driver_table.h"

static void add_to_cache(struct draft *draft, const char *name, const char *target, bool compat32)
{
    const uint32_t flags = compat32 ? LDCACHE_FLAGS_I386 : PLATFORM_LDCACHE_FLAGS;
    const char *inside = path_join(compat32 ? "lib32" : "lib", name);
    if (draft_has_library(draft, name, flags))
        return;
    draft_private_link(draft, inside, target);
    PUSH(draft->libraries.entries, {.name = name, private_path(inside), flags});
}

static bool is_linked(const struct draft *draft, const char *path)
{
    EACH (link, draft->links)
        if (equal(link->path, path))
            return true;
    return false;
}

/* As ldconfig does, a ".so" link to a library's SONAME is entered under its own name. */
static void add_linker_name(struct draft *draft, const struct cdi_link *link)
{
    const char *name = path_name(link->path);
    EACH (library, draft->situation->image->cdi.libraries)
        if (ends_with(name, ".so") && starts_with(library->soname, name) &&
            equal(path_parent(library->path), path_parent(link->path)))
            add_to_cache(draft, name, library->soname, library->compat32);
}

void draft_cdi_work(struct draft *draft)
{
    const struct cdi_work *work = &draft->situation->image->cdi;
    draft_compat(draft);
    EACH (library, work->libraries)
        add_to_cache(draft, library->soname, library->path, library->compat32);
    EACH (link, work->links) {
        add_linker_name(draft, link);
        if (path_is_kernels(link->path))
            PUSH(
                draft->mounts,
                {.kind = GRAFT_LINK, .flags = GRAFT_OPTIONAL | GRAFT_KEEP, .path = link->path, .source = link->target});
        else if (!is_linked(draft, link->path))
            PUSH(draft->links,
                 {.kind = GRAFT_LINK, .flags = GRAFT_OPTIONAL, .path = link->path, .source = link->target});
    }
}
