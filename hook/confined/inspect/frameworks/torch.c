/* PyTorch: its build, its kernels, and the nvcc that its extension builder would run. */
#include "base/nvcc_file.h"
#include "base/version.h"
#include "confined/inspect/frameworks/readers.h"
#include "model/capability.h"
#include "model/places.h"

#define BUILD_HEADER "include/caffe2/core/macros.h"

/* Some wheels of PyTorch 1.x split libtorch_cuda.so into the _cu and _cpp libraries. */
static const char *const kernel_libraries[] = {"libtorch_cuda.so", "libtorch_cuda_cu.so", "libtorch_cuda_cpp.so",
                                               "libtorch_hip.so"};
/* What else `import torch` loads. The first is loaded before all others, and brings in CUDA's libraries. */
static const char *const other_libraries[] = {"libtorch_global_deps.so", "libc10.so",       "libc10_cuda.so",
                                              "libc10_hip.so",           "libtorch_cpu.so", "libtorch.so",
                                              "libtorch_python.so"};

/* PyTorch rejects a cuDNN whose minor is below the one that it was built with. */
static void read_cudnn_floor(const struct reading *reading, struct component *component)
{
    if (!component->cudnn.needed ||
        equal(entry_variable(reading->entry, "PYTORCH_SKIP_CUDNN_COMPATIBILITY_CHECK"), "1"))
        return;
    const char *header = package_text(component, BUILD_HEADER);
    const char *library = header ? NULL : path_real(path_join(component->path, "lib/libtorch_cuda.so"));
    if (library) /* conda keeps the library and its headers in the prefix */
        header = file_text(path_join(path_parent(path_parent(library)), BUILD_HEADER), MIB);
    const char *built = version_at(metadata_pair(header, "CUDNN_VERSION"));
    if (built && version_field(built, 0) == version_field(component->cudnn.needed, 0))
        component->cudnn.needed = version_major_minor(built);
}

/* Finds CUDA_HOME as torch.utils.cpp_extension does. A toolkit in the usual place gets no note, since the toolchain
 * check covers it. */
static void read_cuda_home(const struct entry *entry, struct component *component)
{
    const char *home = or_else(entry_variable(entry, "CUDA_HOME"), entry_variable(entry, "CUDA_PATH"));
    const char *on_path = home ? NULL : entry_search(entry, "nvcc");
    home = on_path ? path_parent(path_parent(on_path)) : home;
    const char *nvcc = home ? path_real(path_join(home, "bin/nvcc")) : NULL;
    if (!home || path_within(home, CUDA_HOME_DIR) || path_within(nvcc, PRIVATE_DIR) ||
        equal(path_real(home), path_real(CUDA_HOME_DIR)))
        return;
    component_add_note(component, NOTE_TORCH_CUDA_HOME, home);
    component_add_note(component, NOTE_TORCH_NVCC, nvcc ? or_else(nvcc_file_version(nvcc), "0") : NULL);
}

void torch_read(const struct reading *reading, struct component *component)
{
    const char *source = package_text(component, "version.py");
    const char *cuda = metadata_assignment(source, "cuda");
    component->version = version_at(metadata_assignment(source, "__version__"));
    component->cuda = version_at(cuda);
    if (equal(cuda, "None") && !version_at(metadata_assignment(source, "xpu")))
        component->build = version_at(metadata_assignment(source, "hip")) ? BUILD_ROCM : BUILD_CPU;
    component->build = component->cuda ? BUILD_CUDA : component->build;
    /* A CPU-only build is loaded only so that its extensions can bind to it. Its own faults have nothing to do with
     * a GPU, and are dropped. */
    struct component *owner = component->build >= BUILD_ROCM ? component : &(struct component){0};
    binary_load(reading, format("%s/lib/%s", component->path, other_libraries[0]), owner);
    EACH_IN_ARRAY (name, kernel_libraries)
        binary_add(reading, format("%s/lib/%s", component->path, *name), true, owner);
    EACH_IN_ARRAY (name, other_libraries)
        binary_load(reading, format("%s/lib/%s", component->path, *name), owner);
    if (component->build >= BUILD_ROCM && component->membership.warns)
        reading->inspection->shares_memory = "PyTorch";
    if (!component->cuda)
        return;
    read_cudnn_floor(reading, component);
    if (reading->entry->options.capabilities & CAN_NVCC)
        read_cuda_home(reading->entry, component);
}
