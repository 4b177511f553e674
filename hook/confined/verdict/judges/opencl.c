/* OpenCL. The vendor's driver compiles the kernels, so what must hold is that the ICD loader leads to that driver. */
#include <string.h>

#include "confined/verdict/judges/kinds.h"
#include "confined/verdict/judges/libraries.h"
#include "model/cuda.h"

#define NVIDIA_DRIVER "libnvidia-opencl.so.1"

static struct ruling report_no_icd(struct judge_context *context, const struct device *device, const char *fix)
{
    const struct opencl *opencl = &context->component->opencl;
    return report_finding(
        context,
        (struct finding){
            .id = "opencl-no-driver",
            .effect = EFFECT_FAILS,
            .summary = format("%s will not find %s, because its OpenCL loader finds no ICD file for that GPU",
                              component_title(context), device_label(device)),
            .need = format("an ICD file for that GPU in %s", opencl->vendors),
            .have = opencl->drivers.count ? format("only %s", join(opencl->drivers, ", ")) : "no ICD file there",
            .fix = fix});
}

static struct ruling judge_nvidia(struct judge_context *context)
{
    const struct situation *situation = context->situation;
    const struct opencl *opencl = &context->component->opencl;
    const struct device *gpu = context->nvidia_gpus.items;
    if (situation->host->platform != PLATFORM_LINUX || cuda_is_jetson(gpu->sm))
        return left_open("OpenCL, which NVIDIA's drivers for Jetson and WSL2 may not have");
    const struct ruling driver = libraries_judge_drivers(context, NVIDIA_DRIVER, component_title(context));
    if (driver.state == STATE_FAILED)
        return driver;
    EACH (library, opencl->drivers)
        if (equal(*library, NVIDIA_DRIVER))
            return proved(STATE_RUNS);
    EACH (library, opencl->drivers)
        if (starts_with(path_name(*library), "libnvidia-opencl."))
            return left_open(format("whether the container gets %s, which an ICD file names", *library));
    if (opencl->reads_served && situation->request->served_elsewhere)
        return left_open("whether NVIDIA's own tools bring an ICD file for OpenCL");
    if (opencl->reads_served)
        return proved(STATE_RUNS);
    if (component_is_unsettled(context))
        return left_open("OpenCL's ICD files, which may be there only once the container runs");
    return report_no_icd(context, gpu, "set OCL_ICD_VENDORS=/etc/OpenCL/vendors, where the driver's ICD file is put");
}

/* AMD's and Intel's drivers are the image's own, and their files do not say which GPUs they serve. */
static struct ruling judge_other_gpu(struct judge_context *context, const struct device *other_gpu)
{
    bool any = component_is_unsettled(context);
    EACH (library, context->component->opencl.drivers)
        any = any || !(strstr(*library, "libpocl") || strstr(*library, "libnvidia-"));
    if (any)
        return left_open(format("whether the image's OpenCL driver serves %s", device_label(other_gpu)));
    return report_no_icd(context, other_gpu,
                         other_gpu->vendor == VENDOR_AMD
                             ? "install ROCm's OpenCL in the image (on Debian: rocm-opencl-icd)"
                             : "install Intel's OpenCL in the image (on Debian: intel-opencl-icd)");
}

struct ruling opencl_judge(struct judge_context *context)
{
    const char *lack = component_note(context->component, NOTE_LACKS);
    const struct ruling libraries = libraries_judge(context);
    if (libraries.state == STATE_FAILED)
        return libraries;
    if (lack && component_is_unsettled(context))
        return left_open(format("%s, which may be there only once the container runs", lack));
    if (lack)
        return report_finding(
            context,
            (struct finding){.id = "opencl-no-loader",
                             .effect = EFFECT_FAILS,
                             .summary = format("%s needs OpenCL's loader, which the image lacks and the driver "
                                               "does not bring",
                                               component_title(context)),
                             .need = format("%s (%s)", lack, context->component->path),
                             .have = "no such file in the folders that the loader and the program search",
                             .fix = "install OpenCL's loader in the image (on Debian: ocl-icd-libopencl1)"});
    if (context->nvidia_gpus.count)
        return worse(libraries, judge_nvidia(context));
    EACH (device, context->verdict->grant->devices)
        if (device->vendor != VENDOR_NVIDIA)
            return worse(libraries, judge_other_gpu(context, device));
    return left_open(format("which GPU %s finds through OpenCL", component_title(context)));
}
