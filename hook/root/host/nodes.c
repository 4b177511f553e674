#include "root/host/nodes.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/file.h"
#include "base/selinux.h"
#include "base/write.h"
#include "model/capability.h"
#include "model/places.h"
#include "root/host/modprobe.h"

enum {
    DRM_MAJOR = 226,
    NVIDIA_MAJOR = 195,
    CONTROL_MINOR = 255,
    MODESET_MINOR = 254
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

struct node node_at(const char *path)
{
    struct stat status;
    if (stat(path, &status) < 0 || !S_ISCHR(status.st_mode))
        return (struct node){.path = path, .source = path};
    return (struct node){
        .path = path, .source = path, .device = status.st_rdev, .restricted = (status.st_mode & 0006) != 0006};
}

unsigned drm_nodes_add(const char *device, const char *owner, struct host *host)
{
    unsigned render = 0;
    const struct strings names = directory_names(path_join(device, "drm"));
    EACH (name, names) {
        struct node node = node_at(path_join("/dev/dri", *name));
        node.pci = owner;
        if (major(node.device) != DRM_MAJOR)
            continue;
        PUSH(host->nodes, node);
        if (starts_with(*name, "renderD"))
            render = minor(node.device);
    }
    return render;
}

static unsigned parameter(const struct host *host, const char *name, unsigned usual)
{
    uint64_t value;
    return parse_number(line_value(host->module.proc_params, name, ':'), UINT_MAX, &value) ? (unsigned)value : usual;
}

/* With the owner and mode that the module's parameters ask for, as NVIDIA's own tools do. `mode` overrides them. */
static bool set_permissions(const struct host *host, const char *path, mode_t mode)
{
    if (mode)
        return chmod(path, mode) == 0;
    if (chown(path, parameter(host, "DeviceFileUID", 0), parameter(host, "DeviceFileGID", 0)) < 0)
        return false;
    return chmod(path, parameter(host, "DeviceFileMode", 0666) & 0666) == 0;
}

/* The node would get the label of its folder, which no container may open, and udev never sees it. */
static bool make_labelled(const char *path, dev_t device)
{
    const bool labelled = selinux_enabled() && selinux_label_new_files("system_u:object_r:" NVIDIA_NODE_TYPE ":s0");
    const bool made = mknod(path, S_IFCHR, device) == 0;
    if (labelled)
        selinux_label_new_files("");
    return made;
}

static void make_node(const struct host *host, const char *path, dev_t device, mode_t mode)
{
    const char *temporary = format("%s.%d", path, getpid());
    if (!directory_make(path_parent(path), 0755, &(struct error){0}) || !make_labelled(temporary, device))
        return;
    /* A node that cannot be made is reported by the verdict, with the command that makes it. */
    if (!set_permissions(host, temporary, mode) || rename(temporary, path) < 0)
        unlink(temporary);
}

static void add_node(const struct host_options *options, const char *path, dev_t device, mode_t mode, struct host *host)
{
    if (!major(device) || nodes_at(host->nodes, path))
        return;
    struct node node = node_at(path);
    if (node.device != device) /* a driver container makes the nodes under its own root */
        node = node_at(path_join(options->driver_root, path));
    if (node.device != device && may_prepare_host(options) && parameter(host, "ModifyDeviceFiles", 1)) {
        if (options->needs.starting) {
            make_node(host, path, device, mode);
            node = node_at(path);
        } else {
            /* A dry run counts on what a start would do. */
            node = (struct node){.source = path, .device = device};
        }
    }
    node.path = path;
    if (node.device == device)
        PUSH(host->nodes, node);
}

static void add_capability(const struct host_options *options, unsigned caps, unsigned minor, mode_t mode,
                           struct host *host)
{
    if (minor)
        add_node(options, node_of_capability(minor), makedev(caps, minor), mode, host);
}

static const char *load_companions(const struct host_options *options)
{
    const char *devices = file_text("/proc/devices", 64 * KIB);
    bool loaded = false;
    if ((options->needs.capabilities & CAN_COMPUTE) && !device_major(devices, "nvidia-uvm"))
        loaded = modprobe(options, "nvidia-uvm");
    if ((options->needs.capabilities & CAN_DISPLAY) && !node_at(NODE_MODESET).device)
        modprobe(options, "nvidia-modeset");
    return loaded ? file_text("/proc/devices", 64 * KIB) : devices;
}

void nodes_find(const struct host_options *options, struct host *host)
{
    const char *devices = load_companions(options);
    const unsigned uvm = device_major(devices, "nvidia-uvm");
    const unsigned caps = device_major(devices, "nvidia-caps");
    host->module.imex_major = device_major(devices, "nvidia-caps-imex-channels");
    add_node(options, NODE_CONTROL, makedev(NVIDIA_MAJOR, CONTROL_MINOR), 0, host);
    if (options->needs.capabilities & CAN_DISPLAY)
        add_node(options, NODE_MODESET, makedev(NVIDIA_MAJOR, MODESET_MINOR), 0, host);
    add_node(options, NODE_UVM, makedev(uvm, 0), 0, host);
    add_node(options, NODE_UVM_TOOLS, makedev(uvm, 1), 0, host);
    EACH (device, host->devices) {
        add_node(options, node_of_gpu(device), makedev(NVIDIA_MAJOR, device->minor), 0, host);
        add_capability(options, caps, device->mig.gi_minor, 0444, host);
        add_capability(options, caps, device->mig.ci_minor, 0444, host);
        if (!device->is_mig && device->address && (options->needs.capabilities & CAN_GRAPHICS))
            drm_nodes_add(path_join(PCI_DEVICES, device->address), device->address, host);
    }
    add_capability(options, caps, host->module.mig_config_minor, 0400, host);
    add_capability(options, caps, host->module.mig_monitor_minor, 0444, host);
}
