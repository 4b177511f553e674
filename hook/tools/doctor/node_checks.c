#include "tools/doctor/node_checks.h"

#include <unistd.h>

#include "model/places.h"
#include "root/host/nodes.h"
#include "tools/doctor/cuda.h"
#include "tools/host_problems.h"
#include "tools/keep/store.h"
#include "tools/running/holders.h"

enum {
    MOST_NAMED = 8
};

/* The containers to stop before NVIDIA's modules are reloaded: those that have NVIDIA's driver, and those whose record
 * is empty, since they may have it. */
static const char *containers_to_stop(void)
{
    const struct holders holders = holders_list(NULL);
    struct strings labels = {0};
    size_t i, count = 0;
    json_t *holder;
    json_array_foreach (holders.list, i, holder)
        if ((json_at(holder, "driver") || !json_at(holder, "gpus")) && ++count <= MOST_NAMED)
            PUSH(labels, holder_label(holder));
    if (count > MOST_NAMED)
        PUSH(labels, format("and %zu more", count - MOST_NAMED));
    if (holders.unread.count)
        PUSH(labels, "those that only root can list");
    if (holders.omissions.count)
        PUSH(labels, "perhaps some that `gpu-hook ps` leaves out");
    return labels.count ? join(labels, ", ") : "none";
}

static void check_copy(const struct host *host, const struct settings *settings, struct findings *findings,
                       struct strings *notes)
{
    const char *version = host->driver.version;
    const enum copy_state state = store_state(settings, version, true);
    if (state == COPY_UNUSABLE)
        findings_add(
            findings,
            (struct finding){
                .id = "kept-unusable",
                .severity = SEVERITY_WARNING,
                .summary = format("containers cannot use gpu-hook's copy of the driver in " KEPT_DIR "/%s", version),
                .need = "a complete copy that only root can write, on a mount without noexec",
                .have = "a copy that is damaged, writable by other users, or on a noexec mount",
                .fix = "run `gpu-hook keep` as root, which replaces it or says why it cannot",
            });
    else if (state == COPY_DAMAGED)
        findings_add(
            findings,
            (struct finding){.id = "kept-unusable",
                             .severity = SEVERITY_WARNING,
                             .summary = format("gpu-hook's copy of the driver in " KEPT_DIR "/%s is damaged", version),
                             .need = "files with the same bytes as the host's, which every user can read",
                             .have = "a file whose bytes differ, or that cannot be read",
                             .fix = "run `gpu-hook keep` as root, which copies the host's file again"});
    else if (state == COPY_PARTIAL)
        PUSH(*notes, "The driver's files have changed since gpu-hook copied them: run `gpu-hook keep` as root.");
    else if (state == COPY_NONE && host->driver.state == DRIVER_READY)
        PUSH(*notes, "gpu-hook has no copy of the driver, so after a driver upgrade no GPU container could start until "
                     "the reboot: run `gpu-hook keep` as root.");
}

void check_host(const struct host *host, const struct settings *settings, bool name_containers,
                struct findings *findings, struct strings *notes)
{
    host_problems(host, settings, findings);
    EACH (finding, *findings)
        if (name_containers && (equal(finding->id, "reboot-pending") || equal(finding->id, "driver-mismatch")))
            finding->fix = format("%s. Running now: %s", finding->fix, containers_to_stop());
    if (host->driver.state == DRIVER_READY && host->driver.barred)
        findings_add(findings, (struct finding){
                                   .id = "not-checked",
                                   .severity = SEVERITY_WARNING,
                                   .summary = format("part of the check was left out: this process may not open %s",
                                                     host->driver.barred),
                                   .fix = "run `gpu-hook doctor` as root, outside any job or container",
                               });
    if (host->platform == PLATFORM_LINUX && host->driver.version && settings->keep_driver)
        check_copy(host, settings, findings, notes);
    if (host->platform == PLATFORM_TEGRA)
        PUSH(*notes,
             "Jetson support is experimental: it was tested on a simulated board only, and never on a real one.");
    if (devices_other_gpus(host->devices).count)
        PUSH(*notes, "AMD's and Intel's GPUs were found by their files, and nothing was run on them.");
}

/* A Jetson's GPU is found through CUDA in the first place. */
bool can_check_cuda(const struct host *host)
{
    bool usable = false;
    EACH (gpu, host->devices)
        usable = usable || (gpu->vendor == VENDOR_NVIDIA && !gpu->fault && gpu->mig_mode != MIG_MODE_EMPTY);
    return usable && host->platform != PLATFORM_TEGRA && host->driver.state == DRIVER_READY &&
           driver_library(&host->driver, "libcuda.so.1");
}

void check_cuda(const struct host *host, const struct settings *settings, struct findings *findings,
                struct strings *notes)
{
    const struct cuda_answer answer =
        cuda_ask(driver_library(&host->driver, "libcuda.so.1")->path, settings->probe_timeout_ms);
    /* A start loads nvidia-uvm and makes its node. `doctor` changes nothing, so without that node it cannot test
     * CUDA. */
    const bool no_uvm =
        host->platform == PLATFORM_LINUX && (!node_at(NODE_UVM).device || access(NODE_UVM, R_OK | W_OK) < 0);
    if (answer.code && no_uvm)
        findings_add(findings, (struct finding){
                                   .id = "not-checked",
                                   .severity = SEVERITY_WARNING,
                                   .summary = "part of the check was left out: CUDA needs " NODE_UVM
                                              ", which is absent or closed to this user",
                                   .fix = "run `nvidia-modprobe -u -c 0` or start a GPU container, and then "
                                          "run `gpu-hook doctor` as root",
                               });
    else
        cuda_explain(host, answer, "on the host", findings);
    if (!findings->count)
        PUSH(*notes, format("CUDA starts on the host, and finds %u GPU%s.", answer.gpus, answer.gpus == 1 ? "" : "s"));
}
