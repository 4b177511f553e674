/* A stand-in for NVML. It answers from the files that tests/support/host.bash writes. */
#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define STATE "/run/sim/nvml/"
enum {
    MOST_GPUS = 128,
    MIG_SLOTS = 7,
    INVALID = 2,
    UNSUPPORTED = 3,
    NOT_FOUND = 6,
    NOT_LOADED = 9,
    TIMEOUT = 10,
    LOST = 15,
    TOPOLOGY_SYSTEM = 50,
    FABRIC_IN_PROGRESS = 2,
    FABRIC_COMPLETED = 3
};

struct device {
    unsigned minor, domain, bus, slot, brand, mib;
    unsigned gi, ci;
    int arch_major, arch_minor;
    char uuid[64], name[96];
};

struct pci {
    char legacy_address[16];
    unsigned domain, bus, slot, device_id, subsystem_id;
    char address[32];
};

struct fabric {
    unsigned char cluster[16];
    int status;
    unsigned clique;
    unsigned char state;
};

static struct device devices[MOST_GPUS];
static unsigned device_count;
static char fault[32];

#pragma GCC diagnostic ignored "-Wmissing-prototypes" /* callers look these up by name */

static void read_word(const char *path, char word[32])
{
    FILE *file = fopen(path, "re");
    if (!file || fscanf(file, "%31s", word) != 1)
        *word = '\0';
    if (file)
        fclose(file);
}

static bool read_device(FILE *file, struct device *d)
{
    /* NOLINTNEXTLINE(cert-err34-c): the tests' own well-formed file */
    return fscanf(file, "%u %x:%x:%x.0 %63s %u %d.%d %u %95[^\n]", &d->minor, &d->domain, &d->bus, &d->slot, d->uuid,
                  &d->brand, &d->arch_major, &d->arch_minor, &d->mib, d->name) == 10;
}

/* NVML leaves out a GPU that a device cgroup bars, and counts the others from 0. */
static bool is_barred(const struct device *device)
{
    char node[32];
    snprintf(node, sizeof node, "/dev/nvidia%u", device->minor);
    return access(node, R_OK | W_OK) < 0 && errno == EPERM;
}

int nvmlInit_v2(void)
{
    FILE *file = fopen(STATE "inits", "ae");
    if (!file)
        return NOT_LOADED;
    fputs("init\n", file);
    fclose(file);
    read_word(STATE "fault", fault);
    while (strcmp(fault, "hang") == 0)
        pause();
    if (strcmp(fault, "crash") == 0)
        raise(SIGSEGV);
    file = fopen(STATE "gpus", "re");
    for (device_count = 0; file && device_count < MOST_GPUS && read_device(file, &devices[device_count]);)
        if (!is_barred(&devices[device_count]))
            device_count++;
    if (file)
        fclose(file);
    return strcmp(fault, "error") == 0 ? NOT_LOADED : 0;
}

int nvmlShutdown(void)
{
    return 0;
}

const char *nvmlErrorString(int code)
{
    return code == LOST ? "GPU is lost" : code == NOT_LOADED ? "Driver Not Loaded" : "Invalid Argument";
}

int nvmlSystemGetCudaDriverVersion(int *version)
{
    char word[32];
    read_word(STATE "cuda", word);
    *version = (int)strtol(word, NULL, 10);
    return 0;
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    *count = device_count;
    return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, struct device **device)
{
    if (index >= device_count)
        return INVALID;
    *device = &devices[index];
    return strncmp(fault, "lose-", 5) == 0 && strtoul(fault + 5, NULL, 10) == index ? LOST : 0;
}

/* Orin's GPU, which its own module drives. As in NVIDIA's toolkit's tests, it answers for its name and UUID alone. */
static bool is_nvgpu(const struct device *device)
{
    return strstr(device->name, "(nvgpu)");
}

int nvmlDeviceGetPciInfo_v2(const struct device *device, struct pci *pci)
{
    if (is_nvgpu(device))
        return UNSUPPORTED;
    pci->domain = device->domain;
    pci->bus = device->bus;
    pci->slot = device->slot;
    snprintf(pci->address, sizeof pci->address, "%08X:%02X:%02X.0", device->domain, device->bus, device->slot);
    return 0;
}

int nvmlDeviceGetMinorNumber(const struct device *device, unsigned *minor)
{
    *minor = device->minor;
    return is_nvgpu(device) || access("/dev/dxg", F_OK) == 0 ? UNSUPPORTED : 0;
}

int nvmlDeviceGetUUID(const struct device *device, char *uuid, unsigned size)
{
    return snprintf(uuid, size, "%s", device->uuid) < 0;
}

int nvmlDeviceGetName(const struct device *device, char *name, unsigned size)
{
    return snprintf(name, size, "%s", device->name) < 0;
}

int nvmlDeviceGetBrand(const struct device *device, unsigned *brand)
{
    *brand = device->brand;
    return 0;
}

int nvmlDeviceGetCudaComputeCapability(const struct device *device, int *major, int *minor)
{
    if (is_nvgpu(device))
        return UNSUPPORTED;
    *major = device->arch_major;
    *minor = device->arch_minor;
    return 0;
}

int nvmlDeviceGetMemoryInfo(const struct device *device, unsigned long long memory[3])
{
    memory[0] = memory[1] = (unsigned long long)device->mib << 20;
    memory[2] = 0;
    return device->mib ? 0 : UNSUPPORTED;
}

int nvmlSystemGetDriverVersion(char *version, unsigned size)
{
    char word[32];
    read_word(STATE "version", word);
    return snprintf(version, size, "%s", word) < 0;
}

/* Whether the state has a file NAME-MINOR. */
static bool is_set(const char *name, const struct device *device)
{
    char path[64];
    snprintf(path, sizeof path, STATE "%s-%u", name, device->minor);
    return access(path, F_OK) == 0;
}

int nvmlDeviceGetPersistenceMode(const struct device *device, unsigned *mode)
{
    *mode = is_set("persistent", device);
    return 0;
}

int nvmlDeviceGetGpuFabricInfo(const struct device *device, struct fabric *fabric)
{
    *fabric = (struct fabric){.state = is_set("joining", device) ? FABRIC_IN_PROGRESS : FABRIC_COMPLETED};
    return device->arch_major >= 9 ? 0 : UNSUPPORTED;
}

int nvmlDeviceGetMigMode(const struct device *device, unsigned *current, unsigned *pending)
{
    char instance[64];
    snprintf(instance, sizeof instance, STATE "mig-%u-0", device->minor);
    *current = *pending = is_set("mig-mode", device) || access(instance, F_OK) == 0;
    return device->arch_major >= 8 ? 0 : UNSUPPORTED;
}

int nvmlDeviceGetMaxMigDeviceCount(const struct device *device, unsigned *count)
{
    *count = device->arch_major >= 8 ? MIG_SLOTS : 0;
    return 0;
}

int nvmlDeviceGetMigDeviceHandleByIndex(const struct device *parent, unsigned index, struct device **instance)
{
    static struct device found;
    char path[64];
    snprintf(path, sizeof path, STATE "mig-%u-%u", parent->minor, index);
    FILE *file = fopen(path, "re");
    if (!file)
        return NOT_FOUND;
    /* NOLINTNEXTLINE(cert-err34-c): the tests' own well-formed file */
    const int fields = fscanf(file, "%u %u %u %63s", &found.gi, &found.ci, &found.mib, found.uuid);
    fclose(file);
    *instance = &found;
    return fields == 4 ? 0 : INVALID;
}

int nvmlDeviceGetGpuInstanceId(const struct device *instance, unsigned *id)
{
    *id = instance->gi;
    return 0;
}

int nvmlDeviceGetComputeInstanceId(const struct device *instance, unsigned *id)
{
    *id = instance->ci;
    return 0;
}

int nvmlDeviceGetHandleByUUID(const char *uuid, struct device **device)
{
    for (struct device *gpu = devices; gpu < devices + device_count; gpu++) {
        *device = gpu;
        if (strcmp(gpu->uuid, uuid) == 0)
            return 0;
        for (unsigned slot = 0; slot < MIG_SLOTS; slot++)
            if (nvmlDeviceGetMigDeviceHandleByIndex(gpu, slot, device) == 0 && strcmp((*device)->uuid, uuid) == 0)
                return 0;
    }
    return NOT_FOUND;
}

/* The file program-UUID holds the id of the one process that computes on that device. */
int nvmlDeviceGetComputeRunningProcesses_v2(const struct device *device, unsigned *count, unsigned *first_pid)
{
    char path[128], word[32];
    snprintf(path, sizeof path, STATE "program-%s", device->uuid);
    read_word(path, word);
    *count = *word != '\0';
    *first_pid = (unsigned)strtoul(word, NULL, 10);
    return 0;
}

/* The rest is asked only by NVIDIA's own hook, CDI generator and device plugin. */

int nvmlInit(void)
{
    return nvmlInit_v2();
}

int nvmlDeviceGetPciInfo(const struct device *device, struct pci *pci)
{
    snprintf(pci->legacy_address, sizeof pci->legacy_address, "%04x:%02x:%02x.0", device->domain, device->bus,
             device->slot);
    return nvmlDeviceGetPciInfo_v2(device, pci);
}

int nvmlDeviceGetIndex(const struct device *device, unsigned *index)
{
    *index = (unsigned)(device - devices);
    return 0;
}

int nvmlDeviceGetTopologyCommonAncestor(const struct device *one, const struct device *other, unsigned *level)
{
    *level = TOPOLOGY_SYSTEM;
    return one == other ? INVALID : 0;
}

int nvmlDeviceGetNvLinkState(const struct device *device, unsigned link, unsigned *active)
{
    (void)device, (void)link;
    *active = 0;
    return UNSUPPORTED;
}

/* No GPU here ever has an event. */

int nvmlEventSetCreate(void **set)
{
    *set = devices;
    return 0;
}

int nvmlDeviceGetSupportedEventTypes(const struct device *device, unsigned long long *types)
{
    (void)device;
    *types = 0;
    return 0;
}

int nvmlDeviceRegisterEvents(const struct device *device, unsigned long long types, void *set)
{
    (void)device, (void)set;
    return types ? UNSUPPORTED : 0;
}

int nvmlEventSetWait_v2(void *set, void *data, unsigned milliseconds)
{
    (void)set, (void)data;
    usleep(milliseconds * 1000);
    return TIMEOUT;
}

int nvmlEventSetFree(void *set)
{
    (void)set;
    return 0;
}
