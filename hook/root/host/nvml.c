#include "root/host/nvml.h"

#include <unistd.h>

#include "base/file.h"
#include "base/version.h"
#include "model/cuda.h"
#include "model/places.h"
#include "root/host/kernel_module.h"
#include "root/host/vendor_library.h"

/* The part of NVML's ABI that is used here. Every call returns 0 for success. */
enum {
    TEXT_SIZE = 96,
    MOST_GPUS = 255,
    MOST_PROGRAMS = 1024,
    FABRIC_IN_PROGRESS = 2,
    SM_OF_GB10 = 121,
    NVML_NOT_SUPPORTED = 3,
    NVML_NOT_FOUND = 6,
    NVML_INSUFFICIENT_SIZE = 7,
    NVML_NO_FUNCTION = 13
};
typedef struct nvml_device *nvml_device;

struct nvml_pci {
    char legacy_address[16];
    unsigned domain, bus, device, device_id, subsystem_id;
    char address[32];
};

struct nvml_memory {
    unsigned long long total, free, used;
};

struct nvml_fabric {
    unsigned char cluster[16];
    unsigned status, clique;
    unsigned char state;
};

/* Only the first one's `pid` is read. The size has changed between drivers, and is at most this. */
struct nvml_process {
    unsigned pid;
    unsigned long long rest[3];
};

struct nvml {
    int (*Init_v2)(void);
    int (*Shutdown)(void);
    const char *(*ErrorString)(int);
    int (*SystemGetCudaDriverVersion)(int *);
    int (*DeviceGetCount_v2)(unsigned *);
    int (*DeviceGetHandleByIndex_v2)(unsigned, nvml_device *);
    int (*DeviceGetPciInfo_v2)(nvml_device, struct nvml_pci *);
    int (*DeviceGetMinorNumber)(nvml_device, unsigned *);
    int (*DeviceGetUUID)(nvml_device, char *, unsigned);
    int (*DeviceGetName)(nvml_device, char *, unsigned);
    int (*DeviceGetBrand)(nvml_device, unsigned *);
    int (*DeviceGetCudaComputeCapability)(nvml_device, int *, int *);
    int (*DeviceGetMemoryInfo)(nvml_device, struct nvml_memory *);
    int (*SystemGetDriverVersion)(char *, unsigned);
    int (*DeviceGetPersistenceMode)(nvml_device, unsigned *);
    int (*DeviceGetGpuFabricInfo)(nvml_device, struct nvml_fabric *);
    int (*DeviceGetMigMode)(nvml_device, unsigned *, unsigned *);
    int (*DeviceGetMaxMigDeviceCount)(nvml_device, unsigned *);
    int (*DeviceGetMigDeviceHandleByIndex)(nvml_device, unsigned, nvml_device *);
    int (*DeviceGetGpuInstanceId)(nvml_device, unsigned *);
    int (*DeviceGetComputeInstanceId)(nvml_device, unsigned *);
    int (*DeviceGetHandleByUUID)(const char *, nvml_device *);
    int (*DeviceGetComputeRunningProcesses_v2)(nvml_device, unsigned *, struct nvml_process *);
};

struct question {
    const struct driver *driver;
    enum platform platform;
    bool with_migs;
    struct strings uuids; /* whose programs are asked for */
};

#define FUNCTION(name) "nvml" #name, offsetof(struct nvml, name)
static const struct {
    const char *name;
    size_t offset;
} functions[] = {
    {FUNCTION(Init_v2)},
    {FUNCTION(Shutdown)},
    {FUNCTION(ErrorString)},
    {FUNCTION(SystemGetCudaDriverVersion)},
    {FUNCTION(DeviceGetCount_v2)},
    {FUNCTION(DeviceGetHandleByIndex_v2)},
    {FUNCTION(DeviceGetPciInfo_v2)},
    {FUNCTION(DeviceGetMinorNumber)},
    {FUNCTION(DeviceGetUUID)},
    {FUNCTION(DeviceGetName)},
    {FUNCTION(DeviceGetBrand)},
    {FUNCTION(DeviceGetCudaComputeCapability)},
    {FUNCTION(DeviceGetMemoryInfo)},
    {FUNCTION(SystemGetDriverVersion)},
    {FUNCTION(DeviceGetPersistenceMode)},
    {FUNCTION(DeviceGetGpuFabricInfo)},
    {FUNCTION(DeviceGetMigMode)},
    {FUNCTION(DeviceGetMaxMigDeviceCount)},
    {FUNCTION(DeviceGetMigDeviceHandleByIndex)},
    {FUNCTION(DeviceGetGpuInstanceId)},
    {FUNCTION(DeviceGetComputeInstanceId)},
    {FUNCTION(DeviceGetHandleByUUID)},
    {FUNCTION(DeviceGetComputeRunningProcesses_v2)},
};

/* A function that this driver lacks fails like any other call. */
#define CALL(nvml, name, ...) ((nvml)->name ? (nvml)->name(__VA_ARGS__) : NVML_NO_FUNCTION)

static bool load(const struct driver *driver, struct nvml *nvml, struct error *error)
{
    /* NVML asks libcuda for the CUDA version. Loaded first, this driver's own copy is the one that it finds. */
    const struct driver_file *cuda = driver_library(driver, "libcuda.so.1");
    if (cuda)
        dlopen(cuda->path, RTLD_LAZY);
    void *library = dlopen(driver_library(driver, "libnvidia-ml.so.1")->path, RTLD_NOW);
    if (!library)
        return fail(error, "%s", dlerror());
    EACH_IN_ARRAY (function, functions)
        BIND_SYMBOL(*((char *)nvml + function->offset), library, function->name);
    if (!nvml->Init_v2 || !nvml->Shutdown)
        return fail(error, "the library has no nvmlInit_v2");
    return true;
}

static const char *explain(const struct nvml *nvml, int code)
{
    return format("%s (NVML error %d)", nvml->ErrorString ? nvml->ErrorString(code) : "failed", code);
}

static unsigned memory_mib(const struct nvml *nvml, nvml_device device)
{
    struct nvml_memory memory;
    return CALL(nvml, DeviceGetMemoryInfo, device, &memory) == 0 ? (unsigned)(memory.total / MIB) : 0;
}

static void describe_modes(const struct nvml *nvml, nvml_device device, struct device *gpu)
{
    unsigned on = 0, pending;
    struct nvml_fabric fabric = {0};
    gpu->persistent = CALL(nvml, DeviceGetPersistenceMode, device, &on) == 0 && on;
    gpu->joining_fabric =
        CALL(nvml, DeviceGetGpuFabricInfo, device, &fabric) == 0 && fabric.state == FABRIC_IN_PROGRESS;
    if (CALL(nvml, DeviceGetMigMode, device, &on, &pending) == 0 && on) {
        const struct strings instances = paths_matching(format(PROC_CAPABILITIES "/gpu%u/mig/gi*/ci*", gpu->minor));
        gpu->mig_mode = instances.count ? MIG_MODE_PARTITIONED : MIG_MODE_EMPTY;
    }
}

/* A Jetson's own GPU may lie on no PCI bus, and its NVML answers only some questions. */
static bool is_fault(int code, bool jetson)
{
    if (jetson && (code == NVML_NOT_SUPPORTED || code == NVML_NO_FUNCTION))
        return false;
    return code != 0;
}

/* Asks what a usable GPU must answer. Returns NVML's error, or 0. */
static int identify_gpu(const struct nvml *nvml, enum platform platform, bool jetson, nvml_device *device,
                        struct device *gpu)
{
    struct nvml_pci pci = {0};
    int code = CALL(nvml, DeviceGetHandleByIndex_v2, gpu->index, device);
    if (!code)
        code = CALL(nvml, DeviceGetPciInfo_v2, *device, &pci);
    if (is_fault(code, jetson))
        return code;
    if (!code)
        gpu->address = format("%04x:%02x:%02x.0", pci.domain, pci.bus, pci.device);

    char uuid[TEXT_SIZE] = "";
    code = CALL(nvml, DeviceGetUUID, *device, uuid, sizeof uuid);
    if (code)
        return code;

    /* WSL2 has one device node for all GPUs, so they have no minor numbers. */
    if (!jetson && platform != PLATFORM_WSL) {
        code = CALL(nvml, DeviceGetMinorNumber, *device, &gpu->minor);
        if (code)
            return code;
    }

    int major = 0, minor = 0;
    code = CALL(nvml, DeviceGetCudaComputeCapability, *device, &major, &minor);
    if (is_fault(code, jetson))
        return code;
    gpu->uuid = copy_part(uuid, sizeof uuid);
    gpu->sm = (unsigned)(major * 10 + minor);
    return 0;
}

static struct device describe_gpu(const struct nvml *nvml, unsigned index, enum platform platform)
{
    const bool jetson = platform == PLATFORM_TEGRA && index == 0;
    struct device gpu = {.index = index, .name = "Unknown"};
    nvml_device device = NULL;
    const int code = identify_gpu(nvml, platform, jetson, &device, &gpu);
    if (code) {
        gpu.fault = explain(nvml, code);
        return gpu;
    }
    char name[TEXT_SIZE] = "";
    if (CALL(nvml, DeviceGetName, device, name, sizeof name) == 0)
        gpu.name = copy_part(name, sizeof name);
    unsigned brand = 0;
    gpu.brand = brand_name(CALL(nvml, DeviceGetBrand, device, &brand) == 0 ? brand : 0);
    if (jetson || gpu.sm == SM_OF_GB10)
        gpu.memory_mib = system_memory_mib();
    else
        gpu.memory_mib = memory_mib(nvml, device);
    describe_modes(nvml, device, &gpu);
    return gpu;
}

/* A GPU that is not in MIG mode has no slots, and a slot may be empty. */
static void describe_migs(const struct nvml *nvml, struct device gpu, struct devices *found)
{
    nvml_device parent = NULL, device = NULL;
    unsigned slots = 0;
    if (CALL(nvml, DeviceGetHandleByIndex_v2, gpu.index, &parent) ||
        CALL(nvml, DeviceGetMaxMigDeviceCount, parent, &slots))
        return;
    for (unsigned index = 0; index < slots && index < MOST_GPUS; index++) {
        char *uuid = allocate(TEXT_SIZE + 1, 1);
        struct mig mig = {.index = index};
        if (CALL(nvml, DeviceGetMigDeviceHandleByIndex, parent, index, &device) ||
            CALL(nvml, DeviceGetUUID, device, uuid, TEXT_SIZE) || CALL(nvml, DeviceGetGpuInstanceId, device, &mig.gi) ||
            CALL(nvml, DeviceGetComputeInstanceId, device, &mig.ci))
            continue;
        PUSH(*found, device_instance_of(&gpu, uuid, memory_mib(nvml, device), mig));
    }
}

static bool ask(const void *input, struct vendor_reply *found, struct error *error)
{
    const struct question *question = input;
    struct nvml nvml = {0};
    if (!load(question->driver, &nvml, error))
        return false;
    unsigned count = 0;
    int code = nvml.Init_v2();
    if (!code)
        code = CALL(&nvml, DeviceGetCount_v2, &count);
    if (code && code != NVML_NOT_FOUND)
        return fail(error, "%s", explain(&nvml, code));

    int cuda = 0;
    char driver[TEXT_SIZE + 1] = "";
    if (CALL(&nvml, SystemGetCudaDriverVersion, &cuda) == 0)
        found->cuda_version = cuda_version_text(cuda);
    if (CALL(&nvml, SystemGetDriverVersion, driver, TEXT_SIZE) == 0)
        found->driver_version = version_at(driver);
    for (unsigned index = 0; index < count && index < MOST_GPUS; index++)
        PUSH(found->devices, describe_gpu(&nvml, index, question->platform));
    for (size_t i = 0, gpus = found->devices.count; question->with_migs && i < gpus; i++)
        describe_migs(&nvml, found->devices.items[i], &found->devices);
    nvml.Shutdown();
    return true;
}

static bool ask_programs(const void *input, struct vendor_reply *found, struct error *error)
{
    const struct question *question = input;
    struct nvml nvml = {0};
    if (!load(question->driver, &nvml, error))
        return false;
    struct nvml_process *processes = allocate(MOST_PROGRAMS, sizeof *processes);
    int code = nvml.Init_v2();
    for (size_t i = 0; !code && i < question->uuids.count; i++) {
        nvml_device device = NULL;
        unsigned count = MOST_PROGRAMS;
        code = CALL(&nvml, DeviceGetHandleByUUID, question->uuids.items[i], &device);
        if (!code)
            code = CALL(&nvml, DeviceGetComputeRunningProcesses_v2, device, &count, processes);
        const bool in_use = code == NVML_INSUFFICIENT_SIZE || (!code && count);
        PUSH(found->pids, in_use ? format("%u", code ? 0 : processes->pid) : "none");
        if (code == NVML_INSUFFICIENT_SIZE)
            code = 0;
    }
    if (code)
        return fail(error, "%s", explain(&nvml, code));
    nvml.Shutdown();
    return true;
}

bool nvml_programs(const struct driver *driver, struct strings uuids, unsigned timeout_ms, struct strings *pids,
                   struct error *error)
{
    struct vendor_reply found;
    const struct question question = {.driver = driver, .uuids = uuids};
    if (!vendor_library_ask(ask_programs, &question, timeout_ms, &found, error))
        return false;
    *pids = found.pids;
    return true;
}

static bool has_gpu_at(struct devices gpus, const char *address)
{
    EACH (gpu, gpus)
        if (equal(gpu->address, address))
            return true;
    return false;
}

/* NVML says little of a GPU that it has lost. Both it and the module list GPUs in PCI order, which pairs them up. */
static void name_lost_gpus(struct devices gpus)
{
    const struct devices listed = kernel_module_gpus();
    EACH (gpu, gpus) {
        if (!gpu->fault || gpu->is_mig)
            continue;
        EACH (known, listed) {
            const bool same = gpu->address ? equal(gpu->address, known->address) : !has_gpu_at(gpus, known->address);
            if (same) {
                known->index = gpu->index;
                known->fault = gpu->fault;
                *gpu = *known;
            }
        }
    }
}

/* NVML leaves out a GPU that failed to start, and also one whose node a device cgroup or a container withholds.
 * access() applies the cgroup's rules without opening the node, which would try to start the GPU again.
 * NVML then counts the others from 0, so here they get the host's numbers back. */
static void note_unlisted(struct devices gpus, struct driver *driver)
{
    const struct devices listed = kernel_module_gpus();
    struct strings unstarted = {0}, barred = {0};
    EACH (gpu, listed) {
        if (has_gpu_at(gpus, gpu->address))
            continue;
        const char *label = format("%s at %s", gpu->name, gpu->address);
        if (access(node_of_gpu(gpu), R_OK | W_OK) == 0) {
            PUSH(unstarted, label);
            continue;
        }
        PUSH(barred, label);
        EACH (later, gpus)
            if (later->address && strcmp(later->address, gpu->address) > 0)
                later->index++;
    }
    driver->unstarted = unstarted.count ? join(unstarted, ", ") : NULL;
    driver->barred = barred.count ? join(barred, ", ") : NULL;
}

struct devices nvml_query(enum platform platform, struct driver *driver, unsigned timeout_ms, bool with_migs)
{
    struct error error;
    struct vendor_reply found;
    const struct question question = {.driver = driver, .platform = platform, .with_migs = with_migs};
    if (!vendor_library_ask(ask, &question, timeout_ms, &found, &error)) {
        driver->state = DRIVER_NVML_FAILED;
        driver->detail = error.message;
        return (struct devices){0};
    }
    driver->version = or_else(driver->version, or_else(found.driver_version, "0"));
    const struct cuda_release *release = cuda_release_of_driver(driver->version);
    driver->cuda_version = or_else(found.cuda_version, release ? release->version : "0");
    driver->state = found.devices.count ? DRIVER_READY : DRIVER_NO_GPU;
    driver->detail = found.devices.count ? NULL : kernel_module_gpus_in_words();
    name_lost_gpus(found.devices);
    if (platform == PLATFORM_LINUX)
        note_unlisted(found.devices, driver);
    return found.devices;
}
