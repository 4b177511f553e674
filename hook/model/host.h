/* The host's GPU stack as plain data: probed live, read from a saved file, or assumed from a few facts. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "model/device.h"

enum platform {
    PLATFORM_LINUX,
    PLATFORM_WSL,
    PLATFORM_TEGRA,
};

/* Of NVIDIA's driver. */
enum driver_state {
    DRIVER_READY,
    DRIVER_NO_GPU,       /* `detail`, if any, lists the GPUs that the loaded module has not started */
    DRIVER_NO_MODULE,    /* `detail` lists the GPUs on the PCI bus */
    DRIVER_NO_LIBRARIES, /* `detail` lists the places searched */
    DRIVER_MISMATCH,     /* `detail` is the version of the libraries */
    DRIVER_NVML_FAILED,  /* `detail` is the cause */
    DRIVER_WSL_FAILED,   /* `detail` is the step that failed */
};

enum file_kind {
    FILE_LIBRARY,
    FILE_PROGRAM,
    FILE_FIRMWARE,
    FILE_DATA,
    FILE_SOCKET,
    FILE_LIBRARY32,
    FILE_FIXED, /* a file or folder that keeps its place: `name` is that absolute path */
    FILE_PIPES, /* likewise, and writable */
};

struct driver_file {
    enum file_kind kind;
    unsigned capabilities; /* given when any of these is granted */
    const char *name;
    const char *path;    /* with no link on the way */
    const char *soname;  /* libraries only */
    const char *lacks;   /* a library of the same driver that it needs and the host does not have, or NULL */
    const char *feature; /* given only with this one, unless NULL */
    bool folder;
};

/* A folder of forward-compatibility libraries, on the host or in an image. model/compat.h has the rules. */
struct compat {
    const char *folder;
    const char *driver_version;      /* of its libcuda */
    const char *cuda_version;        /* this and the lists come from a note that older packages lack */
    struct strings branches, brands; /* numbers: the drivers and NVML brands that it supports */
    LIST(struct driver_file) files;  /* its libraries, one for each SONAME */
    const char *fault;               /* why a host package is unusable ("has a damaged X"), or NULL */
};

struct compats {
    struct compat *items;
    size_t count;
};

enum manifest_kind {
    MANIFEST_VULKAN_ICD,
    MANIFEST_VULKAN_LAYER,
    MANIFEST_EGL_VENDOR,
    MANIFEST_EGL_PLATFORM,
    MANIFEST_OPENCL,
};

struct manifest {
    enum manifest_kind kind;
    const char *path;
    const char *library;     /* as written; for layers, the first one's */
    const char *api_version; /* Vulkan ICDs only */
    const char *content;
};

/* Part of a Vulkan driver other than NVIDIA's. */
struct shared_library {
    const char *name;
    const char *path;
    const char *glibc; /* the version that it needs; may be NULL */
    struct strings needed;
};

struct toolkit_part {
    const char *source;
    const char *name; /* relative to the toolkit */
    bool folder;
};

struct toolkit {
    const char *path;
    const char *version;
    LIST(struct toolkit_part) parts; /* none for a self-contained folder */
    struct strings entries;          /* "bin/ptxas", "include/cuda.h", "lib64/libcudart.so" */
    const char *library_dir;         /* where the lib64 entries lie in it, and likewise the headers */
    const char *include_dir;
    const char *newest_glibc; /* that its headers compile with; NULL when no limit is known */
};

struct node {
    const char *path; /* as a container knows it */
    const char *source;
    dev_t device;
    const char *pci;     /* for a DRM node, the address of its GPU */
    const char *feature; /* given only with this one, unless NULL */
    bool restricted;     /* not every user may open it */
    const char *by_path; /* on Jetson, the host's link to it in /dev/dri/by-path */
};

struct nodes {
    struct node *items;
    size_t count;
};

/* NVIDIA's driver as it is installed. It changes only with its files, so it can be cached. */
struct driver {
    enum driver_state state;
    const char *detail;
    const char *version; /* the loaded module's, or NULL */
    const char *cuda_version;
    LIST(struct driver_file) files;
    LIST(struct driver_file) vanished; /* what the host had a moment ago, or when the copy was kept, and has not now */
    LIST(struct manifest) manifests;   /* with every other vendor's Vulkan ICD */
    const char *linux_driver;          /* on WSL2, a libcuda that should not be there */
    const char *distribution;          /* ID and ID_LIKE of the os-release file beside it, as written there */
    bool kept;                         /* the host's own files are not whole, and these are the kept copy's */
    const char *installed;             /* then the version of the host's libraries, if that is another */
    /* In words, the GPUs that the module lists and NVML does not: those that failed, and those that this process may
     * not open. Each is NULL when there is none. */
    const char *unstarted, *barred;
    bool unmanaged_switch;  /* there is an NVSwitch, and no sign of the fabric manager */
    uid_t mps_owner;        /* of MPS's folder when that is not root, which keeps it out of `files`; otherwise 0 */
    struct compats compats; /* oldest CUDA first, whether or not they suit this driver */
    bool compats_off;       /* the host's settings forbid them, so none was looked for */
};

/* What NVIDIA's kernel module says of itself. */
struct kernel_module {
    bool open;
    unsigned imex_major, mig_config_minor, mig_monitor_minor; /* 0 when it has none */
    /* The files of /proc/driver/nvidia that a container gets copies of. Each may be NULL. */
    const char *proc_version, *proc_params, *proc_registry;
};

struct toolkits {
    LIST(struct toolkit) usable;
    struct strings windows; /* folders that were found, and are of no use to Linux */
};

struct mesa {
    LIST(struct shared_library) libraries;
};

struct host {
    bool assumed;  /* only the driver's version and the GPUs' sm are known */
    bool rootless; /* the prober could make no node */
    enum platform platform;
    struct kernel_module module;
    struct driver driver;
    struct devices devices; /* NVIDIA's GPUs, then their MIG instances, then the other vendors' GPUs */
    struct nodes nodes;
    struct toolkits toolkits;
    struct mesa mesa;
};

enum mig_need {
    MIG_UNWANTED,
    MIG_IF_ANY,
    MIG_NAMED,
};

/* What a probe must find out. The rest is skipped, to keep a start short. */
struct host_needs {
    unsigned capabilities;
    bool nvidia, other_vendors;
    bool features; /* and MIG's config and monitor capabilities */
    enum mig_need mig;
    bool starting; /* a container is starting; only then are modules loaded and nodes made */
};

/* Makes a host from a driver version, with one GPU for each item of `sms`. `brand` may be NULL. */
bool host_assume(struct strings sms, const char *driver, const char *brand, struct host *host, struct error *error);
/* Adds an AMD GPU for each target, such as "gfx1100" or "90a". A zeroed host becomes one with no NVIDIA driver. */
bool host_assume_amd(struct strings targets, struct host *host, struct error *error);

/* Whether the host has other vendors' GPUs and nothing of NVIDIA's, in which case those GPUs serve a request for any
 * GPU. */
bool host_has_only_other_gpus(const struct host *host);

/* Each returns NULL when there is none. A library answers to its file name and to its SONAME. */
const struct driver_file *driver_library(const struct driver *driver, const char *name);
const struct manifest *driver_manifest(const struct driver *driver, enum manifest_kind kind);
const struct shared_library *mesa_library(const struct mesa *mesa, const char *name);
const struct node *nodes_at(struct nodes nodes, const char *path);
/* The node that a container needs for this device and for no other. NULL for a GPU that has no render node. */
const char *node_of_device(const struct host *host, const struct device *device);
/* On Jetson, the GPU that a node drives; NULL for one that all share. GPU 0 is the board's own, which has many nodes.
 */
const struct device *jetson_node_owner(const struct host *host, const char *path);
/* The Vulkan version of NVIDIA's driver, from its manifest. With no manifest, the lowest version that the driver's
 * branch supports. */
const char *host_vulkan_version(const struct host *host);
