#include "confined/plan/plan.h"

#include <string.h>

#include "confined/plan/parts.h"

static void append(struct plan *plan, struct plan more)
{
    EACH (step, more)
        PUSH(*plan, *step);
}

/* libgraft is fastest when it stays in one folder. */
static struct plan private_directory_first(struct plan steps)
{
    struct plan inside = {0}, outside = {0};
    EACH (step, steps) {
        struct plan *part = path_within(step->path, PRIVATE_DIR) ? &inside : &outside;
        PUSH(*part, *step);
    }
    append(&inside, outside);
    return inside;
}

/* The record is written before the links, so that a start which is killed midway leaves none unrecorded. */
static struct plan replace_links(const struct draft *draft)
{
    struct plan plan = {0};
    json_t *wanted = json_object();
    struct strings paths = {0};
    EACH (link, draft->links) {
        json_object_set_new_nocheck(wanted, link->path, json_null());
        PUSH(paths, link->path);
    }
    EACH (path, draft->situation->image->earlier_links) {
        if (json_object_get(wanted, *path))
            continue;
        /* On a shared root, a link that this container does not need may be another's. */
        if (draft->situation->conditions.root_shared)
            PUSH(paths, *path);
        else
            PUSH(plan, {.kind = GRAFT_UNLINK, .flags = GRAFT_OPTIONAL, .path = *path, .source = PRIVATE_DIR});
    }
    const char *record = format("%s\n", join(paths, "\n"));
    PUSH(plan, {.kind = GRAFT_FILE,
                .flags = GRAFT_OPTIONAL,
                .path = LINK_RECORD,
                .data = record,
                .size = strlen(record),
                .mode = 0644});
    append(&plan, draft->links);
    return plan;
}

struct plan plan_make(const struct situation *situation, const struct verdict *verdict)
{
    const struct grant *grant = verdict->grant;
    struct draft draft = {situation, verdict, .nvidia = grant->nvidia && !situation->request->served_elsewhere};
    if (!grant->selected || findings_refuse(verdict->findings) || situation->host->assumed ||
        (!draft.nvidia && !grant->cdi_hooks && !verdict->toolkit && !grant->nodes.count && !verdict->icds.count))
        return (struct plan){0};
    PUSH(draft.mounts, {.kind = GRAFT_TMPFS, .path = PRIVATE_DIR});
    if (draft.nvidia || grant->driver_files.count)
        draft_driver(&draft);
    if (draft.nvidia) {
        draft_library_folders(&draft);
        draft_manifests(&draft);
    } else if (grant->cdi_hooks) {
        draft_cdi_work(&draft);
    }
    draft_replacements(&draft);
    draft_visibility(&draft);
    draft_vulkan(&draft);
    draft_toolkit(&draft);
    draft_devices(&draft);

    struct plan plan = private_directory_first(draft.mounts);
    append(&plan, replace_links(&draft));
    append(&plan, draft_loader(&draft));
    return plan;
}
