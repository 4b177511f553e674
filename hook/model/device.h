/* A GPU of any vendor, or a MIG instance: the one type that hosts list, grants select and verdicts judge. */
#pragma once

#include "base/text.h"

enum vendor {
    VENDOR_NVIDIA,
    VENDOR_AMD,
    VENDOR_INTEL,
    VENDOR_SOFTWARE, /* Vulkan on the processor; no device has it */
};

struct mig {
    unsigned index; /* within the parent */
    unsigned gi, ci;
    unsigned gi_minor, ci_minor; /* of the two capability nodes */
    const char *parent_uuid;
};

enum mig_mode {
    MIG_MODE_OFF,
    MIG_MODE_EMPTY, /* on, with no compute instance */
    MIG_MODE_PARTITIONED,
};

/* A MIG instance is a copy of its parent, with its own `uuid`, `memory_mib` and `mig`. Only `name` is never NULL. */
struct device {
    enum vendor vendor;
    unsigned index; /* among that vendor's GPUs; for NVIDIA it is NVML's when no cgroup hides a GPU */
    const char *name;
    const char *address; /* PCI, as in sysfs (0000:06:00.0), or the platform device of an AMD partition */
    const char *uuid;    /* for AMD, the unique id in hex */
    unsigned memory_mib; /* 0 when not known */
    const char *fault;   /* why the driver cannot reach it */
    const char *gfx;     /* AMD's target, such as "90a" */
    /* The rest is NVIDIA's. */
    unsigned sm;
    unsigned minor;    /* of /dev/nvidiaN */
    const char *brand; /* as requirements spell it */
    bool mig_capable;  /* known only to a probe for features */
    enum mig_mode mig_mode;
    bool joining_fabric; /* it waits for the fabric manager */
    bool persistent;     /* in persistence mode */
    bool is_mig;
    struct mig mig;
};

struct devices {
    struct device *items;
    size_t count;
};

struct device device_instance_of(const struct device *parent, const char *uuid, unsigned memory_mib, struct mig mig);

/* The NVIDIA GPUs among the devices, and the parent of each MIG instance, each once. A GPU has the memory of its
 * smallest listed instance, since that is what a program sees. */
struct devices devices_nvidia_gpus(struct devices devices);
struct devices devices_migs(struct devices devices);
/* The GPUs of every vendor but NVIDIA. */
struct devices devices_other_gpus(struct devices devices);
/* The whole NVIDIA GPU of that index, or NULL. */
struct device *devices_gpu(struct devices devices, unsigned index);

/* What names it in records: its UUID, or else its address, or else its number. */
const char *device_id(const struct device *device);
/* "0", or "0:1" for a MIG instance. */
const char *device_number(const struct device *device);
/* A GPU in MIG mode is used only through its instances, and a lost one not at all. */
bool device_is_usable(const struct device *device);

/* As GPU_HOOK_DEVICES spells it. */
const char *vendor_name(enum vendor vendor);
/* A PCI address in any of its spellings, as sysfs has it; or NULL. */
const char *pci_address(const char *text);
/* NVML's number for a brand, and the reverse. 0 is "unknown". */
unsigned brand_number(const char *brand);
const char *brand_name(unsigned number);
/* "GPU 0, GeForce RTX 3080 (sm_86)", or "AMD GPU 0x747e at 0000:03:00.0 (gfx1101)". */
const char *device_label(const struct device *device);

/* The names of the GPUs that `check --sm` and `--gfx` assume. Nothing is known of such a GPU but its target. */
#define ASSUMED_GPU_NAME "an assumed GPU"
#define ASSUMED_AMD_NAME "an assumed AMD GPU"
bool device_is_only_a_target(const struct device *device);
