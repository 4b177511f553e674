#include "confined/verdict/wsl.h"

#include <string.h>

#include "model/capability.h"
#include "model/places.h"

#define ROCDXG "librocdxg.so"
#define DETECTION "HSA_ENABLE_DXG_DETECTION"

static bool host_has_rocdxg(const struct host *host)
{
    EACH (file, host->driver.files)
        if (starts_with(file->name, ROCDXG))
            return true;
    return false;
}

/* Both conditions are from the README of ROCm's librocdxg. */
static void judge_rocm(const struct situation *situation, struct findings *findings)
{
    if (!host_has_rocdxg(situation->host) && !ldcache_lookup(&situation->image->loader, ROCDXG))
        findings_add(findings, (struct finding){
                                   .id = "rocdxg-missing",
                                   .severity = SEVERITY_WARNING,
                                   .summary = "under WSL2 ROCm reaches a GPU through " ROCDXG ", which the host lacks",
                                   .need = ROCDXG,
                                   .have = "no such file in the host's /opt/rocm/lib or the image's loader cache",
                                   .fix = "install ROCm's librocdxg in WSL2, unless the image's ROCm brings its own",
                                   .effect = EFFECT_OPEN,
                               });
    else if (!container_variable(situation->request->container, DETECTION))
        findings_add(findings, (struct finding){
                                   .id = "dxg-undetected",
                                   .severity = SEVERITY_WARNING,
                                   .summary = "under WSL2 ROCm 7.1 and 7.2 find no GPU unless " DETECTION " is 1",
                                   .need = DETECTION "=1",
                                   .have = "no such variable, and a hook cannot set one",
                                   .fix = "add `--env HSA_ENABLE_DXG_DETECTION=1`; `--device amd.com/gpu=all` "
                                          "and the gpu-hook runtime set it for you",
                                   .effect = EFFECT_OPEN,
                               });
}

void wsl_judge_amd_gpus(const struct situation *situation, struct verdict *verdict)
{
    const struct grant *grant = verdict->grant;
    const struct host *host = situation->host;
    if (host->platform != PLATFORM_WSL || !devices_other_gpus(grant->devices).count)
        return;
    if (grant->capabilities & CAN_COMPUTE)
        judge_rocm(situation, &verdict->findings);
    /* ROCm sees only AMD's, so NVIDIA's GPUs count only where the admin wants isolation. */
    const bool strict = situation->request->settings->require_isolation;
    const size_t given = strict ? grant->devices.count : devices_other_gpus(grant->devices).count;
    const size_t all = strict ? host->devices.count : devices_other_gpus(host->devices).count;
    if (given < all)
        findings_add(
            &verdict->findings,
            (struct finding){
                .id = "no-isolation",
                .severity = strict ? SEVERITY_REFUSAL : SEVERITY_WARNING,
                .summary = "WSL2 cannot isolate GPUs, so a container sees all of them",
                .need = format("%zu of %zu GPUs", given, all),
                .have = "one device, " NODE_DXG ", for every GPU",
                .fix = "ask for all GPUs, and choose among them with HIP_VISIBLE_DEVICES, which a program can override",
            });
}

/* WSL2 lends Linux only Direct3D 12. Mesa builds Vulkan on that with Dozen, and OpenGL and VA-API with d3d12. */
struct finding wsl_no_dozen(const char *why_not)
{
    return (struct finding){
        .id = "vulkan-unavailable",
        .summary = "Vulkan will use the CPU or find no device, because under WSL2 it reaches a GPU only through Mesa's "
                   "Dozen driver",
        .need = "libvulkan_dzn.so",
        .have = format("no Dozen in the image, and %s", why_not),
        .fix = DOZEN_FIX "; OpenGL needs only Mesa's d3d12 driver in the image (Debian and Ubuntu: libgl1-mesa-dri)"};
}

/* A Linux driver inside WSL2 hides the one that works, so advice that leaves this out does harm. */
void wsl_advise(const struct host *host, struct findings findings)
{
    static const char *const phrases[] = {"install driver ", "install a driver "};
    if (host->platform != PLATFORM_WSL)
        return;
    EACH (finding, findings) {
        static const char on_host[] = "CUDA toolkit on the host";
        const char *toolkit = finding->fix ? strstr(finding->fix, on_host) : NULL;
        if (toolkit)
            finding->fix = format("%.*sCUDA toolkit inside WSL2 (the package cuda-toolkit, which brings no driver)%s",
                                  (int)(toolkit - finding->fix), finding->fix, after(toolkit, on_host));
        EACH_IN_ARRAY (phrase, phrases) {
            const char *found = finding->fix ? strstr(finding->fix, *phrase) : NULL;
            if (!found)
                continue;
            const char *noun = strstr(found, "driver");
            finding->fix = format("%.*sWindows %s; never install a Linux driver inside WSL2",
                                  (int)(noun - finding->fix), finding->fix, noun);
        }
    }
}
