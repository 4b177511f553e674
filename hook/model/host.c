#include "model/host.h"

#include <fnmatch.h>

#include "base/path.h"
#include "base/version.h"
#include "model/cuda.h"
#include "model/gfx.h"
#include "model/places.h"

bool host_assume(struct strings sms, const char *driver, const char *brand, struct host *host, struct error *error)
{
    const struct cuda_release *release = version_valid(driver) ? cuda_release_of_driver(driver) : NULL;
    if (!release)
        return fail(error, "\"%s\" is not a driver version such as 550.54.14", driver);
    *host = (struct host){.assumed = true, .driver = {.version = driver, .cuda_version = release->version}};
    EACH (text, sms) {
        const unsigned index = (unsigned)host->devices.count;
        struct device gpu = {.index = index, .minor = index, .name = ASSUMED_GPU_NAME, .brand = brand};
        if (!cuda_parse_sm(*text, &gpu.sm))
            return fail(error, "\"%s\" is not an sm such as 86 or 8.6", *text);
        PUSH(host->devices, gpu);
    }
    if (!host->devices.count)
        return fail(error, "no sm is given");
    return true;
}

bool host_assume_amd(struct strings targets, struct host *host, struct error *error)
{
    if (!host->assumed)
        *host = (struct host){.assumed = true, .driver.state = DRIVER_NO_GPU};
    for (unsigned i = 0; i < targets.count; i++) {
        struct device amd_gpu = {
            .vendor = VENDOR_AMD, .index = i, .name = ASSUMED_AMD_NAME, .address = format("0000:%02x:00.0", i + 1)};
        amd_gpu.gfx = gfx_parse(targets.items[i]);
        if (!amd_gpu.gfx)
            return fail(error, "\"%s\" is not an AMD target such as gfx1100 or gfx90a", targets.items[i]);
        PUSH(host->devices, amd_gpu);
    }
    if (!targets.count)
        return fail(error, "no gfx target is given");
    return true;
}

bool host_has_only_other_gpus(const struct host *host)
{
    return host->driver.state == DRIVER_NO_GPU && !host->driver.detail && host->devices.count;
}

const struct driver_file *driver_library(const struct driver *driver, const char *name)
{
    EACH (file, driver->files)
        if ((file->kind == FILE_LIBRARY || file->kind == FILE_FIXED) &&
            (equal(file->name, name) || equal(file->soname, name)))
            return file;
    return NULL;
}

const struct node *nodes_at(struct nodes nodes, const char *path)
{
    EACH (node, nodes)
        if (equal(node->path, path))
            return node;
    return NULL;
}

const char *node_of_device(const struct host *host, const struct device *device)
{
    if (host->platform == PLATFORM_WSL)
        return NODE_DXG;
    if (device->vendor == VENDOR_NVIDIA)
        return device->is_mig ? node_of_capability(device->mig.ci_minor) : node_of_gpu(device);
    EACH (node, host->nodes)
        if (equal(node->pci, device->address) && starts_with(node->path, "/dev/dri/renderD"))
            return node->path;
    return NULL;
}

const struct device *jetson_node_owner(const struct host *host, const char *path)
{
    EACH (gpu, host->devices)
        if (gpu->vendor == VENDOR_NVIDIA && gpu->index && equal(node_of_gpu(gpu), path))
            return gpu;
    const bool of_gpu = fnmatch("/dev/nvidia[0-9]*", path, 0) == 0 || fnmatch("/dev/nv*gpu*", path, 0) == 0;
    return of_gpu && host->devices.count ? host->devices.items : NULL;
}

const struct manifest *driver_manifest(const struct driver *driver, enum manifest_kind kind)
{
    EACH (manifest, driver->manifests)
        if (manifest->kind == kind && driver_library(driver, path_name(manifest->library)))
            return manifest;
    return NULL;
}

const char *host_vulkan_version(const struct host *host)
{
    static const struct {
        unsigned branch;
        const char *version;
    } firsts[] = {{570, "1.4.0"}, {510, "1.3.0"}, {450, "1.2.0"}, {396, "1.1.0"}, {0, "1.0.0"}};
    const struct manifest *icd = driver_manifest(&host->driver, MANIFEST_VULKAN_ICD);
    if (icd && version_valid(icd->api_version))
        return icd->api_version;
    if (host->assumed || driver_library(&host->driver, "libGLX_nvidia.so.0") ||
        driver_library(&host->driver, "libEGL_nvidia.so.0"))
        EACH_IN_ARRAY (first, firsts)
            if (version_field(host->driver.version, 0) >= first->branch)
                return first->version;
    return NULL;
}

const struct shared_library *mesa_library(const struct mesa *mesa, const char *name)
{
    EACH (library, mesa->libraries)
        if (equal(library->name, name))
            return library;
    return NULL;
}
