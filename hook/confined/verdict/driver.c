#include "confined/verdict/driver.h"

#include <string.h>

#include "base/version.h"
#include "confined/verdict/jetson.h"
#include "confined/verdict/nodes.h"
#include "confined/verdict/readiness.h"
#include "confined/verdict/wsl.h"
#include "model/capability.h"
#include "model/cuda.h"
#include "model/packages.h"
#include "model/places.h"
#include "model/readiness.h"

/* The module has GPUs, and NVML lists none. */
static struct finding none_listed(const struct host *host)
{
    if (host->driver.barred && !host->driver.unstarted)
        return (struct finding){
            .id = "gpu-barred",
            .severity = SEVERITY_REFUSAL,
            .summary = format("gpu-hook may not open the device node of any GPU: %s", host->driver.barred),
            .need = "read and write access to a /dev/nvidiaN",
            .have = "device nodes that are absent, or closed by their mode or by a device cgroup",
            .fix = "give the engine, or the container or job that it runs in, access to a GPU",
        };
    if (host->module.open && driver_lost_firmware(&host->driver))
        return firmware_missing(host, SEVERITY_REFUSAL);
    return gpu_not_started(host, host->driver.detail, SEVERITY_REFUSAL);
}

static const char *no_module_advice(const char *detail)
{
    if (strstr(detail, "held by vfio-pci") || strstr(detail, "held by pci-stub"))
        return "a GPU that vfio-pci or pci-stub holds is set aside for virtual machines, so leave it alone while "
               "one uses it; for any other GPU, install NVIDIA's driver and reboot";
    if (strstr(detail, "held by"))
        return "install NVIDIA's driver, blacklist the driver that holds the GPU, and reboot";
    return "install NVIDIA's driver and run `modprobe nvidia`; under Secure Boot the module must be signed";
}

struct finding driver_fault(const struct host *host)
{
    if (host->platform == PLATFORM_TEGRA)
        return jetson_fault(host);
    const char *version = or_else(host->driver.version, "(unknown)");
    const char *detail = or_else(host->driver.detail, "");
    switch (host->driver.state) {
    case DRIVER_NO_MODULE:
        return (struct finding){
            .id = "no-module",
            .severity = SEVERITY_REFUSAL,
            .summary = "this host has an NVIDIA GPU, but the nvidia kernel module is not loaded",
            .need = "the nvidia kernel module",
            .have = format("no /proc/driver/nvidia/version; GPUs at %s", detail),
            .fix = no_module_advice(detail),
        };
    case DRIVER_NO_LIBRARIES:
        return (struct finding){
            .id = "no-libraries",
            .severity = SEVERITY_REFUSAL,
            .summary = format("kernel module %s is loaded, but its libraries are not installed", version),
            .need = format("libnvidia-ml.so.%s", version),
            .have = format("no such file in %s, or in the loader cache", detail),
            .fix =
                format("install the user-space packages of driver %s, or set driver_root in " SETTINGS_PATH, version),
        };
    case DRIVER_MISMATCH:
        return (struct finding){
            .id = "driver-mismatch",
            .severity = SEVERITY_REFUSAL,
            .summary =
                format("the driver's libraries are version %s, but the loaded kernel module is %s", detail, version),
            .need = format("libraries of version %s", version),
            .have = format("libraries of version %s", detail),
            .fix = reload_advice(detail),
        };
    case DRIVER_NVML_FAILED:
        return (struct finding){
            .id = "nvml-failed",
            .severity = SEVERITY_REFUSAL,
            .summary = format("driver %s could not list the GPUs: %s", version, detail),
            .need = "an answer from NVML",
            .have = detail,
            .fix = strstr(detail, "no answer within")
                       ? "turn on persistence mode (`nvidia-smi -pm 1`), or raise probe_timeout_ms in " SETTINGS_PATH
                       : "check that `nvidia-smi` works on the host for this user, and look for NVRM lines in dmesg",
        };
    case DRIVER_WSL_FAILED:
        return (struct finding){
            .id = "wsl-failed",
            .severity = SEVERITY_REFUSAL,
            .summary = format("WSL2 offers no NVIDIA GPU: %s", detail),
            .need = "an NVIDIA GPU that Windows shares through " NODE_DXG,
            .have = detail,
            .fix = WSL_DRIVER_FIX,
        };
    case DRIVER_READY:
    case DRIVER_NO_GPU:
        break;
    }
    if (host->driver.version && host->driver.detail)
        return none_listed(host);
    return (struct finding){
        .id = "no-gpu",
        .severity = SEVERITY_REFUSAL,
        .summary = "this host has no NVIDIA GPU",
        .need = "an NVIDIA GPU",
        .have = host->driver.version ? format("driver %s, which lists no GPU", version)
                                     : "no NVIDIA device on the PCI bus, and no nvidia kernel module",
        .fix = "run on a host with a GPU (an engine in a virtual machine, such as Docker Desktop for Linux, "
               "cannot see the host's), or set NVIDIA_VISIBLE_DEVICES=void to start without one",
    };
}

static struct finding missing_library(const struct host *host, enum file_kind kind, const char *name, const char *user,
                                      enum severity severity)
{
    return (struct finding){
        .id = "library-missing",
        .severity = severity,
        .summary = format("the host's driver lacks %s%s, which %s needs", kind == FILE_LIBRARY32 ? "the 32-bit " : "",
                          name, user),
        .need = name,
        .have = format("an incomplete installation of driver %s", host->driver.version),
        .fix = package_advice(&host->driver, kind, name),
    };
}

struct finding gpu_lost(const struct device *gpu)
{
    return (struct finding){
        .id = "gpu-lost",
        .severity = SEVERITY_REFUSAL,
        .summary = format("GPU %u at %s does not answer", gpu->index, or_else(gpu->address, "an unknown address")),
        .need = format("an answer from %s", device_label(gpu)),
        .have = gpu->fault,
        .fix = "ask for the other GPUs by index; look for Xid lines in dmesg, then stop its containers (`gpu-hook ps`) "
               "and "
               "reset it, or reboot",
    };
}

static void judge_vanished(const struct driver *driver, unsigned capabilities, struct findings *findings)
{
    struct strings names = {0};
    EACH (file, driver->vanished)
        if ((file->capabilities & capabilities) && (file->kind != FILE_LIBRARY32 || (capabilities & CAN_COMPAT32)))
            strings_add_once(&names, file->name);
    if (names.count && !driver->kept)
        findings_add(findings, (struct finding){
                                   .id = "driver-changing",
                                   .severity = SEVERITY_WARNING,
                                   .summary = format("the host's driver is being changed, and %s is missing from it",
                                                     names.items[0]),
                                   .need = join(names, ", "),
                                   .have = format("only a part of driver %s", driver->version),
                                   .fix = "start the container again once the installation has finished",
                               });
}

/* `expected` are the capabilities whose missing libraries are reported. WSL2 and Jetson have other libraries, and only
 * libcuda is looked for there. */
static void judge_libraries(const struct host *host, unsigned capabilities, unsigned expected, bool optional_too,
                            struct findings *findings)
{
    for (const struct driver_part *part = driver_parts; part->name; part++) {
        const bool is_cuda = part->kind == FILE_LIBRARY && equal(part->name, "libcuda.so.1");
        const bool missing = is_cuda ? !driver_library(&host->driver, part->name)
                                     : host->platform == PLATFORM_LINUX && !driver_has_part(&host->driver, part);
        if (missing && (part->capability & expected) == part->capability && (optional_too || !part->optional))
            findings_add(findings, missing_library(host, part->kind, part->name,
                                                   join(capability_names(part->capability), " with "),
                                                   is_cuda ? SEVERITY_REFUSAL : SEVERITY_WARNING));
    }
    judge_vanished(&host->driver, capabilities, findings);
    EACH (file, host->driver.files)
        if (file->lacks && file->kind == FILE_LIBRARY && (file->capabilities & capabilities))
            findings_add(findings, missing_library(host, FILE_LIBRARY, file->lacks, file->name, SEVERITY_WARNING));
}

static struct finding no_isolation(const struct situation *situation, const struct verdict *verdict)
{
    return (struct finding){
        .id = "no-isolation",
        .severity = situation->request->settings->require_isolation ? SEVERITY_REFUSAL : SEVERITY_WARNING,
        .summary = "WSL2 cannot isolate GPUs, so a container sees all of them",
        .need = format("%zu of %zu GPUs", verdict->gpus.count, devices_nvidia_gpus(situation->host->devices).count),
        .have = "one device, " NODE_DXG ", for every GPU",
        .fix = "ask for all GPUs, and choose among them with CUDA_VISIBLE_DEVICES, which a program can override",
    };
}

/* With only some of a host's GPUs visible, the encoder of these branches starts on one of them alone. The source is
 * issue 1249 of NVIDIA's container toolkit, which names 570 and 580. */
static bool has_encoder_fault(const struct host *host, unsigned capabilities)
{
    const unsigned branch = version_field(host->driver.version, 0);
    return (capabilities & CAN_VIDEO) && branch >= 570 && branch <= 580;
}

/* Going back to 550 would leave a host with Blackwell GPUs without a driver. */
static const char *encoder_advice(const struct host *host)
{
    const struct devices gpus = devices_nvidia_gpus(host->devices);
    EACH (gpu, gpus)
        if (!cuda_driver_drives("550.163.01", gpu->sm))
            return "if it fails, ask for all GPUs";
    return "if it fails, use another driver branch (550 is reported to work) or ask for all GPUs";
}

void driver_judge_parts(const struct situation *situation, struct verdict *verdict)
{
    const struct host *host = situation->host;
    if (host->assumed)
        return;
    nodes_judge_presence(host, verdict->grant->devices, verdict->grant->capabilities, &verdict->findings);
    const unsigned expected = expected_capabilities(situation->request, verdict->grant->capabilities);
    judge_libraries(host, verdict->grant->capabilities, expected, false, &verdict->findings);
    readiness_judge(situation, verdict);
    if (!verdict->gpus.count || verdict->gpus.count == devices_nvidia_gpus(host->devices).count)
        return;
    if (host->platform == PLATFORM_WSL)
        findings_add(&verdict->findings, no_isolation(situation, verdict));
    else if (host->platform == PLATFORM_LINUX && has_encoder_fault(host, expected))
        findings_add(&verdict->findings,
                     (struct finding){
                         .id = "nvenc-subset",
                         .severity = SEVERITY_WARNING,
                         .summary =
                             "on drivers 570 to 580, video encoding is reported to fail in containers that have only "
                             "some of the GPUs",
                         .need = "NVENC on a subset of the GPUs",
                         .have = format("driver %s", host->driver.version),
                         .fix = encoder_advice(host),
                     });
}

void driver_judge_all_parts(const struct host *host, unsigned expected, struct findings *findings)
{
    struct devices working = {0};
    EACH (device, host->devices) {
        if (device->fault)
            findings_add(findings, gpu_lost(device));
        else if (!device->is_mig)
            PUSH(working, *device);
    }
    nodes_judge_presence(host, working, CAN_DRIVER, findings);
    judge_libraries(host, CAN_DRIVER, expected, true, findings);
}
