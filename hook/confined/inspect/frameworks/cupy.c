/* CuPy. It compiles its kernels with NVRTC as it runs, so what counts is the CUDA that it is for. */
#include <string.h>

#include "base/version.h"
#include "confined/inspect/frameworks/readers.h"
#include "confined/inspect/toolkit.h"

static void add_needs_of(const struct reading *reading, const char *folder, const char *module,
                         struct component *component)
{
    const char *path = package_module(format("%s/cupy_backends/cuda/%s", reading->site, folder), module);
    if (path)
        binary_add(reading, path, false, component);
}

/* Every build installs into the same folder. */
static void read_distributions(const char *site, struct component *component)
{
    const struct distributions found = python_distributions(site, "cupy");
    struct strings builds = {0};
    EACH (distribution, found) {
        const bool rocm = starts_with(distribution->name, "cupy-rocm");
        if (rocm || equal(distribution->name, "cupy") || starts_with(distribution->name, "cupy-cuda"))
            strings_add_once(&builds, distribution->name);
        if (rocm && !component->cuda)
            component->build = BUILD_ROCM;
    }
    strings_sort(builds);
    if (builds.count > 1)
        component->rivals = builds;
}

void cupy_read(const struct reading *reading, struct component *component)
{
    component->version = version_at(metadata_assignment(package_text(component, "_version.py"), "__version__"));
    component->cuda = version_at(metadata_pair(package_text(component, ".data/_wheel.json"), "cuda"));
    /* From 14 on it finds its libraries with cuda-pathfinder. */
    reading->process->loads_wheels = version_field(component->version, 0) >= 14;
    /* Up to CuPy 11 these modules link libcudart and libnvrtc. Later versions load NVRTC by name, so only cuBLAS
     * shows the CUDA major. */
    if (version_field(component->version, 0) < 13) {
        add_needs_of(reading, "api", "runtime.", component);
        add_needs_of(reading, "libs", "nvrtc.", component);
    }
    if (!component->cuda) {
        /* CuPy imports this module only for linear algebra, so it is not loaded here. */
        const char *path = package_module(format("%s/cupy_backends/cuda/libs", reading->site), "cublas.");
        const struct binary *module = path ? binary_at(reading->process->binaries, path) : NULL;
        struct component cublas = {0};
        for (size_t i = 0; module && i < module->object.needed.count; i++)
            binary_note_need(module->object.needed.items[i], &cublas);
        component->cuda = cublas.cuda;
    }
    const unsigned major = version_field(component->cuda, 0);
    if (major >= 11 && version_field(component->version, 0) >= 12)
        binary_add_need(reading, major == 11 ? "libnvrtc.so.11.2" : format("libnvrtc.so.%u", major), component);
    /* It asks for a cubin, and for PTX only on a GPU that NVRTC does not know (cuda/compiler.py). */
    struct compiler nvrtc = toolkit_nvrtc(reading, OUTPUT_CUBIN, NEWER_GETS_PTX);
    if (!nvrtc.cuda || !strchr(nvrtc.cuda, '.'))
        nvrtc.cuda = component->cuda;
    if (major)
        PUSH(component->compilers, nvrtc);
    component->build = major ? BUILD_CUDA : BUILD_UNKNOWN;
    read_distributions(reading->site, component);
}
