#include "confined/plan/blocked.h"

#include "model/places.h"

enum {
    MOST_PATHS_NAMED = 4
};

static const char *const fixes[] = {
    [GRAFT_IN_VOLUME] = "mount the volume elsewhere",
    [GRAFT_UNWRITABLE] = "give the container a writable layer (the engine's read-only option still works)",
    [GRAFT_OBSTRUCTED] = "remove what the image has at that path",
};

static bool is_cache(const struct graft_step *step)
{
    return equal(step->path, LDCACHE_PATH);
}

/* Whether the step links a library into the loader's default folder, where the loader finds it without the cache. */
static bool is_library_link(const struct graft_step *step)
{
    return step->kind == GRAFT_LINK && !path_within(step->path, PRIVATE_DIR) &&
           starts_with(step->source, PRIVATE_DIR "/lib/") && ends_with(step->path, ".so.1");
}

static bool is_required(const struct graft_step *step)
{
    return !(step->flags & GRAFT_OPTIONAL);
}

static bool any_blocked(struct plan plan, const enum graft_result *results, bool (*matches)(const struct graft_step *))
{
    for (size_t i = 0; i < plan.count; i++)
        if (results[i] != GRAFT_DONE && matches(&plan.items[i]))
            return true;
    return false;
}

static void report(struct plan plan, const enum graft_result *results, enum graft_result cause, const char *effect,
                   enum severity severity, struct findings *findings)
{
    struct strings paths = {0};
    for (size_t i = 0; i < plan.count; i++)
        if (results[i] == cause && !equal(plan.items[i].path, LINK_RECORD))
            PUSH(paths, plan.items[i].path);
    if (!paths.count)
        return;
    /* The private directory is the first step and the cache the last, and they matter most. */
    const bool by_cache = equal(last_of(paths), LDCACHE_PATH) && !equal(paths.items[0], PRIVATE_DIR);
    const char *first = by_cache ? LDCACHE_PATH : paths.items[0];
    const size_t all = paths.count;
    paths.count = all < MOST_PATHS_NAMED ? all : MOST_PATHS_NAMED;
    findings_add(findings,
                 (struct finding){
                     .id = "path-blocked",
                     .severity = severity,
                     .summary = format("%s: %s %s", effect, first, graft_reason(cause)),
                     .need = format("room for %s%s", join(paths, ", "),
                                    all > paths.count ? format(" and %zu more", all - paths.count) : ""),
                     .have = format("a path that %s", graft_reason(cause)),
                     .fix = format("%s%s", fixes[cause],
                                   severity == SEVERITY_WARNING ? ", or use the files under " PRIVATE_DIR : ""),
                 });
}

struct plan plan_without_blocked(struct plan plan, const enum graft_result *results, struct verdict *verdict)
{
    const bool no_cache = any_blocked(plan, results, is_cache), no_links = any_blocked(plan, results, is_library_link);
    /* The libraries that the host's Mesa needs are found through the cache alone. */
    const bool mesa_needs_cache = verdict->shared_libraries.count > verdict->icds.count;
    const bool needs_cache = no_links || (mesa_needs_cache && verdict->grant->software);
    const bool no_room = any_blocked(plan, results, is_required), fatal = no_room || (no_cache && needs_cache);
    const char *effect = "part of the driver is not at its usual path";
    if (no_room)
        effect = "the driver cannot be put into the container";
    else if (fatal)
        effect = "the container's programs could not find the driver";
    else if (no_cache && mesa_needs_cache)
        effect = "the host's Vulkan driver cannot load";
    for (enum graft_result cause = GRAFT_IN_VOLUME; cause <= GRAFT_OBSTRUCTED; cause++)
        report(plan, results, cause, effect, fatal ? SEVERITY_REFUSAL : SEVERITY_WARNING, &verdict->findings);
    struct plan rest = {0};
    for (size_t i = 0; !fatal && i < plan.count; i++) {
        struct graft_step step = plan.items[i];
        if ((needs_cache && is_cache(&step)) || (no_cache && is_library_link(&step)))
            step.flags &= ~(unsigned)GRAFT_OPTIONAL;
        if (results[i] == GRAFT_DONE)
            PUSH(rest, step);
    }
    return rest;
}
