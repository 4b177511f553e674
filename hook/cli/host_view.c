#include "cli/host_view.h"

#include <stdio.h>

#include "base/capability.h"

enum {
    MOST_LINE = 400
};

static void row(const char *heading, const char *text)
{
    printf("%-10s%s\n", heading, printable(text, MOST_LINE));
}

static void print_gpu(const struct gpu *gpu)
{
    const char *heading = format("GPU %u", gpu->index);
    if (gpu->fault)
        row(heading, format("%s does not answer: %s", gpu->name, gpu->fault));
    else
        row(heading, format("%s, sm_%u, %u MiB, brand %s", gpu->name, gpu->sm, gpu->memory_mib, gpu->brand));
    row("",
        format("%s, PCI %s, /dev/nvidia%u", or_else(gpu->uuid, "no UUID"), or_else(gpu->pci, "unknown"), gpu->minor));
}

static void print_libraries(const struct host *host)
{
    static const unsigned with_libraries[] = {CAN_UTILITY, CAN_COMPUTE, CAN_GRAPHICS, CAN_VIDEO, CAN_NGX};
    struct strings counts = {0};
    EACH_IN_ARRAY (capability, with_libraries) {
        unsigned count = 0;
        EACH (file, host->files)
            count += file->kind == FILE_LIBRARY && (file->capabilities & *capability);
        PUSH(counts, format("%s %u", join(capability_names(*capability), ""), count));
    }
    row("Libraries", join(counts, ", "));
}

static void print_manifests(const struct host *host)
{
    EACH (manifest, host->manifests)
        row(manifest->kind <= MANIFEST_VULKAN_LAYER ? "Vulkan"
            : manifest->kind == MANIFEST_OPENCL     ? "OpenCL"
                                                    : "EGL",
            format("%s%s%s (%s)", path_name(manifest->library), manifest->api_version ? ", API " : "",
                   or_else(manifest->api_version, ""), manifest->path));
    if (!host_driver_manifest(host, MANIFEST_VULKAN_ICD) && host_vulkan_version(host))
        row("Vulkan", "the host has no ICD file for NVIDIA's driver; containers get one written for them");
}

void print_host(const struct host *host)
{
    if (host->driver_version)
        row("Driver",
            format("%s (%s kernel module)%s", host->driver_version, host->open_module ? "open" : "proprietary",
                   host->cuda_version ? format(", CUDA %s", host->cuda_version) : ""));
    EACH (gpu, host->gpus)
        print_gpu(gpu);
    if (host->files.count)
        print_libraries(host);
    EACH (toolkit, host->toolkits)
        row("Toolkit", format("nvcc %s (%s)", toolkit->version, toolkit->path));
    if (!host->toolkits.count)
        row("Toolkit", "none");
    print_manifests(host);
}

struct host probe_host(const struct settings *settings, const struct needs *needs)
{
    const bool toolkits = !needs || (needs->capabilities & CAN_NVCC);
    return host_probe(&(struct host_options){.driver_root = settings->driver_root,
                                             .toolkit_paths = toolkits ? settings->toolkit_paths : (struct strings){0},
                                             .timeout_ms = settings->probe_timeout_ms});
}
