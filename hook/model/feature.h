/* The extras: devices and host files that a container can get beside its GPUs, if its user asks or the admin's settings
 * allow. */
#pragma once

#include <stddef.h>

#define IMEX_CHANNELS "NVIDIA_IMEX_CHANNELS"
#define MIG_CONFIG "NVIDIA_MIG_CONFIG_DEVICES"
#define MIG_MONITOR "NVIDIA_MIG_MONITOR_DEVICES"
#define MPS_VARIABLE "CUDA_MPS_PIPE_DIRECTORY"
#define MPS_FOLDER "/tmp/nvidia-mps"

#define EXTRA_IMEX "IMEX"
#define EXTRA_MIG "MIG"
#define EXTRA_MPS "MPS"
#define EXTRA_OTHER_VENDORS "other-vendors"

struct extra {
    const char *name;     /* in the setting unprivileged_features */
    const char *variable; /* that asks for it */
};

struct extras {
    struct extra *items;
    size_t count;
};

/* The features, and the extras that have rules of their own. */
struct extras extras_all(void);

/* On Jetson, marks the files and nodes that a container gets only with NVIDIA_REQUIRE_JETPACK=csv-mounts=all. */
#define FEATURE_ALL_CSV "csv-mounts=all"

/* An extra that is a set of nodes, switched on by a variable such as NVIDIA_GDS=enabled. */
struct feature {
    const char *name;     /* "GDS" */
    const char *variable; /* switches it on with the value `on` */
    const char *on;
    const char *nodes; /* shell patterns, between spaces; NULL when Jetson's lists name them */
    const char *files; /* given only beside a node */
};

/* Ends with a zeroed row. */
extern const struct feature features[];
