/* Shows the host's GPU stack. */
#include "base/capability.h"
#include "cli/assess.h"
#include "cli/command.h"
#include "cli/report.h"
#include "host/saved.h"
#include "verdict/driver.h"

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

static void print_host(const struct host *host)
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

static enum status run(const struct invocation *invocation)
{
    struct error error;
    struct settings settings;
    if (!command_settings(invocation, &settings, &error))
        return command_failed(&error);
    const struct host host = probe_host(&settings, true);
    if (option_value(invocation, "json"))
        print_json(host_to_json(&host));
    else
        print_host(&host);

    struct findings findings = {0};
    bool healthy = driver_judge(&host, &findings);
    EACH (gpu, host.gpus)
        healthy = healthy && !gpu->fault;
    fflush(stdout);
    fputs(problems_text(findings_to_json(findings), stderr), stderr);
    return healthy ? STATUS_OK : STATUS_REFUSED;
}

const struct command info_command = {
    .name = "info",
    .operands = "",
    .summary = "Shows the host's GPUs, driver, toolkits and Vulkan drivers",
    .options =
        (const struct option_spec[]){{"json", NULL, "print a saved host, for `check --host`"}, {OPTION_CONFIG}, {0}},
    .run = run,
};
