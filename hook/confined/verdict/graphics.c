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

struct graphics_context {
    const struct situation *situation;
    struct verdict *verdict;
    const struct graphics_use *use;
};

static void report(const struct graphics_context *context, struct finding finding)
{
    finding.effect = EFFECT_OPEN;
    findings_add(&context->verdict->findings, finding);
}

static const struct device *first_of_vendor(const struct grant *grant, enum vendor vendor)
{
    EACH (device, grant->devices)
        if (device->vendor == vendor)
            return device;
    return NULL;
}

/* Reports those of the capabilities that the container lacks. False when it has them all. */
static bool lacks_capabilities(const struct graphics_context *context, unsigned needed)
{
    const struct request *request = context->situation->request;
    const unsigned granted = context->verdict->grant->capabilities, lacking = needed & ~granted;
    if (!lacking)
        return false;
    const char *names = join(capability_names(lacking), ",");
    report(context,
           (struct finding){.id = "capability-not-granted",
                            .summary = format("%s uses %s, which will not find the GPU without the capability %s",
                                              context->use->sign, api_names[context->use->api], names),
                            .need = format("the capability %s", names),
                            .have = capabilities_phrase(granted),
                            .fix = advise_capabilities(request, lacking)});
    return true;
}

static bool has_own_vulkan(const struct graphics_context *context, enum vendor vendor)
{
    EACH (library, context->use->drivers)
        if (vulkan_drives(context->situation->host, *library, vendor))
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

static void report_lack(const struct graphics_context *context, const char *file, const char *fix)
{
    report(context,
           (struct finding){.id = "graphics-library-missing",
                            .summary = format("%s uses %s, which cannot reach the GPU because the image lacks %s",
                                              context->use->sign, api_names[context->use->api], file),
                            .need = file,
                            .have = "no such file in the folders that the loader searches",
                            .fix = fix});
}

static void judge_on_wsl(const struct graphics_context *context)
{
    const struct host *host = context->situation->host;
    const struct verdict *verdict = context->verdict;
    /* The Windows drivers of other vendors come only with graphics. */
    if (!verdict->gpus.count && lacks_capabilities(context, CAN_GRAPHICS))
        return;
    if (context->use->api == API_OPENGL && !strings_contain(context->use->drivers, "d3d12"))
        report_lack(context, "d3d12_dri.so, Mesa's driver for WSL2",
                    "install libgl1-mesa-dri in the image (Fedora: mesa-dri-drivers)");
    if (context->use->api != API_VULKAN || has_own_vulkan(context, VENDOR_NVIDIA) ||
        vulkan_version(context->situation, verdict, VENDOR_NVIDIA))
        return;
    const bool on_host = host_has_vulkan(host, VENDOR_NVIDIA);
    if (!(on_host && lacks_capabilities(context, CAN_GRAPHICS)))
        report(context,
               wsl_no_dozen(on_host ? "the host's driver cannot load in this image" : "the host has none either"));
}

static void judge_on_linux(const struct graphics_context *context)
{
    const struct host *host = context->situation->host;
    const struct verdict *verdict = context->verdict;
    /* The finding manifest-missing has already given the same advice. */
    if (verdict_has_finding(verdict, "manifest-missing"))
        return;
    EACH (device, verdict->grant->devices) {
        const bool from_host = device->vendor == VENDOR_NVIDIA ||
                               (context->use->api == API_VULKAN && !has_own_vulkan(context, device->vendor));
        if (from_host && lacks_capabilities(context, CAN_GRAPHICS))
            return;
    }
    if (verdict->gpus.count && !host_vulkan_version(host) && !verdict_has_finding(verdict, "library-missing"))
        report(context,
               (struct finding){.id = "library-missing",
                                .summary = format("%s uses %s, but the host's driver lacks its graphics libraries",
                                                  context->use->sign, api_names[context->use->api]),
                                .need = "libEGL_nvidia.so.0",
                                .have = format("an incomplete installation of driver %s", host->driver.version),
                                .fix = package_advice(&host->driver, FILE_LIBRARY, "libEGL_nvidia.so.0")});
}

/* With `--device /dev/dri`, the engine may have added a GPU of any vendor. */
static bool has_gpu_from_engine(const struct graphics_context *context)
{
    EACH (path, context->situation->request->container->nodes) {
        bool granted = !starts_with(*path, "/dev/dri") || starts_with(*path, "/dev/dri/by-path");
        EACH (node, context->verdict->grant->nodes)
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

static void report_wrong_va_driver(const struct graphics_context *context, const char *right,
                                   const struct device *device)
{
    report(context,
           (struct finding){.id = "vaapi-wrong-driver",
                            .summary = format("VA-API will fail, because LIBVA_DRIVER_NAME is %s, which is not the "
                                              "driver for %s",
                                              quoted(context->use->va_driver), device_label(device)),
                            .need = format("the driver %s", right),
                            .have = format("LIBVA_DRIVER_NAME=%s", quoted(context->use->va_driver)),
                            .fix = format("add `--env LIBVA_DRIVER_NAME=%s`", right)});
}

/* As in Microsoft's "Containerizing GUI applications with WSLg". */
static void judge_vaapi_on_wsl(const struct graphics_context *context)
{
    const struct graphics_use *use = context->use;
    if (use->only_variable)
        return;
    if (!has_gpu_from_engine(context))
        report(context,
               (struct finding){.id = "vaapi-no-node",
                                .summary = format("%s uses VA-API, which under WSL2 needs /dev/dri", use->sign),
                                .need = "/dev/dri/card0 and /dev/dri/renderD128",
                                .have = "only " NODE_DXG,
                                .fix = "run `modprobe vgem` in WSL2, and add `--device /dev/dri --env "
                                       "LIBVA_DRIVER_NAME=d3d12`"});
    else if (use->va_driver && !equal(use->va_driver, "d3d12"))
        report_wrong_va_driver(context, "d3d12", context->verdict->grant->devices.items);
    if (!strings_contain(use->drivers, "d3d12"))
        report_lack(context, "d3d12_drv_video.so", "install mesa-va-drivers in the image");
}

static bool has_va_driver(const struct graphics_context *context)
{
    if (context->use->va_driver)
        return strings_contain(context->use->drivers, context->use->va_driver);
    EACH_IN_ARRAY (driver, va_drivers)
        if (first_of_vendor(context->verdict->grant, driver->vendor) &&
            strings_contain(context->use->drivers, driver->name))
            return true;
    return false;
}

static void judge_vaapi(const struct graphics_context *context)
{
    const struct graphics_use *use = context->use;
    const struct grant *grant = context->verdict->grant;
    const struct va_driver *named = va_driver_named(use->va_driver), *driver = usual_va_driver(grant);
    if (has_gpu_from_engine(context) || (use->va_driver && !named))
        return;
    if (named && first_of_vendor(grant, named->vendor))
        driver = named;
    /* Images for media servers name Intel's driver, and use NVENC when they get an NVIDIA GPU. */
    if (use->only_variable && driver->vendor == VENDOR_NVIDIA && driver != named)
        return;
    if (named && !equal(use->va_driver, driver->name) &&
        (driver == named || driver->vendor != VENDOR_NVIDIA || strings_contain(use->drivers, driver->name)))
        report_wrong_va_driver(context, driver->name, first_of_vendor(grant, driver->vendor));
    else if (!use->only_variable && ((named && driver != named) || !has_va_driver(context)))
        report_lack(
            context, format("%s_drv_video.so", driver->name),
            driver->vendor == VENDOR_NVIDIA
                ? "use NVENC and NVDEC instead (ffmpeg: -hwaccel cuda, -c:v h264_nvenc), with `--env "
                  "GPU_HOOK_CAPABILITIES=video`; nvidia-vaapi-driver in the image gives VA-API for decoding only"
                : format("install %s in the image", driver->package));
    else if (driver->vendor == VENDOR_NVIDIA)
        lacks_capabilities(context, CAN_VIDEO | CAN_GRAPHICS); /* it decodes with NVDEC, into buffers of the DRM node */
}

void graphics_judge(const struct situation *situation, struct verdict *verdict)
{
    const enum platform platform = situation->host->platform;
    EACH (use, situation->inspection->graphics) {
        const struct graphics_context context = {situation, verdict, use};
        if (use->lacks)
            report_lack(&context, use->lacks,
                        use->api == API_VULKAN ? "install libvulkan1 in the image (Fedora: vulkan-loader)"
                                               : "install libegl1 in the image (Fedora: libglvnd-egl)");
        /* A Jetson's lists are given whole, whatever the capabilities. */
        if (platform == PLATFORM_TEGRA)
            continue;
        if (use->api == API_VAAPI && platform == PLATFORM_WSL)
            judge_vaapi_on_wsl(&context);
        else if (use->api == API_VAAPI)
            judge_vaapi(&context);
        else if (platform == PLATFORM_WSL)
            judge_on_wsl(&context);
        else
            judge_on_linux(&context);
    }
}
