#include "model/feature.h"

#include "model/request.h"

const struct feature features[] = {
    {.name = "GDS",
     .variable = "NVIDIA_GDS",
     .on = "enabled",
     .nodes = "/dev/nvidia-fs*",
     .files = "/run/udev /etc/cufile.json"},
    {.name = "MOFED",
     .variable = "NVIDIA_MOFED",
     .on = "enabled",
     .nodes = "/dev/infiniband/uverbs* /dev/infiniband/rdma_cm"},
    {.name = "GDRCOPY", .variable = "NVIDIA_GDRCOPY", .on = "enabled", .nodes = "/dev/gdrdrv"},
    {.name = "NVSWITCH", .variable = "NVIDIA_NVSWITCH", .on = "enabled", .nodes = "/dev/nvidia-nvswitch*"},
    {.name = FEATURE_ALL_CSV, .variable = "NVIDIA_REQUIRE_JETPACK", .on = FEATURE_ALL_CSV},
    {0},
};

struct extras extras_all(void)
{
    struct extras extras = {0};
    for (const struct feature *feature = features; feature->name; feature++)
        PUSH(extras, {.name = feature->name, .variable = feature->variable});
    PUSH(extras, {.name = EXTRA_IMEX, .variable = IMEX_CHANNELS});
    PUSH(extras, {.name = EXTRA_MIG, .variable = MIG_CONFIG});
    PUSH(extras, {.name = EXTRA_MIG, .variable = MIG_MONITOR});
    PUSH(extras, {.name = EXTRA_MPS, .variable = MPS_VARIABLE});
    PUSH(extras, {.name = EXTRA_OTHER_VENDORS, .variable = AMD_DEVICES});
    return extras;
}
