#include "confined/verdict/cuda_choice.h"

#include "base/version.h"
#include "model/cuda.h"

#define NO_RELEASE SIZE_MAX

static bool same_major(const char *one, const char *other)
{
    return version_field(one, 0) == version_field(other, 0);
}

/* The oldest release whose driver runs the code of `release` on the GPU. A Jetson's driver comes with its own
 * toolkit. */
static const struct cuda_release *driver_for(const struct cuda_release *release, enum code_form form,
                                             const struct cuda_gpu *gpu)
{
    if (form == AS_PTX || gpu->jetson || version_field(release->version, 0) < 11)
        return release;
    while (same_major(release[-1].version, release->version) &&
           version_compare(release[-1].version, gpu->first_cuda) >= 0)
        release--;
    return release;
}

/* How many kinds of host need a newer driver for that release. NO_RELEASE when no driver would do. */
static size_t upgrades_for(const struct cuda_release *release, enum code_form form, struct fleet_gpus fleet)
{
    size_t upgrades = 0;
    EACH (gpu, fleet) {
        const struct cuda_gpu *known = cuda_gpu_of(gpu->device->sm);
        if (!known || cuda_predates(release->version, known->sm) || cuda_has_dropped(release->version, known->sm))
            return NO_RELEASE;
        const struct cuda_release *needed = driver_for(release, form, known);
        if (version_compare(needed->version, gpu->cuda) <= 0)
            continue;
        if (known->last_branch && version_field(needed->driver, 0) > known->last_branch)
            return NO_RELEASE;
        upgrades++;
    }
    return upgrades;
}

/* The release that needs the fewest driver upgrades. If several majors need none, it is the first release of the major
 * of `own`, or else of the newest major. If upgrades are needed it is the oldest such release, which asks for the
 * oldest driver. */
static const struct cuda_release *best_release(struct fleet_gpus fleet, enum code_form form, const char *own)
{
    const struct cuda_release *best = NULL;
    size_t fewest = NO_RELEASE;
    EACH (release, cuda_releases) {
        const size_t upgrades = upgrades_for(release, form, fleet);
        if (upgrades < fewest ||
            (!upgrades && !same_major(best->version, release->version) && !same_major(best->version, own))) {
            best = release;
            fewest = upgrades;
        }
    }
    return best;
}

static void upgrade_drivers(struct cuda_choice *choice, struct fleet_gpus fleet, struct fleet_gpus served,
                            const struct cuda_release *release, enum code_form form)
{
    struct fleet_gpus behind = {0};
    const char *wanted = NULL;
    EACH (gpu, served) {
        const char *needed = driver_for(release, form, cuda_gpu_of(gpu->device->sm))->version;
        PUSH(choice->served, *gpu);
        if (version_compare(needed, gpu->cuda) <= 0)
            continue;
        choice->served.items[choice->served.count - 1].cuda = needed;
        wanted = wanted && version_compare(wanted, needed) > 0 ? wanted : needed;
        PUSH(behind, *gpu);
    }
    if (wanted)
        choice->upgrade = fleet_advise_driver(fleet, behind, wanted);
}

struct cuda_choice cuda_choose(struct fleet_gpus fleet, enum code_form form, const char *own)
{
    struct cuda_choice choice = {0};
    struct fleet_gpus served = fleet;
    const struct cuda_release *first = NULL;
    for (; served.count && !(first = best_release(served, form, own)); served.count--)
        served.items++;
    if (!first)
        return (struct cuda_choice){.served = fleet};
    if (served.count < fleet.count)
        choice.left_out = fleet_sm_names((struct fleet_gpus){fleet.items, fleet.count - served.count});
    upgrade_drivers(&choice, fleet, served, first, form);
    choice.first = first->version;
    EACH (release, cuda_releases)
        if (same_major(release->version, choice.first) && !upgrades_for(release, form, choice.served))
            choice.last = release->version;
    /* 12.7 exists only as a driver. */
    if (equal(choice.last, "12.7"))
        choice.last = "12.6";
    return choice;
}

const char *cuda_choice_releases(const struct cuda_choice *choice)
{
    return equal(choice->first, choice->last) ? choice->first : format("%s to %s", choice->first, choice->last);
}

const char *cuda_choice_fix(const struct cuda_choice *choice, const char *action)
{
    if (choice->upgrade)
        action = format("%s, and %s", choice->upgrade, action);
    if (!choice->left_out)
        return action;
    return format("%s; keep a separate image for %s, since no one build serves GPUs so far apart in age", action,
                  choice->left_out);
}

const char *cuda_choice_toolkit(struct fleet_gpus fleet, const char *major)
{
    const struct cuda_choice choice = cuda_choose(fleet, AS_PTX, major);
    if (!choice.first || choice.upgrade || choice.left_out || (major && !same_major(choice.first, major)))
        return NULL;
    return format("a toolkit of CUDA %s", cuda_choice_releases(&choice));
}
