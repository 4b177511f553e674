#include "root/host/other_gpus.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "base/file.h"
#include "model/places.h"
#include "root/host/nodes.h"
#include "root/host/options.h"

#define TOPOLOGY "/sys/class/kfd/kfd/topology/nodes"
#define MOST_SYSFS_BYTES (16 * KIB)

/* "90a" from the kernel's 90010. */
static const char *gfx_name(uint64_t target_version)
{
    return format("%" PRIu64 "%" PRIx64 "%" PRIx64, target_version / 10000, target_version / 100 % 100,
                  target_version % 100);
}

static const char *attribute(const char *device, const char *name)
{
    return trim(or_else(file_text(path_join(device, name), MOST_SYSFS_BYTES), ""));
}

static uint64_t property(const char *properties, const char *key)
{
    uint64_t value;
    return parse_number(line_value(properties, key, ' '), UINT64_MAX, &value) ? value : 0;
}

struct found_gpu {
    const char *order; /* its place on the PCI bus, which a partition shares with its parent, and its render minor */
    struct device device;
};

struct found_gpus {
    struct found_gpu *items;
    size_t count;
};

/* The compute driver's view of the GPU, found by its render node. NULL when it has none. */
static const char *add_topology(struct device *gpu, unsigned render_minor, struct strings topology)
{
    EACH (properties, topology) {
        if (!render_minor || property(*properties, "drm_render_minor") != render_minor)
            continue;
        const uint64_t target = property(*properties, "gfx_target_version");
        const uint64_t id = property(*properties, "unique_id");
        gpu->gfx = target ? gfx_name(target) : NULL;
        gpu->uuid = id ? format("%" PRIx64, id) : NULL;
        return *properties;
    }
    return NULL;
}

static void add_pci_gpu(const char *device, struct strings topology, struct host *host, struct found_gpus *gpus)
{
    const char *vendor = attribute(device, "vendor");
    const bool amd = equal(vendor, "0x1002");
    if (!amd && !equal(vendor, "0x8086"))
        return;
    struct device gpu = {.vendor = amd ? VENDOR_AMD : VENDOR_INTEL, .address = path_name(device)};
    const char *product = attribute(device, "product_name");
    gpu.name = *product ? product : format("%s GPU %s", amd ? "AMD" : "Intel", attribute(device, "device"));
    uint64_t bytes;
    if (parse_number(attribute(device, "mem_info_vram_total"), UINT64_MAX, &bytes))
        gpu.memory_mib = (unsigned)(bytes / MIB);
    const unsigned render_minor = drm_nodes_add(device, gpu.address, host);
    add_topology(&gpu, render_minor, topology);
    if (render_minor)
        PUSH(*gpus,
             {.order = format("%.*s %9u", (int)strcspn(gpu.address, "."), gpu.address, render_minor), .device = gpu});
}

/* amdgpu keeps a pool of platform devices for partitions. Only those that the topology lists are in use. */
static void add_partition(const char *device, struct strings topology, struct host *host, struct found_gpus *gpus)
{
    struct device gpu = {.vendor = VENDOR_AMD, .address = path_name(device), .name = "AMD GPU partition"};
    const unsigned render_minor = drm_nodes_add(device, gpu.address, host);
    const char *properties = add_topology(&gpu, render_minor, topology);
    if (!properties)
        return;
    const unsigned domain = (unsigned)property(properties, "domain");
    const unsigned at = (unsigned)property(properties, "location_id");
    PUSH(*gpus,
         {.order = format("%04x:%02x:%02x %9u", domain, at >> 8 & 0xff, at >> 3 & 0x1f, render_minor), .device = gpu});
}

static int compare_order(const void *a, const void *b)
{
    return strcmp(((const struct found_gpu *)a)->order, ((const struct found_gpu *)b)->order);
}

/* As AMD's toolkit numbers them: each GPU is followed by its partitions. It leaves out the GPUs that ROCm does not
 * know, so those come last. Both GPUs are items of one sorted list. */
static bool is_numbered_before(const struct found_gpu *a, const struct found_gpu *b)
{
    const bool a_known = a->device.gfx != NULL;
    const bool b_known = b->device.gfx != NULL;
    if (a_known != b_known)
        return a_known;
    return a < b;
}

static void add_numbered(struct found_gpus gpus, struct host *host)
{
    if (gpus.count)
        qsort(gpus.items, gpus.count, sizeof *gpus.items, compare_order);
    EACH (gpu, gpus) {
        EACH (other, gpus)
            if (other->device.vendor == gpu->device.vendor && is_numbered_before(other, gpu))
                gpu->device.index++;
        PUSH(host->devices, gpu->device);
    }
}

void other_gpus_find(struct host *host)
{
    struct strings topology = {0};
    const struct strings files = paths_matching(TOPOLOGY "/*/properties");
    EACH (file, files)
        PUSH(topology, file_text(*file, MOST_SYSFS_BYTES));
    const struct strings with_drm = paths_matching(PCI_DEVICES "/*/drm");
    const struct strings pool = paths_matching("/sys/devices/platform/amdgpu_xcp_*");
    struct found_gpus gpus = {0};
    EACH (folder, with_drm)
        add_pci_gpu(path_parent(*folder), topology, host, &gpus);
    EACH (device, pool)
        add_partition(*device, topology, host, &gpus);
    add_numbered(gpus, host);
    const struct node kfd = node_at(NODE_KFD);
    if (kfd.device)
        PUSH(host->nodes, kfd);
}
