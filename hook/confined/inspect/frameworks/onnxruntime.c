/* ONNX Runtime and its CUDA execution provider. */
#include "base/version.h"
#include "confined/inspect/frameworks/readers.h"

void onnxruntime_read(const struct reading *reading, struct component *component)
{
    const char *info = package_text(component, "capi/build_and_package_info.py");
    const char *package = metadata_assignment(info, "package_name");
    const char *provider = path_join(component->path, "capi/libonnxruntime_providers_cuda.so");
    component->version = or_else(version_at(metadata_assignment(info, "__version__")),
                                 python_version_of(reading->site, "onnxruntime-gpu"));
    if (!is_regular_file(provider)) {
        /* Builds for other accelerators have other names, and the oldest GPU builds have no provider file. */
        const bool plain = package ? equal(package, "onnxruntime")
                                   : !component->version && python_version_of(reading->site, "onnxruntime");
        component->build = plain ? BUILD_CPU : BUILD_UNKNOWN;
        binary_add(reading, path_join(component->path, "capi/libonnxruntime_providers_rocm.so"), true, component);
        return;
    }
    /* onnxruntime and onnxruntime-gpu install into one folder. conda's GPU build has the records of both too, so
     * only build_and_package_info.py tells which was installed last. */
    if (equal(package, "onnxruntime") && python_version_of(reading->site, "onnxruntime-gpu")) {
        component->rivals = split("onnxruntime onnxruntime-gpu", " ");
        return;
    }
    if (binary_add(reading, provider, true, component) && !component->cudnn.needed &&
        version_field(component->cuda, 0) >= 12) {
        component->cudnn.optional = true;
        binary_add_need(reading, "libcudnn.so.9", component);
    }
}
