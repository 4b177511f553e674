#include "confined/inspect/binary.h"

#include <string.h>

#include "base/version.h"
#include "confined/image/compat.h"
#include "confined/image/loader.h"
#include "confined/inspect/binding.h"
#include "confined/inspect/cudnn.h"
#include "confined/inspect/libcuda.h"
#include "confined/inspect/rocm_files.h"
#include "model/cuda.h"
#include "model/gpu_libraries.h"

enum {
    MOST_FAULTS = 16
};

static void read_code(int fd, const struct object *object, const struct kernel_goal *goal, struct kernels *kernels,
                      struct amd_code *amd)
{
    fatbin_read(fd, object, goal, kernels);
    EACH (section, object->sections) {
        if (section->kind == SECTION_OFFLOADING)
            kernels->partial = true;
        /* kpack leaves the section of bundles in place, and fills it with zeros. */
        if (section->kind == SECTION_HIP_FATBIN && !object_section(object, SECTION_KPACK))
            offload_walk(fd, section->offset, goal->skip_rocm ? 0 : section->size, goal->gfx, amd);
    }
    /* cuFFT keeps nearly all its kernels among its data, so its sections say nothing of where it runs. */
    if (starts_with(object->soname, "libcufft"))
        kernels->real = false;
}

static void take_code(const struct kernels *kernels, const struct amd_code *amd, struct component *component)
{
    kernels_merge(&component->kernels, kernels);
    if (amd->present)
        component->amd = *amd;
    const struct cuda_release *maker = cuda_release_of_ptx(kernels_newest_isa(&component->kernels));
    if (!component->cuda && maker) {
        component->cuda = maker->version;
        component->cuda_from_ptx = true;
    }
    component->cuda = or_else(component->cuda, kernels_least_cuda(&component->kernels));
    if (kernels->fatbins || amd->present)
        component->build = kernels->fatbins ? BUILD_CUDA : BUILD_ROCM;
}

void binary_add_kernels(int fd, const struct object *object, const struct kernel_goal *goal,
                        struct component *component)
{
    struct kernels kernels = {0};
    struct amd_code amd = {0};
    read_code(fd, object, goal, &kernels, &amd);
    /* Its kpack archives can only be found within an image, and this is a lone file. */
    if (object_section(object, SECTION_KPACK))
        amd = (struct amd_code){.present = true, .partial = true, .packed = true};
    take_code(&kernels, &amd, component);
}

static void add_code(const struct reading *reading, const struct loaded *file, struct component *component)
{
    struct binary *binary = file->binary;
    if (!binary->code_read) {
        scoped_fd const int fd = file_open_regular(file->path, &(struct error){0});
        const struct section *marker = object_section(&binary->object, SECTION_KPACK);
        read_code(fd, &binary->object, reading->goal, &binary->kernels, &binary->amd);
        if (marker)
            kpack_read(fd, marker, file->path, reading->entry, &binary->amd);
        binary->code_read = true;
    }
    take_code(&binary->kernels, &binary->amd, component);
}

static void note_version(const struct gpu_library *library, const char *soname, struct component *component)
{
    const char *version = gpu_library_version(soname);
    /* From CUDA 11 on, the minor in a SONAME is the same for every release of that major, so only the major is kept. */
    if (version && library->tells_cuda && !component->cuda)
        component->cuda =
            version_field(version, 0) >= 11 ? format("%u", version_field(version, 0)) : version_major_minor(version);
    if (component->build != BUILD_CUDA)
        component->build = library->vendor == VENDOR_NVIDIA ? BUILD_CUDA : BUILD_ROCM;
}

void binary_note_need(const char *soname, struct component *component)
{
    const struct gpu_library *library = gpu_library_named(soname);
    if (starts_with(soname, "libcuda.so"))
        component->build = BUILD_CUDA;
    if (!library || strings_contain(component->needs, soname))
        return;
    if (library->wheel || library->vendor == VENDOR_AMD)
        PUSH(component->needs, soname);
    note_version(library, soname, component);
    if (starts_with(soname, "libcudnn.so."))
        component->cudnn.needed = or_else(component->cudnn.needed, gpu_library_version(soname));
}

void binary_add_missing(const struct reading *reading, struct link_fault fault, struct component *component)
{
    const struct process *process = reading->process;
    const char *name = fault.library;
    const struct gpu_library *library = gpu_library_named(name);
    const char *anywhere = process->everywhere ? map_value(process->everywhere, name) : NULL;
    if (!fault.copy && anywhere && binary_at(process->binaries, anywhere))
        fault.copy = anywhere;
    component->unsettled |= process->search->unsettled;
    if (library && library->wheel)
        strings_add_once(&component->missing, name);
    if (starts_with(name, "libcudnn.so.")) {
        component->cudnn.needed = or_else(component->cudnn.needed, gpu_library_version(name));
        component->cudnn.lacking = name;
        component->cudnn.copy = fault.copy;
        component->cudnn.other = cudnn_other(process->search);
    } else if (component->faults.count < MOST_FAULTS) {
        PUSH(component->faults, fault);
    }
}

/* Builds often link the toolkit's stub as libcuda.so.1, and leave it on their RPATH. A copy in the image's default
 * library folder is harmless, because a start replaces it. */
static void note_own_libcuda(const struct process *process, const struct loaded *file, struct component *component)
{
    EACH (folder, file->search_path) {
        const char *path = path_join(*folder, "libcuda.so.1");
        if (component_note(component, NOTE_LIBCUDA) || !binary_at(process->binaries, path) ||
            equal(path_real(*folder), path_real(process->search->image->library_dir)) || !own_path(path))
            continue;
        component_add_note(component, NOTE_LIBCUDA, path);
        component->libcuda = compat_libcuda_in(*folder);
    }
}

/* Whether the file is a program or a module, or a direct dependency of one. */
static bool is_near_root(const struct process *process, size_t index)
{
    const struct loaded *file = &process->loaded.items[index];
    return *file->name == '/' || *process->loaded.items[file->parent].name == '/';
}

static void add_faults(const struct reading *reading, size_t index, bool extension, struct component *component)
{
    const struct process *process = reading->process;
    const struct loaded *file = &process->loaded.items[index];
    if (component->faults.count >= MOST_FAULTS)
        component->unread = format("the libraries of %s past its first %d faults", component->path, MOST_FAULTS);
    if (file->from_driver) {
        strings_add_once(&component->driver_needs, file->name);
    } else if (!file->binary) {
        const char *needer = process->loaded.items[file->parent].path;
        binary_add_missing(reading, (struct link_fault){LINK_MISSING, needer, file->name}, component);
    } else {
        const bool links_torch = object_uses_torch(&file->binary->object) && !is_torch_library(path_name(file->path));
        file->binary->visited = true;
        if (libcuda_is_opened_by(process, file))
            note_own_libcuda(process, file, component);
        if (file->in_wheel && reading->python)
            PUSH(component->in_wheels,
                 {LINK_MISSING, process->loaded.items[file->parent].path, file->name, .copy = file->path});
        else if (file->guessed)
            component->unread = format("whether the loader finds %s, and all that it needs", file->path);
        if (file->binary->object.damaged)
            component->unread = format("%s, which is damaged", file->path);
        if (reading->scan && (is_near_root(process, index) || object_uses_gpu(&file->binary->object)))
            strings_add_once(&process->binaries->reached, file->path);
        if (component->faults.count < MOST_FAULTS)
            binding_check(process, index, extension || links_torch, &component->faults);
    }
}

static void note_cudnn(const struct process *process, const char *path, struct component *component)
{
    component->cudnn.found = cudnn_version_at(path);
    component->cudnn.part = process->everywhere ? cudnn_lacking_part(process->search, path) : NULL;
    component->unsettled |= component->cudnn.part && process->search->unsettled;
}

static void add_needs(const struct process *process, const struct object *object, struct component *component)
{
    EACH (soname, object->needed) {
        const struct loaded *cudnn = starts_with(*soname, "libcudnn.so.") ? process_find(process, *soname) : NULL;
        binary_note_need(*soname, component);
        if (cudnn && cudnn->binary)
            note_cudnn(process, cudnn->path, component);
    }
}

void binary_load(const struct reading *reading, const char *path, struct component *component)
{
    const size_t first = reading->process->loaded.count;
    process_load(reading->process, path);
    for (size_t index = first; index < reading->process->loaded.count; index++)
        add_faults(reading, index, false, component);
}

bool binary_add(const struct reading *reading, const char *path, bool kernels, struct component *component)
{
    struct binary *binary = binary_at(reading->process->binaries, path);
    if (!binary)
        return false;
    binary_load(reading, path, component);
    add_needs(reading->process, &binary->object, component);
    if (kernels)
        add_code(reading, &(struct loaded){.path = path, .binary = binary}, component);
    return true;
}

void binary_add_need(const struct reading *reading, const char *soname, struct component *component)
{
    const struct loaded *loaded = process_find(reading->process, soname);
    struct link_fault need = {LINK_MISSING, component->path, soname, .by_name = true};
    struct search search = *reading->process->search;
    if (!reading->process->loads_wheels)
        search.wheels = (struct strings){0};
    const char *path = loaded && loaded->binary ? loaded->path : search_find(&search, soname);
    binary_note_need(soname, component);
    if (!path) {
        path = need.copy = search_find(reading->process->search, soname);
        if (path)
            PUSH(component->in_wheels, need);
    }
    if (path)
        binary_load(reading, path, component);
    else if (!strings_contain(component->missing, soname))
        binary_add_missing(reading, need, component);
    if (path && starts_with(soname, "libcudnn.so."))
        note_cudnn(reading->process, path, component);
}

static struct component component_of(const struct reading *reading, const struct loaded *file, const char *kind,
                                     struct membership membership)
{
    const struct gpu_library *library = gpu_library_named(path_name(file->name));
    struct component component = {kind, file->path, .membership = membership, .vendor_library = library != NULL};
    if (library)
        note_version(library, path_name(file->name), &component);
    add_needs(reading->process, &file->binary->object, &component);
    add_code(reading, file, &component);
    if (reading->read_loaded_code && !library && component.build)
        reading->read_loaded_code(reading, file, &component);
    return component;
}

/* CUDA's runtime opens libcuda by name, so all CUDA code takes the one that LD_LIBRARY_PATH leads to. */
static void note_forced_libcuda(const struct search *search, struct component *component)
{
    if (!search->libcuda || component->build != BUILD_CUDA || component_note(component, NOTE_LIBCUDA))
        return;
    component_add_note(component, NOTE_LIBCUDA, search->libcuda);
    component->libcuda = compat_libcuda_in(path_parent(search->libcuda));
    component->libcuda_by_variable = true;
}

/* An RPATH to the stub is conclusive only for a program. The process that opens a module may already have loaded the
 * driver's libcuda. */
static void note_stub(const struct process *process, size_t first, struct component *component)
{
    const bool program = first == 0 && process->has_program;
    const struct forced_libcuda *libcuda = component->libcuda;
    component->loads_stub = libcuda && libcuda->stub && (program || component->libcuda_by_variable) &&
                            libcuda_is_certain(process, libcuda->path);
}

/* Adds the vendor's libraries, such as cuBLAS, to the variant whose first component is `head`. To save time, a start
 * does not read their kernels when the variant has kernels of its own. */
static void add_vendor_libraries(const struct reading *reading, size_t first, size_t head)
{
    struct components *components = &reading->inspection->components;
    struct membership membership = components->items[head].membership;
    bool near_ok = false;
    membership.reach = REACH_POSSIBLE;
    for (size_t i = head; i < components->count; i++)
        membership.late |= component_has_code(&components->items[i]) || reading->python;
    for (size_t index = first; index < reading->process->loaded.count; index++) {
        const struct loaded *file = &reading->process->loaded.items[index];
        const struct gpu_library *library = file->binary ? gpu_library_named(path_name(file->name)) : NULL;
        if (!library)
            continue;
        if (library->essential && (reading->scan || !membership.late) &&
            !equal(file->path, components->items[head].path)) {
            const struct component component = component_of(reading, file, "library", membership);
            if (component_has_code(&component))
                PUSH(*components, component);
        }
        if (equal(library->stem, "librocblas") && !reading->goal->skip_rocm) {
            struct component tensile = {"tensile", .membership = membership, .build = BUILD_ROCM,
                                        .vendor_library = true};
            tensile.path = rocblas_read(file->path, reading->entry, &tensile.amd);
            PUSH(*components, tensile);
        }
        if ((equal(library->stem, "libnccl") || equal(library->stem, "librccl")) &&
            (membership.use != USE_UNSEEN || membership.warns))
            reading->inspection->shares_memory = library->vendor == VENDOR_NVIDIA ? "NCCL" : "RCCL";
    }
    EACH (file, reading->process->loaded)
        near_ok = near_ok ||
                  (file->binary && starts_with(file->name, "libamdhip64.so.") && hip_loads_related_code(file->path));
    for (size_t i = head; i < components->count; i++) {
        components->items[i].amd.near_ok = near_ok;
        note_forced_libcuda(reading->process->search, &components->items[i]);
        note_stub(reading->process, first, &components->items[i]);
    }
}

void binary_add_framework(const struct reading *reading, size_t first, struct component component)
{
    PUSH(reading->inspection->components, component);
    add_vendor_libraries(reading, first, reading->inspection->components.count - 1);
}

/* The component that is charged with a file's faults: the file itself or its nearest ancestor that is a component,
 * or else the variant's first component. */
static struct component *owner_of(const struct reading *reading, size_t index, size_t head)
{
    const struct components components = reading->inspection->components;
    for (; index != NO_PARENT; index = reading->process->loaded.items[index].parent)
        for (size_t i = head; i < components.count; i++)
            if (components.items[i].path == reading->process->loaded.items[index].path)
                return &components.items[i];
    return &components.items[head];
}

static void add_own_files(const struct reading *reading, size_t first, const char *kind, struct membership membership)
{
    for (size_t index = first; index < reading->process->loaded.count; index++) {
        const struct loaded *file = &reading->process->loaded.items[index];
        const bool root = index == first;
        if (!file->binary || (!root && gpu_library_named(file->name)) ||
            !(object_uses_gpu(&file->binary->object) || (root && equal(kind, "extension"))))
            continue;
        struct component component = component_of(reading, file, root ? kind : "library", membership);
        component.membership.reach = root ? membership.reach : REACH_POSSIBLE;
        PUSH(reading->inspection->components, component);
    }
}

size_t binary_add_variant(const struct reading *outer, const char *path, const char *kind, struct membership membership)
{
    struct process process = process_fork(outer->process);
    struct reading reading = *outer;
    const struct components *components = &reading.inspection->components;
    const size_t first = process.loaded.count, head = components->count;
    reading.process = &process;
    process_load(&process, path);
    add_own_files(&reading, first, kind, membership);
    for (size_t index = first; components->count > head && index < process.loaded.count; index++)
        add_faults(&reading, index, index == first && equal(kind, "extension"), owner_of(&reading, index, head));
    if (components->count > head)
        add_vendor_libraries(&reading, first, head);
    process_end(&process);
    return components->count - head;
}
