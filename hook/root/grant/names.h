/* The names by which a container can ask for a device. A word is parsed once, and then matched with no allocation. */
#pragma once

#include "model/device.h"

struct device_name {
    const char *word;
    const char *gpu;      /* the part that names a GPU: all of it, or what precedes ":<instance>" */
    const char *address;  /* that part as a PCI address, or as it is */
    uint64_t first, last; /* that part as an index or a range; first > last when it is neither */
    uint64_t minor;       /* from /dev/nvidiaN; UINT64_MAX for any other word */
    uint64_t instance;    /* likewise, from <gpu>:<instance> */
};

struct device_name name_parse(const char *word);
bool name_is_of_mig(const struct device_name *name);
/* Whether the name means that device, in the syntax of NVIDIA_VISIBLE_DEVICES. `other_gpu_index` is the index that
 * another vendor's GPU has there, or UINT64_MAX. */
bool name_fits(const struct device_name *name, const struct device *device, uint64_t other_gpu_index);
/* The same in the syntax of AMD_VISIBLE_DEVICES: an index, a range, a unique id or an address. */
bool name_fits_amd(const struct device_name *name, const struct device *device);
