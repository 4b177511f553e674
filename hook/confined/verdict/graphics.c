#include "confined/verdict/graphics.h"

#include "confined/verdict/capability_advice.h"
#include "confined/verdict/vulkan.h"
#include "confined/verdict/wsl.h"
#include "model/capability.h"
#include "model/packages.h"
#include "model/places.h"

static const char *const api_names[] = {[API_VULKAN] = "Vulkan", [API_OPENGL] = "OpenGL", [API_VAAPI] = "VA-API"};

/* From libva's va_drm_utils.c. The first of each vendor is the one for today's GPUs. */
static const struct va_driver {
    const char *name;
    enum vendor vendor;
    const char *package; /* Debian's and Ubuntu's */
} va_drivers[] = {
    {"iHD", VENDOR_INTEL, "intel-media-va-driver"},   {"i965", VENDOR_INTEL, "i965-va-driver"},
    {"radeonsi", VENDOR_AMD, "mesa-va-drivers"},      {"r600", VENDOR_AMD, "mesa-va-drivers"},
    {"nvidia", VENDOR_NVIDIA, "nvidia-vaapi-driver"},
};

struct judged_use {
    const struct situation *situation;
    struct verdict *verdict;
    const struct graphics_use *use;
};

static void report(const struct judged_use *at, struct finding finding)
{
    finding.effect = EFFECT_OPEN;
    findings_add(&at->verdict->findings, finding);
}

static bool has_finding(const struct verdict *verdict, const char *id)
{
    EACH (finding, verdict->findings)
        if (equal(finding->id, id))
            return true;
    return false;
}

static const struct device *first_of_vendor(const struct grant *grant, enum vendor vendor)
{
    EACH (device, grant->devices)
        if (device->vendor == vendor)
            return device;
    return NULL;
}

/* Reports those of the capabilities that the container lacks. False when it has them all. */
static bool lacks_capabilities(const struct judged_use *at, unsigned needed)
{
    const struct request *request = at->situation->request;
    const unsigned granted = at->verdict->grant->capabilities, lacking = needed & ~granted;
    if (!lacking)
        return false;
    const char *names = join(capability_names(lacking), ",");
    report(at, (struct finding){.id = "capability-not-granted",
                                .summary = format("%s uses %s, which will not find the GPU without the capability %s",
                                                  at->use->sign, api_names[at->use->api], names),
                                .need = format("the capability %s", names),
                                .have = capabilities_phrase(granted),
                                .fix = advise_capabilities(request, lacking)});
    return true;
}

static bool has_own_vulkan(const struct judged_use *at, enum vendor vendor)
{
    EACH (library, at->use->drivers)
        if (vulkan_drives(at->situation->host, *library, vendor))
            return true;
    return false;
}

static bool host_has_vulkan(const struct host *host, enum vendor vendor)
{
    EACH (icd, host->driver.manifests)
        if (icd->kind == MANIFEST_VULKAN_ICD && vulkan_drives(host, icd->library, vendor))
            return true;
    return false;
}

static void report_lack(const struct judged_use *at, const char *file, const char *fix)
{
    report(at, (struct finding){.id = "graphics-library-missing",
                                .summary = format("%s uses %s, which cannot reach the GPU because the image lacks %s",
                                                  at->use->sign, api_names[at->use->api], file),
                                .need = file,
                                .have = "no such file in the folders that the loader searches",
                                .fix = fix});
}

static void judge_on_wsl(const struct judged_use *at)
{
    const struct host *host = at->situation->host;
    const struct verdict *verdict = at->verdict;
    /* The Windows drivers of other vendors come only with graphics. */
    if (!verdict->gpus.count && lacks_capabilities(at, CAN_GRAPHICS))
        return;
    if (at->use->api == API_OPENGL && !strings_contain(at->use->drivers, "d3d12"))
        report_lack(at, "d3d12_dri.so, Mesa's driver for WSL2",
                    "install libgl1-mesa-dri in the image (Fedora: mesa-dri-drivers)");
    if (at->use->api != API_VULKAN || has_own_vulkan(at, VENDOR_NVIDIA) ||
        vulkan_version(at->situation, verdict, VENDOR_NVIDIA))
        return;
    const bool on_host = host_has_vulkan(host, VENDOR_NVIDIA);
    if (!(on_host && lacks_capabilities(at, CAN_GRAPHICS)))
        report(at, wsl_no_dozen(on_host ? "the host's driver cannot load in this image" : "the host has none either"));
}

static void judge_on_linux(const struct judged_use *at)
{
    const struct host *host = at->situation->host;
    const struct verdict *verdict = at->verdict;
    /* A variable that names NVIDIA's manifest has drawn the same advice. */
    if (has_finding(verdict, "manifest-missing"))
        return;
    EACH (device, verdict->grant->devices) {
        const bool from_host =
            device->vendor == VENDOR_NVIDIA || (at->use->api == API_VULKAN && !has_own_vulkan(at, device->vendor));
        if (from_host && lacks_capabilities(at, CAN_GRAPHICS))
            return;
    }
    if (verdict->gpus.count && !host_vulkan_version(host) && !has_finding(verdict, "library-missing"))
        report(at, (struct finding){.id = "library-missing",
                                    .summary = format("%s uses %s, but the host's driver lacks its graphics libraries",
                                                      at->use->sign, api_names[at->use->api]),
                                    .need = "libEGL_nvidia.so.0",
                                    .have = format("an incomplete installation of driver %s", host->driver.version),
                                    .fix = package_advice(&host->driver, FILE_LIBRARY, "libEGL_nvidia.so.0")});
}

/* With `--device /dev/dri`, the engine may have added a GPU of any vendor. */
static bool has_gpu_from_engine(const struct judged_use *at)
{
    EACH (path, at->situation->request->container->nodes) {
        bool granted = !starts_with(*path, "/dev/dri") || starts_with(*path, "/dev/dri/by-path");
        EACH (node, at->verdict->grant->nodes)
            granted = granted || equal(node->path, *path);
        if (!granted)
            return true;
    }
    return false;
}

static const struct va_driver *va_driver_named(const char *name)
{
    EACH_IN_ARRAY (driver, va_drivers)
        if (equal_nocase(driver->name, name))
            return driver;
    return NULL;
}

/* The driver that libva would take for the container's GPUs, were it in the image. */
static const struct va_driver *usual_va_driver(const struct grant *grant)
{
    EACH_IN_ARRAY (driver, va_drivers)
        if (first_of_vendor(grant, driver->vendor))
            return driver;
    return NULL;
}

static void report_wrong_va_driver(const struct judged_use *at, const char *right, const struct device *device)
{
    report(at, (struct finding){.id = "vaapi-wrong-driver",
                                .summary = format("VA-API will fail, because LIBVA_DRIVER_NAME is %s, which is not the "
                                                  "driver for %s",
                                                  quoted(at->use->va_driver), device_label(device)),
                                .need = format("the driver %s", right),
                                .have = format("LIBVA_DRIVER_NAME=%s", quoted(at->use->va_driver)),
                                .fix = format("add `--env LIBVA_DRIVER_NAME=%s`", right)});
}

/* As in Microsoft's "Containerizing GUI applications with WSLg". */
static void judge_vaapi_on_wsl(const struct judged_use *at)
{
    const struct graphics_use *use = at->use;
    if (use->only_variable)
        return;
    if (!has_gpu_from_engine(at))
        report(at, (struct finding){.id = "vaapi-no-node",
                                    .summary = format("%s uses VA-API, which under WSL2 needs /dev/dri", use->sign),
                                    .need = "/dev/dri/card0 and /dev/dri/renderD128",
                                    .have = "only " NODE_DXG,
                                    .fix = "run `modprobe vgem` in WSL2, and add `--device /dev/dri --env "
                                           "LIBVA_DRIVER_NAME=d3d12`"});
    else if (use->va_driver && !equal(use->va_driver, "d3d12"))
        report_wrong_va_driver(at, "d3d12", at->verdict->grant->devices.items);
    if (!strings_contain(use->drivers, "d3d12"))
        report_lack(at, "d3d12_drv_video.so", "install mesa-va-drivers in the image");
}

static bool has_va_driver(const struct judged_use *at)
{
    if (at->use->va_driver)
        return strings_contain(at->use->drivers, at->use->va_driver);
    EACH_IN_ARRAY (driver, va_drivers)
        if (first_of_vendor(at->verdict->grant, driver->vendor) && strings_contain(at->use->drivers, driver->name))
            return true;
    return false;
}

static void judge_vaapi(const struct judged_use *at)
{
    const struct graphics_use *use = at->use;
    const struct grant *grant = at->verdict->grant;
    const struct va_driver *named = va_driver_named(use->va_driver), *driver = usual_va_driver(grant);
    if (has_gpu_from_engine(at) || (use->va_driver && !named))
        return;
    if (named && first_of_vendor(grant, named->vendor))
        driver = named;
    /* Images for media servers name Intel's driver, and use NVENC when they get an NVIDIA GPU. */
    if (use->only_variable && driver->vendor == VENDOR_NVIDIA && driver != named)
        return;
    if (named && !equal(use->va_driver, driver->name) &&
        (driver == named || driver->vendor != VENDOR_NVIDIA || strings_contain(use->drivers, driver->name)))
        report_wrong_va_driver(at, driver->name, first_of_vendor(grant, driver->vendor));
    else if (!use->only_variable && ((named && driver != named) || !has_va_driver(at)))
        report_lack(
            at, format("%s_drv_video.so", driver->name),
            driver->vendor == VENDOR_NVIDIA
                ? "use NVENC and NVDEC instead (ffmpeg: -hwaccel cuda, -c:v h264_nvenc), with `--env "
                  "GPU_HOOK_CAPABILITIES=video`; nvidia-vaapi-driver in the image gives VA-API for decoding only"
                : format("install %s in the image", driver->package));
    else if (driver->vendor == VENDOR_NVIDIA)
        lacks_capabilities(at, CAN_VIDEO | CAN_GRAPHICS); /* it decodes with NVDEC, into buffers of the DRM node */
}

void graphics_judge(const struct situation *situation, struct verdict *verdict)
{
    const enum platform platform = situation->host->platform;
    EACH (use, situation->inspection->graphics) {
        const struct judged_use at = {situation, verdict, use};
        if (use->lacks)
            report_lack(&at, use->lacks,
                        use->api == API_VULKAN ? "install libvulkan1 in the image (Fedora: vulkan-loader)"
                                               : "install libegl1 in the image (Fedora: libglvnd-egl)");
        /* A Jetson's lists are given whole, whatever the capabilities. */
        if (platform == PLATFORM_TEGRA)
            continue;
        if (use->api == API_VAAPI && platform == PLATFORM_WSL)
            judge_vaapi_on_wsl(&at);
        else if (use->api == API_VAAPI)
            judge_vaapi(&at);
        else if (platform == PLATFORM_WSL)
            judge_on_wsl(&at);
        else
            judge_on_linux(&at);
    }
}
