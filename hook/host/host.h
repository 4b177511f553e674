/* The host's GPU stack as plain data: probed live, read from a saved file, or assumed from a few facts. */
#pragma once

#include <sys/types.h>

#include "base/json.h"

enum driver_state {
    DRIVER_READY,
    DRIVER_NO_GPU,
    DRIVER_NO_MODULE,    /* `detail` lists the cards on the PCI bus */
    DRIVER_NO_LIBRARIES, /* `detail` lists the places searched */
    DRIVER_MISMATCH,     /* `detail` is the version of the libraries */
    DRIVER_NVML_FAILED,  /* `detail` is the cause */
};

struct gpu {
    unsigned index; /* NVML's, which users name */
    unsigned minor; /* of /dev/nvidiaN */
    unsigned sm;
    unsigned memory_mib; /* 0 when not known */
    const char *uuid;
    const char *pci; /* as in sysfs: 0000:06:00.0 */
    const char *name;
    const char *brand; /* as requirements spell it; NULL when not known */
    const char *fault; /* why NVML cannot reach it, or NULL */
};

enum file_kind {
    FILE_LIBRARY,
    FILE_PROGRAM,
    FILE_FIRMWARE,
    FILE_DATA,
    FILE_SOCKET,
};

struct driver_file {
    enum file_kind kind;
    unsigned capabilities; /* given when any of these is granted */
    const char *name;
    const char *path;
    const char *soname; /* libraries only */
    const char *lacks;  /* a library of the same driver that it needs and the host does not have, or NULL */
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

struct toolkit_part {
    const char *source;
    const char *name; /* relative to the toolkit */
};

struct toolkit {
    const char *path;
    const char *version;
    LIST(struct toolkit_part) parts; /* none for a self-contained folder */
    struct strings entries;          /* "bin/ptxas", "include/cuda.h", "lib64/libcudart.so" */
    const char *library_dir;         /* where the lib64 entries lie in it, and likewise the headers */
    const char *include_dir;
};

struct node {
    const char *path; /* as a container knows it */
    const char *source;
    dev_t device;
    const char *pci; /* for a DRM node, its GPU */
};

struct host {
    bool assumed; /* only the driver's version and the GPUs' sm are known */
    enum driver_state state;
    const char *detail;
    const char *driver_version; /* the loaded module's, or NULL */
    bool open_module;
    const char *cuda_version;
    LIST(struct gpu) gpus;
    LIST(struct driver_file) files;
    LIST(struct manifest) manifests;
    LIST(struct toolkit) toolkits;
    LIST(struct node) nodes;
    /* The files of /proc/driver/nvidia that a container gets copies of. Each may be NULL. */
    const char *proc_version, *proc_params, *proc_registry;
};

struct host_options {
    const char *driver_root;
    struct strings toolkit_paths; /* none when toolkits are of no interest */
    unsigned timeout_ms;
};

/* Never fails: what is wrong with the host is part of the answer. */
struct host host_probe(const struct host_options *options);
/* `sms` has a GPU's sm an item. `brand` may be NULL. */
bool host_assume(struct strings sms, const char *driver, const char *brand, struct host *host, struct error *error);

/* Each returns NULL when the host has none. A library answers to its file name and to its SONAME. */
const struct driver_file *host_library(const struct host *host, const char *name);
const struct node *host_node(const struct host *host, const char *path);
const struct manifest *host_driver_manifest(const struct host *host, enum manifest_kind kind);
/* The Vulkan version of NVIDIA's driver: its manifest's or, without one, the least that its branch gives. */
const char *host_vulkan_version(const struct host *host);
/* The SONAMEs that the host's Vulkan drivers need, if the capabilities include graphics. */
struct strings host_vulkan_libraries(const struct host *host, unsigned capabilities);
/* A PCI address in any of its spellings, as sysfs has it; or NULL. */
const char *pci_address(const char *text);
