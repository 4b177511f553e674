#include "model/device.h"

#include <stdlib.h>
#include <string.h>

/* By nvmlBrandType_t, spelt as NVIDIA's hook spells them. */
static const char *const brands[] = {"unknown",   "quadro",    "tesla",  "nvs",        "grid",    "geforce",
                                     "titan",     "vapps",     "vpc",    "vcs",        "vws",     "cloudgaming",
                                     "quadrortx", "nvidiartx", "nvidia", "geforcertx", "titanrtx"};

struct device device_instance_of(const struct device *parent, const char *uuid, unsigned memory_mib, struct mig mig)
{
    struct device instance = *parent;
    instance.is_mig = true;
    instance.mig = mig;
    instance.mig.parent_uuid = parent->uuid;
    instance.uuid = uuid;
    instance.memory_mib = memory_mib;
    return instance;
}

struct device *devices_gpu(struct devices devices, unsigned index)
{
    EACH (device, devices)
        if (device->vendor == VENDOR_NVIDIA && !device->is_mig && device->index == index)
            return device;
    return NULL;
}

struct devices devices_nvidia_gpus(struct devices devices)
{
    struct devices gpus = {0};
    EACH (device, devices) {
        if (device->vendor != VENDOR_NVIDIA)
            continue;
        struct device *known = devices_gpu(gpus, device->index);
        struct device gpu = *device;
        if (gpu.is_mig)
            gpu.uuid = gpu.mig.parent_uuid;
        gpu.is_mig = false;
        if (!known)
            PUSH(gpus, gpu);
        else if (gpu.memory_mib && (gpu.memory_mib < known->memory_mib || !known->memory_mib))
            known->memory_mib = gpu.memory_mib;
    }
    return gpus;
}

struct devices devices_migs(struct devices devices)
{
    struct devices migs = {0};
    EACH (device, devices)
        if (device->is_mig)
            PUSH(migs, *device);
    return migs;
}

struct devices devices_other_gpus(struct devices devices)
{
    struct devices other_gpus = {0};
    EACH (device, devices)
        if (device->vendor != VENDOR_NVIDIA)
            PUSH(other_gpus, *device);
    return other_gpus;
}

const char *device_number(const struct device *device)
{
    return device->is_mig ? format("%u:%u", device->index, device->mig.index) : format("%u", device->index);
}

const char *device_id(const struct device *device)
{
    const char *id = or_else(device->uuid, device->address);
    return id ? id : device_number(device);
}

bool device_is_usable(const struct device *device)
{
    return !device->fault && (device->is_mig || device->mig_mode == MIG_MODE_OFF);
}

const char *vendor_name(enum vendor vendor)
{
    static const char *const names[] = {"nvidia", "amd", "intel", "software"};
    return names[vendor];
}

const char *pci_address(const char *text)
{
    if (!strchr(text, ':') || !strchr(text, '.'))
        return NULL;
    const struct strings parts = split(text, ":.");
    if (parts.count < 3 || parts.count > 4)
        return NULL;
    unsigned long numbers[4] = {0};
    for (size_t i = 0; i < parts.count; i++) {
        char *end;
        numbers[i + 4 - parts.count] = strtoul(parts.items[i], &end, 16);
        if (*end)
            return NULL;
    }
    return format("%04lx:%02lx:%02lx.%lx", numbers[0], numbers[1], numbers[2], numbers[3]);
}

unsigned brand_number(const char *brand)
{
    for (unsigned i = 0; i < COUNT(brands); i++)
        if (equal_nocase(brands[i], brand))
            return i;
    return 0;
}

const char *brand_name(unsigned number)
{
    return brands[number < COUNT(brands) ? number : 0];
}

bool device_is_only_a_target(const struct device *device)
{
    return equal(device->name, ASSUMED_GPU_NAME) || equal(device->name, ASSUMED_AMD_NAME);
}

const char *device_label(const struct device *device)
{
    if (device_is_only_a_target(device))
        return device->gfx ? format("a gfx%s GPU", device->gfx) : format("an sm_%u GPU", device->sm);
    if (device->vendor != VENDOR_NVIDIA)
        return format("%s at %s%s", device->name, device->address, device->gfx ? format(" (gfx%s)", device->gfx) : "");
    return format("GPU %u, %s%s", device->index, device->name, device->sm ? format(" (sm_%u)", device->sm) : "");
}
