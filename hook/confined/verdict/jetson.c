#include "confined/verdict/jetson.h"

#include <string.h>

#include "model/cuda.h"

struct finding jetson_fault(const struct host *host)
{
    const char *detail = or_else(host->driver.detail, "its libcuda was not asked");
    return (struct finding){
        .id = "jetson-failed",
        .severity = SEVERITY_REFUSAL,
        .summary = format("this Jetson's GPU cannot be used: %s", detail),
        .need = "Jetson Linux's CSV lists of driver files, and a libcuda that starts",
        .have = detail,
        .fix = strstr(detail, "lists libcuda")
                   ? "reinstall nvidia-l4t-cuda, and the Jetson Linux package that owns that folder"
                   : "check that a CUDA program runs on the host for this user, who must be in the groups video and "
                     "render",
    };
}

struct finding jetson_advise(const struct shortfall *shortfall, struct finding finding)
{
    const struct host *host = shortfall->subject->situation->host;
    const struct device *gpu = subject_gpu(shortfall->subject);
    const struct term *term = shortfall->term;
    /* advise_driver knows a Jetson by its GPU. */
    const bool advised =
        term->key == KEY_CUDA && !(term->accepts & LESS) && (term->accepts & GREATER) && gpu && cuda_is_jetson(gpu->sm);
    if (host->platform != PLATFORM_TEGRA || advised)
        return finding;
    if (term->key == KEY_DRIVER)
        finding.fix = format("use an image made for JetPack: here the driver's version is that of Jetson Linux, %s",
                             host->driver.version);
    else if (term->key == KEY_CUDA || term->key == KEY_VULKAN)
        finding.fix = "use an image made for this JetPack, or change to a JetPack that meets the requirement, if this "
                      "Jetson has one";
    return finding;
}
