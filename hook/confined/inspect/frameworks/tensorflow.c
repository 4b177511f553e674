/* TensorFlow, which loads CUDA's libraries by name and uses the CPU when one is absent. */
#include "base/version.h"
#include "confined/inspect/frameworks/readers.h"

void tensorflow_read(const struct reading *reading, struct component *component)
{
    const char *info = package_text(component, "python/platform/build_info.py");
    const char *cuda_build = metadata_pair(info, "is_cuda_build");
    const struct distributions named = python_distributions(reading->site, "tensorflow");
    EACH (distribution, named)
        if (strings_contain(split("tensorflow tensorflow-cpu tensorflow-gpu tensorflow-rocm", " "), distribution->name))
            component->version = distribution->version;
    if (equal(cuda_build, "False"))
        component->build = equal(metadata_pair(info, "is_rocm_build"), "True") ? BUILD_ROCM : BUILD_CPU;
    if (component->build == BUILD_ROCM)
        binary_add(reading, path_join(component->path, "libtensorflow_cc.so.2"), true, component);
    if (!equal(cuda_build, "True"))
        return;
    component->build = BUILD_CUDA;
    /* TensorFlow's RUNPATH includes NVIDIA's wheels from 2.14 on, which brought tensorflow[and-cuda]. */
    if (component->version && version_compare(component->version, "2.14") < 0)
        reading->process->loads_wheels = false;
    component->cuda = version_at(metadata_pair(info, "cuda_version"));
    component->cudnn.needed = version_at(metadata_pair(info, "cudnn_version"));
    if (!binary_add(reading, path_join(component->path, "libtensorflow_cc.so.2"), true, component))
        binary_add(reading, path_join(component->path, "python/_pywrap_tensorflow_internal.so"), true, component);
    /* TryDlopenCUDALibraries, in dlopen_checker.cc */
    package_add_runtime(reading, "cudart cublas cublasLt cufft cusolver cusparse", component);
}
