#include "confined/verdict/readiness.h"

#include "model/capability.h"
#include "model/places.h"
#include "model/readiness.h"

enum {
    MOST_NAMED = 4
};

/* A reboot with no module for the new libraries would turn a working node into a dead one. */
const char *reload_advice(const char *installed)
{
    return format("reboot when it suits you, but first check that `modinfo -F version nvidia` prints %s (Debian's "
                  "packages name the module nvidia-current)"
                  "; or stop the containers that `gpu-hook ps` lists and whatever else uses the GPUs, and reload "
                  "the nvidia modules",
                  installed);
}

static struct finding served_from_copy(const struct driver *driver)
{
    if (driver->installed)
        return (struct finding){
            .id = "reboot-pending",
            .severity = SEVERITY_WARNING,
            .summary = format("a reboot is pending: driver %s is installed, but %s is still loaded, so "
                              "containers get gpu-hook's copy of the loaded driver",
                              driver->installed, driver->version),
            .need = format("kernel module %s", driver->installed),
            .have = format("kernel module %s", driver->version),
            .fix = reload_advice(driver->installed),
        };
    struct strings names = {0};
    EACH (file, driver->vanished)
        if (names.count < MOST_NAMED)
            PUSH(names, file->name);
    if (driver->vanished.count > MOST_NAMED)
        PUSH(names, format("and %zu more", driver->vanished.count - MOST_NAMED));
    return (struct finding){
        .id = "driver-kept",
        .severity = SEVERITY_WARNING,
        .summary = format("some of the host's files of driver %s are missing or changed, so containers get "
                          "gpu-hook's copy of that driver",
                          driver->version),
        .need = format("all of driver %s", driver->version),
        .have = names.count ? format("no %s", join(names, ", ")) : "the Vulkan manifest of another version",
        .fix = "finish or repair the driver's installation before the next reboot; if the files were "
               "removed on purpose, run `gpu-hook keep --replace` as root",
    };
}

/* The open module shuts a GPU down when its last user closes it, and asks the kernel for the firmware file again at the
 * next open (RmInitAdapter). The kernel looks only in the host's folders, so the kept copy does not help by itself. */
struct finding firmware_missing(const struct host *host, enum severity severity)
{
    const char *version = host->driver.version;
    return (struct finding){
        .id = "firmware-missing",
        .severity = severity,
        .summary = format(
            severity == SEVERITY_REFUSAL
                ? "a GPU does not start, and the firmware that driver %s loads into it is no longer on the host"
                : "the firmware of driver %s is no longer on the host, so a GPU that falls idle without persistence "
                  "mode cannot start again",
            version),
        .need = format(FIRMWARE_DIR "/%s on the host", version),
        .have = "no firmware there",
        .fix = host->driver.kept ? format("copy the firmware back, as root: `mkdir -p " FIRMWARE_DIR
                                          " && cp -rn " KEPT_DIR "/%s" FIRMWARE_DIR "/%s " FIRMWARE_DIR "/`",
                                          version, version)
                                 : format("install the firmware package of driver %s", version),
    };
}

static bool has_firmware(const struct driver *driver)
{
    EACH (file, driver->files)
        if (file->kind == FILE_FIRMWARE)
            return true;
    return false;
}

/* Why a GPU did not start. Blackwell and later GPUs work only with the open module, and GPUs before Turing only with
 * the proprietary one. */
static const char *likely_cause(const struct host *host)
{
    if (driver_lost_firmware(&host->driver))
        return format("the driver's firmware is no longer on the host, so %s",
                      firmware_missing(host, SEVERITY_REFUSAL).fix);
    if (host->module.open)
        return "GPUs from before Turing need the proprietary module in place of the open one";
    return "Blackwell (RTX 50) and later GPUs need the open kernel module";
}

struct finding gpu_not_started(const struct host *host, const char *gpus, enum severity severity)
{
    return (struct finding){
        .id = "gpu-not-started",
        .severity = severity,
        .summary = format("driver %s has not started this host's NVIDIA GPU: %s", host->driver.version, gpus),
        .need = "a GPU that NVML lists",
        .have = format("%s, under the %s kernel module%s", gpus, host->module.open ? "open" : "proprietary",
                       host->module.open && !has_firmware(&host->driver) ? ", whose firmware was not found" : ""),
        .fix = format("look for NVRM lines in dmesg; %s", likely_cause(host)),
    };
}

/* A driver upgrade also installs the new fabric manager, which refuses the old module that is still loaded. A downgrade
 * of the fabric manager would fail after the reboot, so the fix is then to reboot. */
static const char *fabric_advice(const struct driver *driver)
{
    if (driver->installed)
        return format(
            "make sure that the fabric manager has the newly installed version, %s, and finish the pending reboot",
            driver->installed);
    return format("install the fabric manager of exactly version %s, and run `systemctl enable --now "
                  "nvidia-fabricmanager`; if it is installed, `journalctl -u nvidia-fabricmanager` says why it stopped",
                  driver->version);
}

struct finding fabric_not_ready(const struct host *host, const char *have, enum severity severity)
{
    return (struct finding){
        .id = "fabric-not-ready",
        .severity = severity,
        .summary =
            "CUDA fails with \"system not yet initialized\" until the fabric manager has set up this host's NVSwitch",
        .need = format("fabric manager %s, running", host->driver.version),
        .have = have,
        .fix = fabric_advice(&host->driver),
        .effect = EFFECT_OPEN,
    };
}

static void judge_fabric(const struct host *host, const struct device *gpu, enum severity severity,
                         struct findings *findings)
{
    if (gpu_awaits_fabric(&host->driver, gpu) && gpu->mig_mode == MIG_MODE_OFF)
        findings_add(findings,
                     fabric_not_ready(host,
                                      gpu->joining_fabric ? format("%s, not yet in the fabric", device_label(gpu))
                                                          : "an NVSwitch, and no nv-fabricmanager process",
                                      severity));
}

/* Both fixes are safe, because nothing can be running on a GPU that is in MIG mode with no instance. */
static struct finding no_instance(const struct device *gpu, enum severity severity)
{
    return (struct finding){
        .id = "mig-no-instance",
        .severity = severity,
        .summary = format("GPU %u is in MIG mode and has no instance, so CUDA cannot use it", gpu->index),
        .need = "a MIG instance, or MIG mode off",
        .have = device_label(gpu),
        .fix = format("make an instance with `nvidia-smi mig -i %u -cgi PROFILE -C` (`nvidia-smi mig "
                      "-lgip` lists the profiles), or run `nvidia-smi -i %u -mig 0`",
                      gpu->index, gpu->index),
    };
}

static struct finding parent_only(const struct device *gpu)
{
    return (struct finding){
        .id = "mig-parent",
        .severity = SEVERITY_WARNING,
        .summary = format("GPU %u is in MIG mode, and CUDA cannot use it without one of its instances", gpu->index),
        .need = "a MIG instance",
        .have = format("the whole of %s", device_label(gpu)),
        .fix = format("ask for an instance, as in %u:0; `gpu-hook info` lists them", gpu->index),
        .effect = EFFECT_OPEN,
    };
}

/* A container that manages MIG asks for whole GPUs on purpose. Also, the engine itself may have added the instances'
 * nodes. */
static bool needs_instance(const struct situation *situation, const struct grant *grant, const struct device *gpu)
{
    EACH (device, grant->devices)
        if (device->is_mig && device->index == gpu->index)
            return false;
    return gpu->mig_mode != MIG_MODE_OFF && !grant->mig_config && !grant->mig_monitor &&
           !values_after(situation->request->container->nodes, NODE_CAPABILITY_PREFIX).count;
}

static bool risks_firmware(const struct host *host, const struct device *gpu)
{
    return host->module.open && driver_lost_firmware(&host->driver) && !gpu->persistent;
}

/* With a GPU left out, "all" is fewer and an index may mean another GPU. A UUID still means the same one. */
static bool names_uuids(const struct word_list *list)
{
    EACH (word, list->words)
        if (!after_nocase(*word, "GPU-") && !after_nocase(*word, "MIG-"))
            return false;
    return list->words.count;
}

void readiness_explain(const struct host *host, const struct grant *grant, struct findings *findings)
{
    EACH (denial, grant->denials) {
        const bool unanswered = denial->kind == DENIED_GPU_LOST ||
                                (denial->kind == DENIED_DRIVER && host->driver.state == DRIVER_NVML_FAILED);
        if (unanswered && driver_lost_firmware(&host->driver))
            findings_add(findings, firmware_missing(host, SEVERITY_WARNING));
        if (denial->kind == DENIED_UNKNOWN_DEVICE && host->driver.unstarted)
            findings_add(findings, gpu_not_started(host, host->driver.unstarted, SEVERITY_WARNING));
    }
}

void readiness_judge(const struct situation *situation, struct verdict *verdict)
{
    const struct host *host = situation->host;
    struct findings *findings = &verdict->findings;
    if (host->driver.kept)
        findings_add(findings, served_from_copy(&host->driver));
    if (host->driver.unstarted && verdict->gpus.count && !names_uuids(&situation->request->offered))
        findings_add(findings, gpu_not_started(host, host->driver.unstarted, SEVERITY_WARNING));
    EACH (gpu, verdict->gpus) {
        if (risks_firmware(host, gpu))
            findings_add(findings, firmware_missing(host, SEVERITY_WARNING));
        if (!(verdict->grant->capabilities & CAN_COMPUTE))
            continue;
        judge_fabric(host, gpu, SEVERITY_WARNING, findings);
        if (needs_instance(situation, verdict->grant, gpu))
            findings_add(findings,
                         gpu->mig_mode == MIG_MODE_EMPTY ? no_instance(gpu, SEVERITY_WARNING) : parent_only(gpu));
    }
}

void readiness_judge_host(const struct host *host, struct findings *findings)
{
    if (host->driver.kept)
        findings_add(findings, served_from_copy(&host->driver));
    if (host->driver.state == DRIVER_NVML_FAILED && driver_lost_firmware(&host->driver))
        findings_add(findings, firmware_missing(host, SEVERITY_WARNING));
    if (host->driver.state != DRIVER_READY)
        return;
    if (host->driver.unstarted)
        findings_add(findings, gpu_not_started(host, host->driver.unstarted, SEVERITY_REFUSAL));
    /* Persistence mode ends when its daemon does, and an upgrade restarts that. */
    if (host->module.open && driver_lost_firmware(&host->driver))
        findings_add(findings, firmware_missing(host, SEVERITY_WARNING));
    const struct devices gpus = devices_nvidia_gpus(host->devices);
    EACH (gpu, gpus) {
        judge_fabric(host, gpu, gpu->joining_fabric ? SEVERITY_REFUSAL : SEVERITY_WARNING, findings);
        if (gpu->mig_mode == MIG_MODE_EMPTY)
            findings_add(findings, no_instance(gpu, SEVERITY_REFUSAL));
    }
}
