/* The GPUs that a fix has to serve. When `check` judges several hosts, a fix is written for all their GPUs and drivers,
 * so that it is the same on each host and breaks none. */
#pragma once

#include "model/host.h"

struct fleet_gpu {
    const struct device *device;
    unsigned branch;  /* of its driver */
    const char *cuda; /* that the driver supports */
};

/* One of each kind, by rising sm and then CUDA. */
struct fleet_gpus {
    struct fleet_gpu *items;
    size_t count;
};

/* Leaves out a GPU that this gpu-hook does not know, since no build can be named for it. */
void fleet_add(struct fleet_gpus *fleet, const struct driver *driver, struct devices gpus);
/* The fleet's GPUs that can share an image with `own`, which are one host's GPUs. Without a fleet the result is `own`,
 * with `cuda` as their CUDA version. It is empty only if `own` is. */
struct fleet_gpus fleet_around(struct fleet_gpus fleet, struct devices own, const char *cuda);

/* An assumed or saved host does not state its processor, but some GPUs come only with NVIDIA's own. */
bool fleet_gpu_needs_arm(const struct device *gpu);
/* "sm_75, sm_80 and sm_86" */
const char *fleet_sm_names(struct fleet_gpus gpus);
/* "install driver 570.26 or later", or why no driver gives that CUDA version on that GPU (which may be NULL). */
const char *advise_driver(const char *cuda_version, const struct device *gpu);
/* Likewise for `some` of the fleet. It names their hosts when there are others. */
const char *fleet_advise_driver(struct fleet_gpus fleet, struct fleet_gpus some, const char *cuda);
