#include "root/grant/files.h"

#include <sys/stat.h>

#include "base/path.h"
#include "model/capability.h"
#include "model/compat.h"
#include "model/places.h"

static void add_file(struct grant *grant, const char *path, bool folder)
{
    PUSH(grant->files, {.path = path, .type = folder ? S_IFDIR : S_IFREG});
}

static bool is_wanted(const struct driver_file *file, const struct grant *grant)
{
    if (!(file->capabilities & grant->capabilities))
        return false;
    if (file->feature && !strings_contain(grant->features, file->feature))
        return false;
    if (file->kind == FILE_LIBRARY32)
        return grant->capabilities & CAN_COMPAT32;
    if (file->kind == FILE_PIPES)
        return grant->mps;
    return true;
}

static mode_t type_of(const struct driver_file *file)
{
    if (file->kind == FILE_SOCKET)
        return S_IFSOCK;
    return file->folder ? S_IFDIR : S_IFREG;
}

static void add_driver(const struct driver *driver, struct grant *grant)
{
    EACH (file, driver->files) {
        if (!is_wanted(file, grant))
            continue;
        PUSH(grant->driver_files, *file);
        PUSH(grant->files, {.path = file->path, .type = type_of(file), .writable = file->kind == FILE_PIPES});
    }
}

static bool suits_any(const struct compat *compat, const struct driver *driver, struct devices gpus)
{
    EACH (gpu, gpus)
        if (!compat_host_obstacle(compat, driver, (struct devices){.items = gpu, .count = 1}))
            return true;
    return false;
}

/* Whether the container needs a forward-compatibility package depends on its image, and a pick may yet narrow its GPUs.
 * So every package that could work is granted. */
static void add_compats(const struct request *request, const struct host *host, struct grant *grant)
{
    const struct devices gpus = devices_nvidia_gpus(grant->devices);
    grant->compats = (struct compats){0};
    grant->takes_compat = request->settings->forward_compat && !host->driver.compats_off &&
                          (grant->capabilities & CAN_COMPUTE) && gpus.count;
    EACH (compat, host->driver.compats) {
        if (!grant->takes_compat || !suits_any(compat, &host->driver, gpus))
            continue;
        compats_add(&grant->compats, *compat);
        EACH (file, compat->files)
            add_file(grant, file->path, false);
    }
}

static void show(struct grant *grant, const char *path, bool folder)
{
    if (strings_contain(grant->proc_paths, path))
        return;
    PUSH(grant->proc_paths, path);
    add_file(grant, path, folder);
}

static void add_proc_paths(struct grant *grant)
{
    const bool manages_mig = grant->mig_config || grant->mig_monitor;
    EACH (device, grant->devices) {
        if (device->vendor == VENDOR_NVIDIA && device->address)
            show(grant, path_join(PROC_DRIVER_DIR "/gpus", device->address), true);
        /* A manager sees instances come and go, so it gets the GPU's whole folder. */
        if (manages_mig && device->mig_capable)
            show(grant, format(PROC_CAPABILITIES "/gpu%u", device->minor), true);
        if (!manages_mig && device->is_mig) {
            show(grant, path_join(mig_proc_folder(device), "access"), false);
            show(grant, format("%s/ci%u", mig_proc_folder(device), device->mig.ci), true);
        }
    }
    if (grant->mig_config)
        show(grant, PROC_CAPABILITIES "/mig/config", false);
    if (grant->mig_monitor)
        show(grant, PROC_CAPABILITIES "/mig/monitor", false);
}

static void add_toolkit(const struct toolkit *toolkit, struct grant *grant)
{
    if (!toolkit->parts.count)
        add_file(grant, toolkit->path, true);
    EACH (part, toolkit->parts)
        add_file(grant, part->source, part->folder);
}

void files_grant(const struct request *request, const struct host *host, bool own_driver, struct grant *grant)
{
    /* On WSL2 every vendor's libraries reach Windows through Microsoft's. */
    if (own_driver || (host->platform == PLATFORM_WSL && devices_other_gpus(grant->devices).count))
        add_driver(&host->driver, grant);
    if ((own_driver || grant->cdi_hooks) && host->platform == PLATFORM_LINUX) {
        add_compats(request, host, grant);
        add_proc_paths(grant);
    }
    /* Under NVIDIA's CDI spec, the nodes alone decide which capabilities a container can use. */
    if (grant->cdi_hooks && values_after(request->container->nodes, NODE_CAPABILITY_PREFIX).count)
        show(grant, PROC_CAPABILITIES, true);
    EACH (toolkit, host->toolkits.usable)
        if (grant->capabilities & CAN_NVCC)
            add_toolkit(toolkit, grant);
    const bool needs_mesa =
        (grant->capabilities & CAN_GRAPHICS) &&
        (grant->software || devices_other_gpus(grant->devices).count || host->platform == PLATFORM_WSL);
    EACH (library, host->mesa.libraries)
        if (needs_mesa)
            add_file(grant, library->path, false);
}
