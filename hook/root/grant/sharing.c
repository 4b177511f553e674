#include "root/grant/sharing.h"

#include "model/places.h"
#include "root/grant/names.h"

bool job_has(const struct request *request, const struct host *host, const struct device *device)
{
    const char *list = request->container->job_gpus;
    if (!list || device->vendor != (host_has_only_other_gpus(host) ? VENDOR_AMD : VENDOR_NVIDIA))
        return true;
    if (equal(list, "none"))
        return false;
    const struct strings words = split(list, ",");
    /* Slurm counts in the order of gres.conf, which may not be the bus's. The job's device cgroup leaves no doubt. */
    if (host->driver.barred && words.count == host->devices.count - devices_other_gpus(host->devices).count)
        return true;
    for (size_t i = 0; i < words.count && i < MOST_PICKED; i++) {
        const struct device_name name = name_parse(words.items[i]);
        if (name_fits(&name, device, device->index))
            return true;
    }
    return false;
}

bool pick_applies(const struct request *request)
{
    return request->pick.count && request->origins.engine != ENGINE_KUBERNETES;
}

static bool is_granted(const struct grant *grant, const struct device *device)
{
    EACH (granted, grant->devices)
        if (equal(device_id(granted), device_id(device)))
            return true;
    return false;
}

/* Whether the container can open the device whatever the hook does. On WSL2 one node opens every GPU. */
static bool is_open_anyway(const struct container *container, const struct host *host, const struct device *device)
{
    if (host->platform == PLATFORM_WSL)
        return true;
    EACH (mount, container->mounts)
        if (equal(mount->destination, "/dev") && equal(mount->source, "/dev"))
            return true;
    return strings_contain(container->nodes, node_of_device(host, device));
}

/* A GPU that the container can open although it lies outside the container's job, or may not be picked for it. NULL
 * when there is none. */
static const struct device *reachable_foreign_gpu(const struct request *request, const struct host *host,
                                                  const struct grant *grant)
{
    EACH (device, host->devices) {
        const bool of_picked_vendor =
            grant->to_pick && grant->devices.count && device->vendor == grant->devices.items->vendor;
        const bool may_go_unpicked =
            of_picked_vendor && (grant->devices.count > grant->to_pick || !is_granted(grant, device));
        if (device_is_usable(device) && (may_go_unpicked || !job_has(request, host, device)) &&
            is_open_anyway(request->container, host, device))
            return device;
    }
    return NULL;
}

/* One program seldom uses two vendors' GPUs, so a pick is among NVIDIA's, or else AMD's, or else Intel's. */
static struct devices pick_candidates(struct devices granted)
{
    struct devices candidates = {0};
    for (enum vendor vendor = VENDOR_NVIDIA; vendor < VENDOR_SOFTWARE && !candidates.count; vendor++)
        EACH (device, granted)
            if (device->vendor == vendor && device_is_usable(device))
                PUSH(candidates, *device);
    return candidates;
}

static void begin_pick(const struct request *request, struct grant *grant)
{
    const struct pick *pick = &request->pick;
    if (pick->malformed) {
        grant_deny(grant, (struct denial){.kind = DENIED_BAD_PICK});
        return;
    }
    if (!pick->count || !grant->devices.count)
        return;
    if (!pick_applies(request)) {
        grant_deny(grant, (struct denial){.kind = pick->by_any ? DENIED_ANY_IN_POD : DENIED_PICK_IN_POD});
        return;
    }
    if (pick->ignored)
        grant_deny(grant, (struct denial){.kind = DENIED_PICK_OF_MORE});
    grant->devices = pick_candidates(grant->devices);
    grant->to_pick = pick->count;
    if (grant->devices.count < pick->count)
        grant_deny(grant, (struct denial){.kind = DENIED_TOO_FEW, .candidates = candidates_of(grant->devices)});
}

bool sharing_grant(const struct request *request, const struct host *host, struct grant *grant)
{
    begin_pick(request, grant);
    const struct device *foreign = grant->refused ? NULL : reachable_foreign_gpu(request, host, grant);
    if (foreign)
        grant_deny(grant, (struct denial){.kind = DENIED_OTHERS_OPEN, .device = foreign});
    return !grant->refused;
}
