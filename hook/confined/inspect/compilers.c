#include "confined/inspect/compilers.h"

#include <string.h>

#include "base/version.h"
#include "confined/image/loader.h"
#include "confined/inspect/frameworks.h"
#include "confined/inspect/loaded_code.h"
#include "confined/inspect/package.h"
#include "confined/inspect/toolkit.h"
#include "model/places.h"

enum {
    TRITON_LOWEST_SM = 70, /* PyTorch's _inductor/exc.py, GPUTooOldForTriton */
    HOPPER = 90,
    BLACKWELL = 100
};

/* Fills in a component whose path is the package's folder, and adds it or others in its place. */
typedef void compiler_reader(const struct reading *reading, const struct imports *imports, struct component component);

static void add(const struct reading *reading, struct component component)
{
    EACH (compiler, component.compilers)
        component_add_note(&component, NOTE_LACKS, compiler->path ? NULL : compiler->name);
    binary_add_framework(reading, reading->process->loaded.count, component);
}

/* The last match of the first pattern that has any. A pattern may be NULL. */
static const char *first_found(struct strings patterns)
{
    EACH (pattern, patterns) {
        const char *path = *pattern ? last_of(paths_matching(*pattern)) : NULL;
        if (own_path(path))
            return path;
    }
    return NULL;
}

static const char *cuda_home(const struct entry *entry)
{
    return or_else(entry_variable(entry, "CUDA_HOME"), or_else(entry_variable(entry, "CUDA_PATH"), CUDA_HOME_DIR));
}

/* Triton builds a small launcher with CC, gcc or clang, and never with cc (its runtime/build.py). */
static const char *triton_lack(const struct reading *reading)
{
    const struct entry *entry = reading->entry;
    const struct python *python = reading->python;
    const char *chosen = entry_variable(entry, "CC");
    if (chosen && !entry_search(entry, chosen))
        return format("the C compiler %s, which CC names", chosen);
    if (!chosen && !entry_search(entry, "gcc") && !entry_search(entry, "clang"))
        return "a C compiler";
    const char *header = python->tag ? format("%s/include/%s/Python.h", last_of(python->prefixes), python->tag) : NULL;
    return header && !is_regular_file(header) ? "Python.h" : NULL;
}

/* Triton takes the ptxas that a variable names, or else the one in its wheel (knobs.py). conda's builds have none,
 * and look on PATH. */
static struct compiler triton_ptxas(const struct reading *reading, const char *triton, const char *name,
                                    const char *variable)
{
    struct strings places = {0};
    PUSH(places, entry_variable(reading->entry, variable));
    PUSH(places, format("%s/backends/nvidia/bin/%s", triton, name));
    PUSH(places, format("%s/third_party/cuda/bin/%s", triton, name));
    if (reading->process->search->prefix.count)
        PUSH(places, entry_search(reading->entry, name));
    const char *path = first_found(places);
    return (struct compiler){.name = "ptxas",
                             .path = path,
                             .cuda = toolkit_release(reading, path),
                             .variable = variable,
                             .output = OUTPUT_CUBIN,
                             .newer = NEWER_FAILS,
                             .from_sm = TRITON_LOWEST_SM};
}

/* Some releases keep a second ptxas for the newer GPUs (get_ptxas in backends/nvidia/compiler.py). Those before 3.3
 * have no code generator for Blackwell, whatever their ptxas. */
static void add_triton_compilers(const struct reading *reading, const char *triton, struct component *component)
{
    const char *source = file_text(path_join(triton, "backends/nvidia/compiler.py"), MIB);
    const char *choice = source ? strstr(source, "def get_ptxas(arch") : NULL;
    const char *version = metadata_assignment(file_text(path_join(triton, "__init__.py"), 64 * KIB), "__version__");
    struct compiler usual = triton_ptxas(reading, triton, "ptxas", "TRITON_PTXAS_PATH");
    if (choice && strstr(copy_part(choice, 512), "blackwell")) {
        struct compiler second = triton_ptxas(reading, triton, "ptxas-blackwell", "TRITON_PTXAS_BLACKWELL_PATH");
        second.from_sm = usual.below_sm = strstr(copy_part(choice, 512), "arch < 90") ? HOPPER : BLACKWELL;
        PUSH(component->compilers, second);
    } else if (version_at(version) && version_compare(version_at(version), "3.3") < 0 &&
               version_compare(or_else(usual.cuda, "0"), "12.8") >= 0) {
        usual.below_sm = BLACKWELL;
    }
    PUSH(component->compilers, usual);
}

/* Triton compiles for the vendor that PyTorch is built for. For AMD's GPUs it needs no tool but its own LLVM. */
static void read_triton(const struct reading *reading, const struct imports *imports, struct component component)
{
    (void)imports;
    const struct component *torch = frameworks_found(reading->inspection, "torch", reading->python);
    const char *marker = python_find(reading->python, "triton/__init__.py");
    component.kind = "triton";
    component.membership.base = torch ? torch->membership.part : NULL;
    component.build = torch && torch->build == BUILD_ROCM ? BUILD_ROCM : BUILD_CUDA;
    component_add_note(&component, NOTE_LACKS, triton_lack(reading));
    if (!marker)
        component.unread =
            format("whether %s can do without Triton, which is not installed", component.membership.name);
    else if (component.build == BUILD_CUDA)
        add_triton_compilers(reading, path_parent(marker), &component);
    else if (!is_directory(path_join(path_parent(marker), "backends/amd")))
        component.unread = "whether this Triton compiles for AMD's GPUs";
    add(reading, component);
}

/* FlashInfer builds its kernels at their first use, unless they are installed ready-made (its jit/env.py). */
static void read_flashinfer(const struct reading *reading, struct component component)
{
    const char *nvcc = path_join(cuda_home(reading->entry), "bin/nvcc");
    if (python_find(reading->python, "flashinfer_jit_cache") || python_find(reading->python, "flashinfer/data/aot"))
        return;
    nvcc = own_path(nvcc) ? nvcc : entry_search(reading->entry, "nvcc");
    toolkit_add_nvcc(reading, own_path(nvcc) ? nvcc : NULL, &component);
    add(reading, component);
}

/* pycuda/compiler.py runs the nvcc on PATH, for a cubin. */
static void read_pycuda(const struct reading *reading, const struct imports *imports, struct component component)
{
    (void)imports;
    const char *nvcc = entry_search(reading->entry, "nvcc");
    toolkit_add_nvcc(reading, own_path(nvcc) ? nvcc : NULL, &component);
    add(reading, component);
}

/* A file of the toolkit, in the order of Numba's cuda_paths.py: conda's prefix, NVIDIA's wheels, CUDA_HOME, Debian's.
 */
static const char *numba_find(const struct reading *reading, bool in_wheels, const char *folder, const char *name)
{
    const struct search *search = reading->process->search;
    struct strings places = {0};
    EACH (lib, search->prefix) {
        PUSH(places, path_join(*lib, name));
        PUSH(places, format("%s/%s/%s", path_parent(*lib), folder, name));
    }
    for (size_t i = 0; in_wheels && i < reading->python->sites.count; i++) {
        PUSH(places, format("%s/nvidia/*/%s/%s", reading->python->sites.items[i], folder, name));
        PUSH(places, format("%s/nvidia/*/lib/%s", reading->python->sites.items[i], name));
    }
    PUSH(places, format("%s/%s/%s", cuda_home(reading->entry), folder, name));
    PUSH(places, format("/usr/lib/nvidia-cuda-toolkit/libdevice/%s", name));
    const char *unversioned = copy_part(name, strcspn(name, "*"));
    EACH (lib, search->library_path)
        PUSH(places, path_join(*lib, unversioned));
    PUSH(places, loader_find(search->image, unversioned));
    return first_found(places);
}

/* libnvvm makes PTX for the nearest GPU that it knows, and the driver links that. numba-cuda takes Numba's place, and
 * its later releases make a cubin with nvJitLink (cudadrv/driver.py). */
static void read_numba(const struct reading *reading, const struct imports *imports, struct component component)
{
    (void)imports;
    const char *paths = file_text(python_find(reading->python, "numba_cuda/numba/cuda/cuda_paths.py"), MIB);
    const char *driver = file_text(python_find(reading->python, "numba_cuda/numba/cuda/cudadrv/driver.py"), MIB);
    const bool in_wheels = paths && (strstr(paths, "Wheel") || strstr(paths, "pathfinder"));
    const char *path = numba_find(reading, in_wheels, "nvvm/lib64", "libnvvm.so*");
    struct compiler nvvm = {.name = "libnvvm",
                            .path = path,
                            .cuda = toolkit_release(reading, path),
                            .output = OUTPUT_PTX,
                            .newer = NEWER_GETS_PTX};
    const bool has_linker = driver && strstr(driver, "cuda.core") && python_find(reading->python, "cuda/core");
    if (has_linker && numba_find(reading, true, "lib64", "libnvJitLink.so*")) {
        nvvm.output = OUTPUT_CUBIN;
        nvvm.newer = NEWER_UNKNOWN;
    } else if (python_find(reading->python, "pynvjitlink") || python_find(reading->python, "cubinlinker")) {
        nvvm.output = OUTPUT_UNKNOWN;
    }
    PUSH(component.compilers, nvvm);
    if (path && !numba_find(reading, in_wheels, "nvvm/libdevice", "libdevice*.bc"))
        component_add_note(&component, NOTE_LACKS, "libdevice");
    /* The earlier releases ask libcudart which GPUs there are targets for (cudadrv/nvvm.py). */
    if (path && !in_wheels && !numba_find(reading, false, "lib64", "libcudart.so*"))
        component_add_note(&component, NOTE_LACKS, "libcudart");
    if (!in_wheels && version_field(nvvm.cuda, 0) >= 13)
        component.unread = "whether this Numba works with CUDA 13, which came after it";
    add(reading, component);
}

static void read_pyopencl(const struct reading *reading, const struct imports *imports, struct component component)
{
    (void)imports;
    const char *module = package_module(component.path, "_cl.");
    if (!module || !loaded_code_inspect(reading, module, component.membership))
        PUSH(reading->inspection->gaps, {"the kernels of PyOpenCL, whose module cannot be read"});
}

/* lightgbm/libpath.py. Only some builds have OpenCL. */
static void read_lightgbm(const struct reading *reading, const struct imports *imports, struct component component)
{
    (void)imports;
    struct strings places = {0};
    PUSH(places, path_join(component.path, "lib/lib_lightgbm.so"));
    PUSH(places, path_join(component.path, "lib_lightgbm.so"));
    EACH (lib, reading->process->search->prefix)
        PUSH(places, path_join(*lib, "lib_lightgbm.so"));
    const char *library = first_found(places);
    const struct binary *binary = library ? binary_at(reading->process->binaries, library) : NULL;
    if (binary && !object_uses_gpu(&binary->object))
        loaded_code_inspect(reading, library, component.membership);
}

/* OpenMM loads a plug-in for each platform, and takes the fastest that works unless the program names one. */
static void read_openmm(const struct reading *reading, const struct imports *imports, struct component component)
{
    static const char *const platforms[] = {"CUDA", "HIP", "OpenCL"};
    struct strings places = {0};
    PUSH(places, entry_variable(reading->entry, "OPENMM_PLUGIN_DIR"));
    PUSH(places, path_join(path_parent(component.path), "OpenMM.libs/lib/plugins"));
    const char *built = metadata_assignment(package_text(&component, "version.py"), "openmm_library_path");
    PUSH(places, built && strchr(built, '/') ? path_join(split(strchr(built, '/'), "'\"").items[0], "plugins") : NULL);
    EACH (lib, reading->process->search->prefix)
        PUSH(places, path_join(*lib, "plugins"));
    const char *folder = first_found(places);
    bool chooses = false;
    EACH_IN_ARRAY (platform, platforms)
        chooses = chooses || imports_say(imports, format("'%s'|\"%s\"", *platform, *platform));
    const size_t first = reading->inspection->components.count;
    EACH_IN_ARRAY (platform, platforms) {
        const char *path = format("%s/libOpenMM%s.so", or_else(folder, component.path), *platform);
        struct binary *binary = binary_at(reading->process->binaries, path);
        component.membership.variant = path;
        if (!binary)
            continue;
        binary->visited = true;
        if (chooses && !imports_say(imports, format("'%s'|\"%s\"", *platform, *platform)))
            continue;
        if (object_uses_gpu(&binary->object))
            binary_add_variant(reading, path, "library", component.membership);
        else
            loaded_code_inspect(reading, path, component.membership);
    }
    if (reading->inspection->components.count == first)
        PUSH(reading->inspection->gaps, {"OpenMM's plug-in for a GPU, which was not found"});
}

/* Warp's library already has a component, so only its compiler is updated. Warp asks NVRTC for a cubin when the
 * driver is older than NVRTC, and for PTX on a GPU that NVRTC does not know (context.py). */
static void read_warp(const struct reading *reading, const struct imports *imports, struct component component)
{
    (void)imports;
    EACH (library, reading->inspection->components) {
        if (!equal(library->membership.package, component.membership.package) || !library->compilers.count)
            continue;
        library->compilers.items->output = OUTPUT_CUBIN;
        library->compilers.items->newer = NEWER_GETS_PTX;
    }
}

static const struct compiling_package {
    const char *module, *title;
    const char *imports; /* the command's sources import one of these modules */
    const char *phrases; /* and contain one of these, separated by "|"; NULL when the import is enough */
    compiler_reader *read;
    bool late;     /* only `check` and `inspect` read it */
    bool optional; /* programs often have a switch for it */
} packages[] = {
    {"triton", "Triton", "triton", "triton.jit|@jit|triton.compile", read_triton},
    {"triton", "torch.compile", "torch", "torch.compile(|@torch.compile", read_triton, .late = true, .optional = true},
    {"numba", "Numba", "numba.cuda", "cuda.jit|cuda.reduce|cuda import jit", read_numba},
    {"numba", "Numba", "numba", "target='cuda'|target=\"cuda\"|numba.cuda.jit", read_numba},
    {"pycuda", "PyCUDA",
     "pycuda.compiler pycuda.gpuarray pycuda.elementwise pycuda.reduction pycuda.scan pycuda.cumath pycuda.curandom",
     NULL, read_pycuda},
    {"pyopencl", "PyOpenCL", "pyopencl", NULL, read_pyopencl, .late = true},
    {"lightgbm", "LightGBM", "lightgbm", "'gpu'|\"gpu\"", read_lightgbm, .late = true},
    {"warp", "Warp", "warp", NULL, read_warp, .late = true},
    {"openmm", "OpenMM", "openmm simtk.openmm", NULL, read_openmm, .late = true},
};

static struct component component_at(const struct reading *reading, const char *kind, struct membership membership)
{
    struct component component = {.kind = kind, .path = membership.part, .membership = membership, .build = BUILD_CUDA};
    component.membership.part = component.membership.variant = format("%s, as it compiles", membership.part);
    component.unsettled = reading->entry->unsettled;
    return component;
}

void compilers_inspect(const struct reading *reading, struct membership membership)
{
    const struct known_package *known = known_package(membership.package);
    const bool flashinfer = equal(membership.package, "flashinfer");
    if (!(flashinfer || (known && known->needs_triton)) ||
        !python_find(reading->python, path_join(membership.package, "__init__.py")))
        return;
    if (flashinfer)
        read_flashinfer(reading, component_at(reading, "flashinfer", membership));
    else
        read_triton(reading, NULL, component_at(reading, "triton", membership));
}

static enum use use_of(const struct compiling_package *package, const struct environment *environment)
{
    const struct imports *imports = &environment->imports;
    const struct strings modules = split(package->imports, " ");
    enum use use = USE_UNSEEN;
    /* If no phrase is required, an import by an installed package counts too. */
    EACH (module, modules)
        if (!package->phrases && strings_contain(environment->indirect.modules, *module))
            use = USE_POSSIBLE;
    EACH (import, imports->all) {
        EACH (module, modules) {
            const char *rest = import->folder ? NULL : after(import->module, *module);
            if (rest && (!*rest || *rest == '.') && use != USE_SURE)
                use = import->sure && !package->optional ? USE_SURE : USE_POSSIBLE;
        }
    }
    return use != USE_UNSEEN && (!package->phrases || imports_say(imports, package->phrases)) ? use : USE_UNSEEN;
}

/* A module that only loads kernels, as PyCUDA's does, is marked unread. Clears that mark, now that the kernels'
 * source is known. */
static void settle_loaders(struct inspection *inspection, const char *module)
{
    EACH (component, inspection->components)
        if (component->loads_kernels && equal(component->membership.package, module) &&
            equal(component->kind, "extension"))
            component->unread = NULL;
}

static void add_ptx_files(const struct reading *reading, const struct imports *imports)
{
    const char *source = imports->sources.count ? imports->sources.items[0] : entry_path(reading->entry, "-c");
    const char *key = format("%s, its PTX", source);
    struct component component = {.kind = "ptx", .path = source, .build = BUILD_CUDA};
    bool found = false;
    component.membership = (struct membership){key, key, format("the PTX that %s names", path_name(source)),
                                               .use = USE_POSSIBLE, .late = true};
    EACH (text, imports->texts)
        found |= strstr(*text, ".ptx") && loaded_code_add_files(reading->entry, *text, path_parent(source), &component);
    if (!found)
        return;
    add(reading, component);
    settle_loaders(reading->inspection, "pycuda");
}

void compilers_inspect_imported(const struct reading *reading, const struct environment *environment)
{
    const char *last = NULL;
    EACH_IN_ARRAY (package, packages) {
        const enum use use = package->late && !reading->scan ? USE_UNSEEN : use_of(package, environment);
        const char *folder = use != USE_UNSEEN ? python_find(reading->python, package->module) : NULL;
        if (!folder || equal(folder, last))
            continue;
        const struct membership membership = {folder,          folder,     package->title,
                                              package->module, .use = use, .late = package->late};
        package->read(reading, &environment->imports, component_at(reading, package->module, membership));
        settle_loaders(reading->inspection, package->module);
        last = folder;
    }
    if (reading->scan)
        add_ptx_files(reading, &environment->imports);
}
