#include "tools/host_problems.h"

#include <string.h>

#include "base/file.h"
#include "confined/verdict/driver.h"
#include "confined/verdict/nvcc.h"
#include "confined/verdict/readiness.h"
#include "model/places.h"
#include "root/host/kernel_module.h"

bool host_can_serve(const struct host *host, struct findings *findings)
{
    const bool can = host->driver.state == DRIVER_READY || host_has_only_other_gpus(host);
    if (!can)
        findings_add(findings, driver_fault(host));
    return can;
}

bool host_lists_its_gpus(const struct host *host)
{
    EACH (gpu, host->devices)
        if (gpu->fault)
            return false;
    return host->driver.state == DRIVER_READY || host->driver.state == DRIVER_NO_MODULE ||
           (host->driver.state == DRIVER_NO_GPU && !host->driver.detail);
}

/* The module lets go of a GPU that it does not support, and then lists it nowhere. One that another driver holds, such
 * as vfio-pci, was given to that on purpose. */
static void judge_rejected_gpus(const struct host *host, struct findings *findings)
{
    struct strings rejected = {0};
    const struct strings gpus = split(nvidia_gpus_on_bus(), ",");
    EACH (gpu, gpus)
        if (!strchr(*gpu, '(') && !is_directory(path_join(PROC_DRIVER_DIR "/gpus", *gpu)))
            PUSH(rejected, *gpu);
    if (rejected.count)
        findings_add(findings, gpu_not_started(host, join(rejected, ", "), SEVERITY_WARNING));
}

/* A driver_root that is wrong looks just like a driver whose files are gone. */
static void suspect_driver_root(const struct settings *settings, struct findings findings)
{
    if (equal(path_reached(settings->driver_root), "/"))
        return;
    EACH (finding, findings)
        if (has_word("driver-kept no-libraries", finding->id))
            finding->fix = format("driver_root in " SETTINGS_PATH
                                  " is %s: correct or remove it, unless the driver belongs there; otherwise %s",
                                  settings->driver_root, finding->fix);
}

void host_problems(const struct host *host, const struct settings *settings, struct findings *findings)
{
    if (host_can_serve(host, findings) && host->driver.state == DRIVER_READY)
        driver_judge_all_parts(host, settings->allowed_capabilities & USUAL_CAPABILITIES, findings);
    readiness_judge_host(host, findings);
    suspect_driver_root(settings, *findings);
    if (host->platform == PLATFORM_LINUX && host->driver.state == DRIVER_READY)
        judge_rejected_gpus(host, findings);
    if (host->platform == PLATFORM_LINUX && host_vulkan_version(host) &&
        !driver_manifest(&host->driver, MANIFEST_VULKAN_ICD))
        findings_add(findings, (struct finding){
                                   .id = "host-icd-missing",
                                   .severity = SEVERITY_WARNING,
                                   .summary = "Vulkan programs on the host cannot see the NVIDIA GPUs, because the "
                                              "driver's ICD file is missing; containers get one written for them",
                                   .need = "/usr/share/vulkan/icd.d/nvidia_icd.json",
                                   .have = "no ICD file that names libGLX_nvidia.so.0",
                                   .fix = format("install the driver's Vulkan package, in version %s (Debian: "
                                                 "nvidia-vulkan-icd; Ubuntu: libnvidia-gl; Arch: nvidia-utils)",
                                                 host->driver.version),
                               });
    if (host->driver.linux_driver)
        findings_add(
            findings,
            (struct finding){
                .id = "wsl-linux-driver",
                .severity = SEVERITY_WARNING,
                .summary = "a Linux NVIDIA driver is installed inside WSL2, where it hides the Windows driver; "
                           "containers still get the Windows driver",
                .need = "only the driver in /usr/lib/wsl/lib",
                .have = host->driver.linux_driver,
                .fix = "remove the Linux driver's packages; install toolkits without them (cuda-toolkit, not cuda)",
            });
    if (host->toolkits.windows.count && !host->toolkits.usable.count)
        findings_add(findings, windows_toolkit_only(host, SEVERITY_WARNING));
}
