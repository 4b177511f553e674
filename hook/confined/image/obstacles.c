#include "confined/image/obstacles.h"

#include <errno.h>
#include <string.h>

#include "base/file.h"
#include "model/places.h"

enum location {
    ON_ROOT,
    ON_SCRATCH,
    ON_VOLUME,
};

struct layout {
    LIST(struct container_mount) mounts; /* each where the image's links lead it */
    bool root_read_only;
    bool mounted; /* the volumes are in place, as at a start; a dry run sees the files under them */
    /* Steps come grouped by folder, so the last one is remembered. */
    const char *folder, *real_folder; /* NULL when no folder can be made there */
};

static void place_mounts(const struct container *container, struct layout *layout)
{
    EACH (mount, container->mounts) {
        const char *real = path_is_kernels(mount->destination) ? mount->destination : path_reached(mount->destination);
        if (real && !equal(real, "/"))
            PUSH(layout->mounts, {real, mount->source, mount->scratch});
    }
}

/* A tmpfs inside a volume is part of that volume, and one that is mounted over a volume hides it. */
static enum location location_of(const struct layout *layout, const char *path, const char **on_host)
{
    const char *volume = NULL;
    bool scratch = false;
    EACH (mount, layout->mounts) {
        if (!path_within(path, mount->destination))
            continue;
        scratch = mount->scratch;
        *on_host = scratch || !mount->source ? NULL : format("%s%s", mount->source, path + strlen(mount->destination));
        if (!mount->scratch)
            volume = mount->destination;
        else if (path_within(volume, mount->destination))
            volume = NULL;
    }
    if (volume)
        return ON_VOLUME;
    return scratch ? ON_SCRATCH : ON_ROOT;
}

static bool is_in_place(const struct graft_step *step)
{
    struct stat status;
    return step->kind == GRAFT_LINK && (equal(file_link_target(step->path), step->source) ||
                                        ((step->flags & GRAFT_KEEP) && file_status(step->path, &status)));
}

/* On a root that cannot be written, only what already exists can be mounted over. */
static bool can_cover(const struct graft_step *step, const struct stat *status)
{
    if (step->kind == GRAFT_TMPFS)
        return S_ISDIR(status->st_mode);
    return S_ISREG(status->st_mode) && (step->kind != GRAFT_LINK || status->st_size > 0);
}

static const char *usable_folder(const char *folder)
{
    const char *real = path_reached(folder);
    struct stat status;
    if (!real || split(real, "/").count >= GRAFT_MOST_DEPTH || path_within(real, "/proc"))
        return NULL;
    return (file_status(real, &status) ? S_ISDIR(status.st_mode) : errno != ENOTDIR) ? real : NULL;
}

/* No node can be made in a volume. But a volume that is the same part of the host's /dev has the node already. */
static enum graft_result foresee_node(const struct layout *layout, const struct graft_step *step)
{
    const char *on_host = NULL;
    if (location_of(layout, step->path, &on_host) != ON_VOLUME)
        return GRAFT_DONE;
    const char *source = on_host ? path_join("/", on_host) : NULL;
    return ends_with(or_else(source, ""), step->path) || equal(source, step->source) ? GRAFT_DONE : GRAFT_IN_VOLUME;
}

static enum graft_result foresee(struct layout *layout, const struct graft_step *step, bool thorough)
{
    const char *folder = path_parent(step->path);
    if (!equal(folder, layout->folder))
        layout->real_folder = usable_folder(layout->folder = folder);
    if (!layout->real_folder)
        return GRAFT_OBSTRUCTED;
    const char *path = path_join(layout->real_folder, path_name(step->path));
    const enum location location = location_of(layout, path, &(const char *){NULL});
    const bool to_library = step->kind == GRAFT_LINK && strstr(path_name(path), ".so");
    if (step->kind == GRAFT_LINK && location != ON_VOLUME && !layout->root_read_only && !(thorough && to_library))
        return GRAFT_DONE; /* it replaces or covers almost anything */
    struct stat status = {0};
    const bool exists = (location == ON_ROOT || layout->mounted) && file_link_status(path, &status);
    const bool wrong_type = exists && S_ISDIR(status.st_mode) != (step->kind == GRAFT_TMPFS);
    const bool unwritable = location == ON_ROOT && layout->root_read_only && !can_cover(step, &status);
    /* A link to one of our folders is mounted over a folder of the image's. */
    const bool covers = wrong_type && step->kind == GRAFT_LINK && !to_library;
    /* A volume may already hold the same host file that the step would bring, and only libgraft can tell. We assume
     * that it does, except for a library that the verdict may depend on. */
    const bool may_be_same = exists && !wrong_type && !S_ISLNK(status.st_mode) && !(thorough && to_library) &&
                             (step->kind == GRAFT_LINK || step->kind == GRAFT_BIND);
    if ((location == ON_VOLUME ? may_be_same : covers || (!wrong_type && !unwritable)) || is_in_place(step))
        return GRAFT_DONE;
    if (location == ON_VOLUME)
        return GRAFT_IN_VOLUME;
    return wrong_type ? GRAFT_OBSTRUCTED : GRAFT_UNWRITABLE;
}

/* Returns whether any step is blocked. */
static bool foresee_all(struct layout *layout, struct plan plan, bool thorough, enum graft_result *results)
{
    bool blocked = false;
    LIST(size_t) covered = {0}; /* the steps that mount a tmpfs; a step inside one gets the same result */
    for (size_t i = 0; i < plan.count; i++) {
        const struct graft_step *step = &plan.items[i];
        const size_t *enclosing = NULL;
        EACH (tmpfs, covered)
            enclosing = path_within(step->path, plan.items[*tmpfs].path) ? tmpfs : enclosing;
        if (enclosing)
            results[i] = results[*enclosing];
        else if (step->kind != GRAFT_UNLINK && !path_is_kernels(step->path))
            results[i] = foresee(layout, step, thorough);
        else if (step->kind == GRAFT_NODE)
            results[i] = foresee_node(layout, step);
        blocked = blocked || results[i] != GRAFT_DONE;
        if (step->kind == GRAFT_TMPFS)
            PUSH(covered, i);
    }
    return blocked;
}

enum graft_result *obstacles_find(const struct container *container, bool root_read_only, struct plan plan)
{
    enum graft_result *results = allocate(plan.count, sizeof *results);
    struct layout layout = {.root_read_only = root_read_only, .mounted = container->pid};
    place_mounts(container, &layout);
    /* A blocked link to a library changes the verdict only if another step is blocked too. So the first pass skips
     * those links, and most starts never look at them. */
    if (foresee_all(&layout, plan, false, results))
        foresee_all(&layout, plan, true, results);
    return results;
}
