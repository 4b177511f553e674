#include "verdict/driver.h"

#include <string.h>

#include "base/capability.h"
#include "host/nodes.h"

static struct finding diagnose(const struct host *host)
{
    const char *version = or_else(host->driver_version, "(unknown)");
    const char *detail = or_else(host->detail, "");
    switch (host->state) {
    case DRIVER_NO_MODULE:
        return (struct finding){
            "no-module",
            SEVERITY_REFUSAL,
            "this host has an NVIDIA GPU, but the nvidia kernel module is not loaded",
            "the nvidia kernel module",
            format("no /proc/driver/nvidia/version; GPUs at %s", detail),
            strstr(detail, "held by")
                ? "install NVIDIA's driver, blacklist the driver that holds the GPU, and reboot"
                : "install NVIDIA's driver and run `modprobe nvidia`; under Secure Boot the module must be signed"};
    case DRIVER_NO_LIBRARIES:
        return (struct finding){"no-libraries",
                                SEVERITY_REFUSAL,
                                format("kernel module %s is loaded, but its libraries are not installed", version),
                                format("libnvidia-ml.so.%s", version),
                                format("none in %s, or in the loader cache", detail),
                                "install the driver's user-space packages, or set driver_root in " SETTINGS_PATH};
    case DRIVER_MISMATCH:
        return (struct finding){
            "driver-mismatch",
            SEVERITY_REFUSAL,
            format("the driver's libraries are version %s, but the loaded kernel module is %s", detail, version),
            format("libraries of version %s", version),
            format("libraries of version %s", detail),
            "reboot, or stop everything that uses the GPU and reload the nvidia modules"};
    case DRIVER_NVML_FAILED:
        return (struct finding){
            "nvml-failed",
            SEVERITY_REFUSAL,
            format("driver %s could not list the GPUs: %s", version, detail),
            "an answer from NVML",
            detail,
            strstr(detail, "no answer within")
                ? "turn on persistence mode (`nvidia-smi -pm 1`), or raise probe_timeout_ms in " SETTINGS_PATH
                : "check that `nvidia-smi` works on the host for this user, and look for NVRM lines in dmesg"};
    case DRIVER_READY:
    case DRIVER_NO_GPU:
        break;
    }
    return (struct finding){
        "no-gpu",
        SEVERITY_REFUSAL,
        "this host has no NVIDIA GPU",
        "an NVIDIA GPU",
        host->driver_version ? format("driver %s, which lists no GPU", version)
                             : "none on the PCI bus, and no nvidia kernel module",
        "run on a host with a GPU (an engine in a virtual machine, such as Docker Desktop for Linux, "
        "cannot see the host's), or set NVIDIA_VISIBLE_DEVICES=void to start without one"};
}

bool driver_judge(const struct host *host, struct findings *findings)
{
    if (host->state != DRIVER_READY)
        findings_add(findings, diagnose(host));
    return host->state == DRIVER_READY;
}

static void need_node(const struct host *host, const char *path, const char *command, struct findings *findings)
{
    if (!host_node(host, path))
        findings_add(findings,
                     (struct finding){"node-missing", SEVERITY_REFUSAL, format("the host has no usable %s", path), path,
                                      "no such node, or one with numbers that the kernel does not use now",
                                      format("run `%s` as root", command)});
}

static struct finding missing_library(const struct host *host, const char *name, const char *user,
                                      enum severity severity)
{
    return (struct finding){"library-missing",
                            severity,
                            format("the host's driver lacks %s, which %s needs", name, user),
                            name,
                            format("an incomplete installation of driver %s", host->driver_version),
                            "install the driver package that holds it; `gpu-hook info --json` lists the files found"};
}

void driver_judge_parts(const struct host *host, struct verdict *verdict)
{
    if (host->assumed)
        return;
    struct findings *findings = &verdict->findings;
    need_node(host, NODE_CONTROL, "nvidia-modprobe -c 255", findings);
    EACH (gpu, verdict->gpus)
        need_node(host, node_of_gpu(gpu), format("nvidia-modprobe -c %u", gpu->minor), findings);
    if ((verdict->capabilities & CAN_COMPUTE) && verdict->gpus.count)
        need_node(host, NODE_UVM, "nvidia-modprobe -u -c 0", findings);
    if ((verdict->capabilities & CAN_COMPUTE) && !host_library(host, "libcuda.so.1"))
        findings_add(findings,
                     missing_library(host, format("libcuda.so.%s", host->driver_version), "compute", SEVERITY_REFUSAL));
    /* "all" takes what there is: a compute-only host is no fault then. */
    if ((verdict->capabilities & CAN_GRAPHICS) && !(verdict->capabilities & CAN_COMPAT32) && !host_vulkan_version(host))
        findings_add(findings, missing_library(host, format("libEGL_nvidia.so.%s", host->driver_version), "graphics",
                                               SEVERITY_WARNING));
    EACH (file, host->files)
        if (file->lacks && (file->capabilities & verdict->capabilities))
            findings_add(findings, missing_library(host, file->lacks, file->name, SEVERITY_WARNING));
}
