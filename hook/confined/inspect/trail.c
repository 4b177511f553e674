#include "confined/inspect/trail.h"

#include "confined/inspect/compiled_modules.h"
#include "confined/inspect/compilers.h"
#include "confined/inspect/extensions.h"
#include "confined/inspect/frameworks.h"
#include "confined/inspect/wheels.h"

void trail_inspect_environment(const struct reading *outer, struct environment *environment)
{
    const struct python *python = &environment->python;
    if (environment->role != ROLE_OTHER)
        outer->inspection->python = python->program;
    /* Most images that have a Python use it for something else, and a start then reads nothing more of it. */
    if (!python->sites.count || !(outer->scan || environment->role == ROLE_RUN || frameworks_present(python)))
        return;
    struct search *search = allocate(1, sizeof *search);
    *search = search_usual(outer->process->search->image, outer->entry, python);
    struct process process = {outer->process->binaries, search, outer->process->everywhere};
    struct reading reading = *outer;
    reading.python = python;
    reading.process = &process;
    process.has_program = python->program && binary_at(process.binaries, python->program);
    if (process.has_program)
        process_load(&process, python->program);
    const size_t first = outer->inspection->components.count;
    frameworks_inspect(&reading, environment);
    extensions_inspect(&reading, environment);
    compilers_inspect_imported(&reading, environment);
    wheels_settle(&reading, environment, first);
    compiled_modules_inspect(&reading, environment, first);
    EACH (site, python->sites)
        strings_add_once(&outer->inspection->sites, or_else(path_real(*site), *site));
}

bool trail_reaches_gpu(const struct inspection *inspection, size_t first)
{
    for (size_t i = first; i < inspection->components.count; i++) {
        const struct component *component = &inspection->components.items[i];
        if (component->membership.use != USE_UNSEEN && !component->membership.excuse && component_is_for_gpu(component))
            return true;
    }
    return false;
}

/* A script that is not in the image imports from the Python that runs it. So if that Python has a framework, another
 * Python's packages cannot make up for the framework's faults. */
static bool is_for_own_framework(const struct trail *trail, const struct inspection *inspection)
{
    EACH (component, inspection->components)
        if (component->membership.package && component->membership.reach >= REACH_PATH)
            return trail->only_pythons;
    return false;
}

/* GPU code that no package manager owns is the application's, and is never excused here. */
void trail_settle(const struct trail *trail, struct inspection *inspection)
{
    const bool reached = trail_reaches_gpu(inspection, 0);
    bool has_purpose = reached; /* or the command reaches a framework that would use a GPU if it were built for one */
    EACH (component, inspection->components)
        has_purpose |= component->build == BUILD_CPU && component->membership.use != USE_UNSEEN;
    const bool own_framework = is_for_own_framework(trail, inspection);
    bool for_vendor = false; /* the part is one of the vendor's libraries, which only a program can put to use */
    const char *part = NULL;
    EACH (component, inspection->components) {
        struct membership *membership = &component->membership;
        if (!equal(membership->part, part))
            for_vendor = component->vendor_library;
        part = membership->part;
        if (membership->use != USE_UNSEEN || membership->excuse)
            continue;
        if (trail->idle && !reached)
            membership->use = for_vendor ? USE_UNSEEN : USE_POSSIBLE;
        else if (trail->accounted && !trail->dynamic && membership->unreached)
            membership->excuse = format("it belongs to %s, which the command does not reach", membership->unreached);
        membership->candidate = !trail->accounted || !(has_purpose || membership->unreached);
        membership->candidate &= !(own_framework && membership->other_python);
    }
}
