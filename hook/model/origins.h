/* Who set each of a container's variables and annotations: its user or its image. People grant devices, and an image
 * can only narrow a grant. A spec does not show which variables came from the image, so root/request/origins.c asks the
 * engine's records. */
#pragma once

#include "base/text.h"

enum engine_kind {
    ENGINE_OTHER, /* a plain bundle, ctr, nerdctl, BuildKit, LXC or a launcher */
    ENGINE_DOCKER,
    ENGINE_PODMAN,
    ENGINE_PODMAN_BUILD, /* or Buildah */
    ENGINE_KUBERNETES,
};

/* How the device plugin tells us what a pod was given, as `gpu-hook setup --strategy` chose. Strictest first. */
enum pod_strategy {
    STRATEGY_UNSET,
    STRATEGY_MOUNTS,
    STRATEGY_CDI,
    STRATEGY_UUID,
    STRATEGY_ENV,
};

enum origin {
    ORIGIN_UNKNOWN,
    ORIGIN_USER,
    ORIGIN_IMAGE,
};

struct origins {
    enum engine_kind engine;
    enum pod_strategy strategy; /* of a pod */
    bool chosen;    /* someone chose gpu-hook by name, so that any variable asks for GPUs, as under NVIDIA's toolkit */
    bool gpus_flag; /* the last NVIDIA_VISIBLE_DEVICES is the one that Docker's --gpus appended */
    /* The names of variables and annotations. One that is in neither list is of unknown origin. */
    struct strings users, images;
};

enum origin origin_of(const struct origins *origins, const char *name);

const char *strategy_name(enum pod_strategy strategy);
/* From any spelling, the device plugin's own included. STRATEGY_UNSET for an unknown one. */
enum pod_strategy strategy_named(const char *text);
