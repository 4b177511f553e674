/* All that a container may get: its devices, their nodes, and the host files that may be mounted. It follows from the
 * request and the host alone, so nothing in an image can add to it. */
#pragma once

#include "model/feature.h"
#include "model/host.h"
#include "model/pick.h"

/* Why part of a request is not granted. Root records the facts, and confined/verdict/denials.c puts them in words. */
enum denial_kind {
    /* These refuse the container. */
    DENIED_SANDBOXED,
    DENIED_LIST_TOO_LONG,
    DENIED_UNKNOWN_CAPABILITY,
    DENIED_BARRED_CAPABILITY,
    DENIED_DRIVER,
    DENIED_UNKNOWN_DEVICE,
    DENIED_AMBIGUOUS_DEVICE,
    DENIED_NOT_OFFERED,
    DENIED_GPU_LOST,
    DENIED_CDI_STALE,
    DENIED_NEEDS_PRIVILEGE,
    DENIED_NO_MIG_MANAGEMENT,
    DENIED_NO_IMEX,
    DENIED_BAD_CHANNELS,
    DENIED_BAD_PICK,
    DENIED_TOO_FEW,
    DENIED_OTHERS_OPEN,
    DENIED_OUTSIDE_JOB,
    DENIED_ANY_IN_POD,
    /* With these the container starts, and gets a warning. */
    DENIED_NOT_A_GRANT,
    DENIED_EXTRAS,
    DENIED_NONE_OFFERED,
    DENIED_OFFER_DECLINED,
    DENIED_NO_FEATURE,
    DENIED_NONE_IN_JOB,
    DENIED_PICK_IN_POD,
    DENIED_PICK_OF_MORE,
    DENIED_PICK_UNSURE,
};

struct denial {
    enum denial_kind kind;
    const char *source;           /* what asked */
    const char *word;             /* what it asked for; may be NULL */
    const struct device *device;  /* in the host's list; may be NULL */
    struct extras extras;         /* of DENIED_EXTRAS */
    struct candidates candidates; /* of DENIED_TOO_FEW */
};

struct granted_node {
    const char *path, *source;
    dev_t device;
    bool remake;         /* the container gets a node of its own, which any user may open */
    const char *by_path; /* for a DRM node, the link to it in /dev/dri/by-path; else NULL */
};

struct granted_file {
    const char *path; /* on the host, with no link on the way */
    mode_t type;      /* S_IFREG, S_IFDIR or S_IFSOCK */
    bool writable;
};

struct grant {
    LIST(struct denial) denials;
    bool refused;  /* then there is no node or file */
    bool selected; /* the devices were settled, and there is something to serve: a device, the driver or software */
    unsigned capabilities;
    struct devices devices;
    unsigned to_pick;       /* unless 0, only so many of the devices will be given, and none has its nodes yet */
    bool nvidia;            /* NVIDIA's driver is given, even if no GPU is */
    bool instead_of_nvidia; /* other vendors' GPUs answer a request for NVIDIA's, on a host that has none */
    bool cdi_hooks;         /* NVIDIA's CDI spec brings the driver, and leaves the work of its hooks to us */
    bool software;
    struct strings features;
    LIST(unsigned) imex_channels;
    bool mig_config, mig_monitor, mps;
    struct extras withheld;                /* asked for, but not by someone who may grant them */
    LIST(struct driver_file) driver_files; /* NVIDIA's files that gpu-hook must add itself */
    bool takes_compat;                     /* the settings, the host and the route allow a package of the host's */
    struct compats compats;                /* those that suit the driver and one of the GPUs, oldest CUDA first */
    struct strings proc_paths;             /* what is shown of /proc/driver/nvidia */
    LIST(struct granted_node) nodes;
    LIST(struct granted_file) files;
};

bool denial_refuses(enum denial_kind kind);
void grant_deny(struct grant *grant, struct denial denial);
/* Makes the pick: leaves only the chosen devices, or refuses the grant when too few are available. */
void grant_choose(struct grant *grant, struct candidates candidates);
