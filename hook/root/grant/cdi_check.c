#include "root/grant/cdi_check.h"

#include <limits.h>

#include "model/places.h"
#include "root/grant/names.h"

/* A node of the same kind as `path` that the engine gave the container in its place, or NULL. */
static const char *substitute(const struct container *container, const char *kind, const char *path)
{
    EACH (node, container->nodes)
        if (parse_number(after(*node, kind), UINT_MAX, &(uint64_t){0}) && !strings_contain(container->nodes, path))
            return *node;
    return NULL;
}

static const char *wrong_node(const struct container *container, const struct cdi_device *entry,
                              const struct device *device)
{
    if (entry->minor && !equal(entry->minor, format("%u", device->minor)))
        return format("/dev/nvidia%s", entry->minor);
    const char *wrong = substitute(container, "/dev/nvidia", node_of_gpu(device));
    if (wrong || !device->is_mig)
        return wrong;
    return or_else(substitute(container, NODE_CAPABILITY_PREFIX, node_of_capability(device->mig.gi_minor)),
                   substitute(container, NODE_CAPABILITY_PREFIX, node_of_capability(device->mig.ci_minor)));
}

void cdi_check(const struct request *request, const struct host *host, struct grant *grant)
{
    EACH (entry, request->cdi_devices) {
        if (equal(entry->name, "all") || equal(entry->name, ANY_GPU) || host->platform != PLATFORM_LINUX)
            continue;
        const struct device_name name = name_parse(entry->name);
        const struct device *named = NULL;
        EACH (device, host->devices)
            if (name_fits(&name, device, UINT64_MAX))
                named = device;
        const char *wrong = named ? wrong_node(request->container, entry, named) : NULL;
        if (host->driver.state != DRIVER_READY)
            grant_deny(grant, (struct denial){.kind = DENIED_DRIVER});
        else if (!named)
            grant_deny(
                grant,
                (struct denial){.kind = DENIED_UNKNOWN_DEVICE, .source = request->offered.source, .word = entry->name});
        else if (wrong)
            grant_deny(grant, (struct denial){.kind = DENIED_CDI_STALE,
                                              .source = request->offered.source,
                                              .word = wrong,
                                              .device = named});
    }
}
