#include "tools/fleet/host_names.h"

#include "base/version.h"
#include "model/compat.h"
#include "tools/fleet/gpu_models.h"

static const char *target_of(const struct device *device)
{
    if (device->gfx)
        return format("gfx%s", device->gfx);
    return device->sm ? format("sm_%u", device->sm) : NULL;
}

static const char *short_name(const struct device *device)
{
    struct gpu_model model;
    const char *name = gpu_model_find(device->name, &model, NULL) ? model.name : device->name;
    if (device_is_only_a_target(device))
        return target_of(device);
    name = or_else(after(name, "NVIDIA "), or_else(after(name, "NVIDIA-"), name));
    return or_else(after(name, "GeForce "), or_else(after(name, "GeForce-"), name));
}

static const char *name_without_host(const struct fleet_host *fleet_host)
{
    if (!fleet_host->unknown)
        return fleet_host->name;
    return fleet_host->product ? format("%s, not judged", fleet_host->product) : "unknown GPU";
}

/* " + compat 13.1, 13.2", for the packages that suit all its GPUs; or nothing. */
static const char *with_compats(const struct host *host)
{
    struct strings versions = {0};
    EACH (compat, host->driver.compats)
        if (!compat_host_obstacle(compat, &host->driver, devices_nvidia_gpus(host->devices)))
            strings_add_once(&versions, compat->cuda_version);
    return versions.count ? format(" + compat %s", join(versions, ", ")) : "";
}

const char *fleet_host_title(const struct fleet_host *fleet_host)
{
    const struct host *host = fleet_host->host;
    if (!host)
        return name_without_host(fleet_host);
    struct strings names = {0};
    EACH (device, host->devices)
        strings_add_once(&names, short_name(device));
    strings_sort(names);
    const char *gpus = names.count ? join(names, " + ") : "no GPU";
    return host->driver.version ? format("%s, %u%s", gpus, version_field(host->driver.version, 0), with_compats(host))
                                : gpus;
}

static const char *device_kind(const struct device *device)
{
    const char *name = short_name(device);
    struct strings details = {0};
    if (target_of(device) && !equal(target_of(device), name))
        PUSH(details, target_of(device));
    if (device->memory_mib)
        PUSH(details, format("%u MiB", device->memory_mib));
    if (device->fault)
        PUSH(details, "lost");
    return format("%s%s%s", device->is_mig ? "MIG instance of " : "", name,
                  details.count ? format(" (%s)", join(details, ", ")) : "");
}

const char *fleet_host_kind(const struct fleet_host *fleet_host)
{
    const struct host *host = fleet_host->host;
    if (!host)
        return name_without_host(fleet_host);
    struct strings kinds = {0}, words = {0};
    EACH (device, host->devices)
        PUSH(kinds, device_kind(device));
    strings_sort(kinds);
    for (size_t first = 0, next = 0; first < kinds.count; first = next) {
        while (next < kinds.count && equal(kinds.items[next], kinds.items[first]))
            next++;
        PUSH(words, format("%zu x %s", next - first, kinds.items[first]));
    }
    PUSH(words,
         host->driver.version ? format("driver %s%s", host->driver.version, with_compats(host)) : "no NVIDIA driver");
    if (fleet_host->processor)
        PUSH(words, fleet_host->processor->oci_name);
    return join(words, ", ");
}
