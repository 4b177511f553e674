/* Made-up hosts and containers, for the tests of the pure stages: fuzz targets, tables and properties. */
#pragma once

#include "model/request.h"
#include "root/start/validate.h"

enum world {
    TWO_GPUS,        /* indexes 0 and 1, with minors 1 and 0 */
    MIG_HOST,        /* GPU 0 with the instances 0:0 and 0:1, and a whole GPU 1 */
    MIXED_HOST,      /* TWO_GPUS, an Intel GPU and two AMD GPUs */
    ONLY_OTHER_GPUS, /* those three GPUs, in that order */
    LOST_GPU,        /* TWO_GPUS, of which GPU 1 does not answer */
    UNSTARTED,       /* an NVIDIA GPU that NVML does not list, and the three GPUs */
    JETSON,          /* one GPU, and a node that only another CSV list names */
    NOTHING_HOST,
    WORLDS
};

struct host world_host(enum world world);
/* The shortest name that a user would type for it: "0", "0:1", or the address of another vendor's GPU. */
const char *world_name(const struct device *device);

/* `words` are separated by spaces: NAME=value is a variable, @name=value an annotation, cdi:NAME[/MINOR] a hook entry
 * of our CDI spec, mount:NAME a mount of the device plugin's, node:PATH a device entry, and "privileged" is that.
 *
 * The container is a plain bundle, whose variables are of unknown origin, unless these say otherwise: user: or image:
 * before a variable or an annotation; gpus:LIST for Docker's --gpus; engine:docker, engine:podman or engine:pod;
 * strategy:NAME for a pod; and "chosen" for `setup --default podman`. */
struct container world_container(const char *words);
struct settings world_settings(const char *json);

/* All of a start but its I/O, on an empty image: the grant, the verdict, the plan, the answer and its validation. */
struct start {
    struct request request;
    struct grant grant;
    struct bytes answer;
    struct judgement judgement;
};

struct start *world_start(const struct container *container, const struct settings *settings, const struct host *host);
