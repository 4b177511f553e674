#include "root/grant/names.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

enum {
    SHORTEST_UUID_PREFIX = sizeof "GPU-12345678" - 1,
    LONGEST_AMD_INDEX = 8
};

static uint64_t number_in(const char *text)
{
    uint64_t number;
    return parse_number(text, UINT_MAX, &number) ? number : UINT64_MAX;
}

struct device_name name_parse(const char *word)
{
    const char *colon = strrchr(word, ':');
    struct device_name name = {.word = word, .gpu = word, .instance = number_in(colon ? colon + 1 : NULL)};
    if (colon && name.instance != UINT64_MAX)
        name.gpu = copy_part(word, (size_t)(colon - word));
    const char *dash = strchr(name.gpu, '-');
    name.address = or_else(pci_address(name.gpu), name.gpu);
    name.minor = number_in(after(name.gpu, "/dev/nvidia"));
    name.first = number_in(copy_part(name.gpu, strcspn(name.gpu, "-")));
    name.last = dash ? number_in(dash + 1) : name.first;
    if (name.first == UINT64_MAX || name.last == UINT64_MAX) {
        name.first = 1;
        name.last = 0;
    }
    return name;
}

bool name_is_of_mig(const struct device_name *name)
{
    return after_nocase(name->word, "MIG-") || name->instance != UINT64_MAX;
}

static bool is_index(const struct device_name *name, uint64_t index)
{
    return name->first == index && name->last == index;
}

static bool starts_uuid(const char *word, const char *uuid)
{
    return strlen(word) >= SHORTEST_UUID_PREFIX && after_nocase(uuid, word);
}

static bool fits_gpu(const struct device_name *name, const struct device *gpu, const char *uuid)
{
    return is_index(name, gpu->index) || starts_uuid(name->gpu, uuid) || equal(name->address, gpu->address) ||
           name->minor == gpu->minor;
}

/* Before driver 470 an instance's UUID was MIG-<GPU's UUID>/<gi>/<ci>, of which no shorter part is unique. */
static bool fits_instance(const struct device_name *name, const struct device *instance)
{
    const struct mig *mig = &instance->mig;
    if (name->instance != UINT64_MAX)
        return name->instance == mig->index && fits_gpu(name, instance, mig->parent_uuid);
    char place[32];
    snprintf(place, sizeof place, "/%u/%u", mig->gi, mig->ci);
    return equal(after_nocase(after_nocase(name->word, "MIG-"), or_else(mig->parent_uuid, "")), place) ||
           (starts_uuid(name->word, instance->uuid) && !strchr(instance->uuid, '/'));
}

bool name_fits(const struct device_name *name, const struct device *device, uint64_t other_gpu_index)
{
    if (device->is_mig)
        return fits_instance(name, device);
    if (name->instance != UINT64_MAX)
        return false;
    if (device->vendor == VENDOR_NVIDIA)
        return fits_gpu(name, device, device->uuid);
    return equal(name->address, device->address) || is_index(name, other_gpu_index);
}

bool name_fits_amd(const struct device_name *name, const struct device *device)
{
    const char *hex = after_nocase(name->word, "0x");
    if (device->vendor != VENDOR_AMD || name->instance != UINT64_MAX)
        return false;
    if (!hex && strlen(name->word) <= LONGEST_AMD_INDEX)
        return name->first <= device->index && device->index <= name->last;
    hex = or_else(hex, name->word);
    return equal_nocase(hex + strspn(hex, "0"), device->uuid) || equal(name->address, device->address);
}
