#include "host/nvml.h"

#include <dlfcn.h>
#include <string.h>

#include "base/child.h"
#include "base/cuda.h"
#include "base/file.h"
#include "host/kernel_module.h"
#include "host/saved.h"

/* The part of NVML's ABI that is used here. Every call returns 0 for success. */
enum {
    TEXT_SIZE = 96,
    MOST_GPUS = 255,
    NVML_NOT_FOUND = 6,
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
};

#define BIND(nvml, library, name) memcpy(&(nvml)->name, &(void *){dlsym(library, "nvml" #name)}, sizeof(void *))
/* A function that this driver lacks fails like any other call. */
#define CALL(nvml, name, ...) ((nvml)->name ? (nvml)->name(__VA_ARGS__) : NVML_NO_FUNCTION)

/* By nvmlBrandType_t, spelt as NVIDIA's hook spells them. */
static const char *const brands[] = {"unknown",   "quadro",    "tesla",  "nvs",        "grid",    "geforce",
                                     "titan",     "vapps",     "vpc",    "vcs",        "vws",     "cloudgaming",
                                     "quadrortx", "nvidiartx", "nvidia", "geforcertx", "titanrtx"};

static bool load(const struct host *host, struct nvml *nvml, struct error *error)
{
    /* NVML asks libcuda for the CUDA version. Loaded first, this driver's own copy is the one that it finds. */
    const struct driver_file *cuda = host_library(host, "libcuda.so.1");
    if (cuda)
        dlopen(cuda->path, RTLD_LAZY);
    void *library = dlopen(host_library(host, "libnvidia-ml.so.1")->path, RTLD_NOW);
    if (!library)
        return fail(error, "%s", dlerror());
    BIND(nvml, library, Init_v2);
    BIND(nvml, library, Shutdown);
    BIND(nvml, library, ErrorString);
    BIND(nvml, library, SystemGetCudaDriverVersion);
    BIND(nvml, library, DeviceGetCount_v2);
    BIND(nvml, library, DeviceGetHandleByIndex_v2);
    BIND(nvml, library, DeviceGetPciInfo_v2);
    BIND(nvml, library, DeviceGetMinorNumber);
    BIND(nvml, library, DeviceGetUUID);
    BIND(nvml, library, DeviceGetName);
    BIND(nvml, library, DeviceGetBrand);
    BIND(nvml, library, DeviceGetCudaComputeCapability);
    BIND(nvml, library, DeviceGetMemoryInfo);
    return (nvml->Init_v2 && nvml->Shutdown) || fail(error, "the library has no nvmlInit_v2");
}

static const char *explain(const struct nvml *nvml, int code)
{
    return format("%s (NVML error %d)", nvml->ErrorString ? nvml->ErrorString(code) : "failed", code);
}

static struct gpu describe_gpu(const struct nvml *nvml, unsigned index)
{
    struct gpu gpu = {.index = index, .name = "Unknown"};
    nvml_device device = NULL;
    struct nvml_pci pci = {0};
    char uuid[TEXT_SIZE] = "", name[TEXT_SIZE] = "";
    int major = 0, minor = 0;
    int code = CALL(nvml, DeviceGetHandleByIndex_v2, index, &device);
    code = code ? code : CALL(nvml, DeviceGetPciInfo_v2, device, &pci);
    gpu.pci = code ? NULL : format("%04x:%02x:%02x.0", pci.domain, pci.bus, pci.device);
    code = code ? code : CALL(nvml, DeviceGetUUID, device, uuid, sizeof uuid);
    code = code ? code : CALL(nvml, DeviceGetMinorNumber, device, &gpu.minor);
    code = code ? code : CALL(nvml, DeviceGetCudaComputeCapability, device, &major, &minor);
    if (code) {
        gpu.fault = explain(nvml, code);
        return gpu;
    }
    gpu.uuid = copy_part(uuid, sizeof uuid);
    gpu.sm = (unsigned)(major * 10 + minor);
    if (CALL(nvml, DeviceGetName, device, name, sizeof name) == 0)
        gpu.name = copy_part(name, sizeof name);
    unsigned brand = 0;
    gpu.brand = brands[CALL(nvml, DeviceGetBrand, device, &brand) == 0 && brand < COUNT(brands) ? brand : 0];
    struct nvml_memory memory;
    if (CALL(nvml, DeviceGetMemoryInfo, device, &memory) == 0)
        gpu.memory_mib = (unsigned)(memory.total / MIB);
    return gpu;
}

static bool ask(const void *input, struct bytes *answer, struct error *error)
{
    struct nvml nvml = {0};
    if (!load(input, &nvml, error))
        return false;
    unsigned count = 0;
    int code = nvml.Init_v2();
    code = code ? code : CALL(&nvml, DeviceGetCount_v2, &count);
    if (code && code != NVML_NOT_FOUND)
        return fail(error, "%s", explain(&nvml, code));

    struct host found = {0};
    int cuda = 0;
    if (CALL(&nvml, SystemGetCudaDriverVersion, &cuda) == 0 && cuda > 0)
        found.cuda_version = format("%d.%d", cuda / 1000, cuda % 1000 / 10);
    for (unsigned index = 0; index < count && index < MOST_GPUS; index++)
        PUSH(found.gpus, describe_gpu(&nvml, index));
    nvml.Shutdown();
    answer->data = json_format(host_to_json(&found), JSON_COMPACT);
    answer->size = strlen(answer->data);
    return true;
}

static bool has_gpu_at(const struct host *host, const char *pci)
{
    EACH (gpu, host->gpus)
        if (equal(gpu->pci, pci))
            return true;
    return false;
}

/* NVML says little of a GPU that it has lost. Both it and the module list GPUs in PCI order, which pairs them up. */
static void name_lost_gpus(struct host *host)
{
    struct host listed = {0};
    kernel_module_gpus(&listed);
    EACH (gpu, host->gpus) {
        EACH (known, listed.gpus) {
            if (gpu->fault && (gpu->pci ? equal(gpu->pci, known->pci) : !has_gpu_at(host, known->pci))) {
                known->index = gpu->index;
                known->fault = gpu->fault;
                *gpu = *known;
            }
        }
    }
}

void nvml_query(struct host *host, unsigned timeout_ms)
{
    const struct child_job job = {.work = ask, .input = host, .timeout_ms = timeout_ms, .most_bytes = MIB};
    struct error error;
    struct bytes answer;
    struct host found;
    json_t *reply = child_run(&job, &answer, &error) ? json_parse_object(answer, "its answer", 0, &error) : NULL;
    if (!reply || !host_from_json(reply, &found, &error)) {
        host->state = DRIVER_NVML_FAILED;
        host->detail = error.message;
        return;
    }
    const struct cuda_release *release = cuda_release_of_driver(host->driver_version);
    host->cuda_version = or_else(found.cuda_version, release ? release->version : "0");
    host->gpus = found.gpus;
    host->state = host->gpus.count ? DRIVER_READY : DRIVER_NO_GPU;
    name_lost_gpus(host);
}
