#include "tools/cli/host_view.h"

#include <stdio.h>

#include "base/path.h"
#include "model/capability.h"
#include "model/places.h"
#include "tools/compat_words.h"

enum {
    MOST_LINE = 400
};

static void row(const char *heading, const char *text)
{
    printf("%-10s%s\n", heading, printable(text, MOST_LINE));
}

static void print_gpu(const struct host *host, const struct device *gpu)
{
    const char *heading = format("GPU %u", gpu->index);
    if (gpu->fault)
        row(heading, format("%s does not answer: %s", gpu->name, gpu->fault));
    else
        row(heading, format("%s, sm_%u, %u MiB, brand %s", gpu->name, gpu->sm, gpu->memory_mib, gpu->brand));
    if (gpu->address)
        row("", format("%s, PCI %s, %s", or_else(gpu->uuid, "no UUID"), gpu->address,
                       host->platform == PLATFORM_WSL ? NODE_DXG : node_of_gpu(gpu)));
    EACH (device, host->devices)
        if (device->is_mig && device->index == gpu->index)
            row(format("MIG %u:%u", gpu->index, device->mig.index),
                format("%s, %u MiB", device->uuid, device->memory_mib));
}

static const char *driver_kind(const struct host *host)
{
    if (host->platform == PLATFORM_LINUX)
        return host->module.open ? "open kernel module" : "proprietary kernel module";
    return host->platform == PLATFORM_WSL ? "WSL2, where GPUs cannot be isolated"
                                          : "Jetson Linux, where gpu-hook is experimental";
}

static void print_libraries(const struct host *host)
{
    static const unsigned with_libraries[] = {CAN_UTILITY, CAN_COMPUTE, CAN_GRAPHICS, CAN_VIDEO, CAN_NGX};
    struct strings counts = {0};
    EACH_IN_ARRAY (capability, with_libraries) {
        unsigned count = 0;
        EACH (file, host->driver.files)
            count += file->kind != FILE_LIBRARY32 && file->soname && (file->capabilities & *capability);
        PUSH(counts, format("%u for %s", count, join(capability_names(*capability), "")));
    }
    row("Libraries", join(counts, ", "));
}

static const char *api_name(enum manifest_kind kind)
{
    if (kind == MANIFEST_VULKAN_ICD || kind == MANIFEST_VULKAN_LAYER)
        return "Vulkan";
    return kind == MANIFEST_OPENCL ? "OpenCL" : "EGL";
}

static void print_manifests(const struct host *host)
{
    EACH (manifest, host->driver.manifests)
        row(api_name(manifest->kind),
            format("%s%s%s (%s)", path_name(manifest->library), manifest->api_version ? ", API " : "",
                   or_else(manifest->api_version, ""), manifest->path));
    if (!driver_manifest(&host->driver, MANIFEST_VULKAN_ICD) && host_vulkan_version(host))
        row("Vulkan", "the host has no ICD file for NVIDIA's driver; containers get one written for them");
}

void print_host(const struct host *host, const struct settings *settings)
{
    if (host->driver.version)
        row("Driver", format("%s (%s)%s", host->driver.version, driver_kind(host),
                             host->driver.cuda_version ? format(", CUDA %s", host->driver.cuda_version) : ""));
    EACH (device, host->devices)
        if (device->vendor == VENDOR_NVIDIA && !device->is_mig)
            print_gpu(host, device);
    const struct devices other_gpus = devices_other_gpus(host->devices);
    EACH (other_gpu, other_gpus)
        row(format("%s %u", other_gpu->vendor == VENDOR_AMD ? "AMD" : "Intel", other_gpu->index),
            format("%s%s", device_label(other_gpu),
                   other_gpu->memory_mib ? format(", %u MiB", other_gpu->memory_mib) : ""));
    if (host->driver.files.count)
        print_libraries(host);
    const struct compats compats = compats_installed(host, settings);
    EACH (compat, compats)
        row("Compat", format("CUDA %s (%s), %s", or_else(compat->cuda_version, "unknown"), compat->folder,
                             compat_use_in_words(host, compat)));
    EACH (toolkit, host->toolkits.usable)
        row("Toolkit", format("nvcc %s (%s)", toolkit->version, toolkit->path));
    EACH (folder, host->toolkits.windows)
        row("Toolkit", format("for Windows, so containers cannot use it (%s)", *folder));
    if (!host->toolkits.usable.count)
        row("Toolkit", "none");
    print_manifests(host);
}
