#include "host/nodes.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/file.h"

enum {
    NVIDIA_MAJOR = 195,
    CONTROL_MINOR = 255,
    MODESET_MINOR = 254,
    DRM_MAJOR = 226
};

unsigned device_major(const char *devices, const char *driver)
{
    const char *block = devices ? strstr(devices, "Block devices:") : NULL;
    const char *found = devices ? strstr(devices, format(" %s\n", driver)) : NULL;
    if (!found || (block && found > block))
        return 0;
    const char *start = found;
    while (start > devices && strchr(DIGITS, start[-1]))
        start--;
    uint64_t major;
    return parse_number(copy_part(start, (size_t)(found - start)), UINT_MAX, &major) ? (unsigned)major : 0;
}

const char *node_of_gpu(const struct gpu *gpu)
{
    return format("/dev/nvidia%u", gpu->minor);
}

static dev_t device_at(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISCHR(status.st_mode) ? status.st_rdev : 0;
}

/* A driver container makes the nodes under its own root. */
static void add_node(const char *root, const char *path, dev_t device, struct host *host)
{
    const char *source = device_at(path) == device ? path : path_join(root, path);
    if (major(device) && (source == path || device_at(source) == device))
        PUSH(host->nodes, {path, source, device, NULL});
}

static void add_drm_nodes(const struct gpu *gpu, struct host *host)
{
    const struct strings names = directory_names(format("/sys/bus/pci/devices/%s/drm", gpu->pci));
    EACH (name, names) {
        const char *path = path_join("/dev/dri", *name);
        const dev_t device = device_at(path);
        if (major(device) == DRM_MAJOR)
            PUSH(host->nodes, {path, path, device, gpu->pci});
    }
}

void nodes_find(const char *root, struct host *host)
{
    const unsigned uvm = device_major(file_text("/proc/devices", 64 * KIB), "nvidia-uvm");
    add_node(root, NODE_CONTROL, makedev(NVIDIA_MAJOR, CONTROL_MINOR), host);
    add_node(root, NODE_MODESET, makedev(NVIDIA_MAJOR, MODESET_MINOR), host);
    add_node(root, NODE_UVM, makedev(uvm, 0), host);
    add_node(root, NODE_UVM_TOOLS, makedev(uvm, 1), host);
    EACH (gpu, host->gpus) {
        add_node(root, node_of_gpu(gpu), makedev(NVIDIA_MAJOR, gpu->minor), host);
        if (gpu->pci)
            add_drm_nodes(gpu, host);
    }
}
