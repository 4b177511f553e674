/* A container as its runtime describes it: the OCI state and the bundle's config.json. Its variables, annotations and
 * command may come from the image, and are untrusted data. */
#pragma once

#include <sys/types.h>

#include "base/json.h"

/* containerd and CRI-O mark each container of a pod with one of these, as "sandbox" or "container". */
#define CRI_CONTAINER_TYPE "io.kubernetes.cri.container-type"
#define CRIO_CONTAINER_TYPE "io.kubernetes.cri-o.ContainerType"

struct credentials {
    uid_t uid;
    gid_t gid;
    LIST(gid_t) groups;
};

struct container_mount {
    const char *destination;
    const char *source; /* may be NULL */
    bool scratch;       /* a tmpfs of the container's own */
};

/* What `check` and `inspect` do beyond a start: they search a whole folder for GPU code. */
struct image_scan {
    const char *folder;       /* "/", or the one environment of this machine that is asked about */
    struct strings waived;    /* the patterns of `check --ignore` */
    volatile uint64_t *files; /* counts the files seen, for another process to show; may be NULL */
};

/* Set when we run under the name of one of NVIDIA's programs, or as LXC's hook. Otherwise all zero. */
struct launcher {
    const char *devices;         /* what nvidia-container-cli was told to give; NULL for any other caller */
    struct strings requirements; /* and the requirements that it was told to check */
    bool inside;           /* we run in the container's namespaces and cgroup, and cannot change its device rules */
    bool manages_devices;  /* the launcher decides who may open a node, so we change no rule and make no node */
    bool leaves_cdi_hooks; /* the spec's entries for nvidia-cdi-hook run this program, so their work is ours */
};

struct container {
    const char *id;
    pid_t pid;               /* 0 when nothing runs */
    const char *sandbox;     /* "gVisor" or "Kata Containers" when that process is such a runtime's, or NULL */
    const char *bundle;      /* the folder of its config.json; may be NULL */
    const char *rootfs;      /* absolute; NULL when the config has none */
    const char *mount_label; /* may be NULL */
    struct strings env;      /* NAME=value */
    struct strings args;
    const char *cwd;
    struct credentials user;
    const char *image_user; /* the USER of an image that `check` reads, which decides only its home; else NULL */
    bool privileged;
    struct strings given; /* the variables that came as options of a launcher or of `check`, by name */
    bool is_bare_image;   /* `check` reads an image, so every other variable is the image's */
    struct launcher launcher;
    const char *job_gpus; /* Slurm's list of its job's GPUs, or "none"; NULL outside a job, and for `check` */
    LIST(struct container_mount) mounts;
    struct strings nodes;   /* what the engine itself puts under /dev, by device entry or by mount */
    struct image_scan scan; /* its folder is NULL at a start */
    json_t *config;         /* numbers may be reals here, since limits can exceed what jansson's integers hold */
};

/* As the process gets it: the last duplicate wins. NULL when unset. */
const char *env_value(struct strings env, const char *name);
/* A value trimmed, and without a pair of quotes around it: an env file's quotes and CRLF reach the container. */
const char *value_as_meant(const char *value);

/* Each gives the value cleaned by value_as_meant, or NULL when it is unset. */
const char *container_variable(const struct container *container, const char *name);
const char *container_annotation(const struct container *container, const char *name);
/* Each of our own options can be given as a variable or as an annotation. The annotation comes from whoever runs the
 * container, and so outranks the variable, which may be the image's. NULL when it is unset or empty; otherwise `source`
 * names the one that was taken. */
const char *container_setting(const struct container *container, const char *variable, const char *annotation,
                              const char **source);

/* The names of the variables that start with a prefix, each once, and no more than `most` of them. */
struct strings container_variables(const struct container *container, const char *prefix, size_t most);
/* Whether a volume is mounted at that path or above it, and so may bring a file that the image lacks. */
bool container_has_in_volume(const struct container *container, const char *path);
/* Whether its device rules allow everything, as --privileged makes them. */
bool container_allows_every_device(const struct container *container);
/* Whether its annotations say that it belongs to a pod, and that Podman made it. An image can forge either. */
bool container_is_marked_by_cri(const struct container *container);
bool container_is_marked_by_podman(const struct container *container);
