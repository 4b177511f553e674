#include "confined/inspect/loaded_code.h"

#include <string.h>

#include "confined/image/loader.h"
#include "confined/inspect/binding.h"
#include "confined/inspect/literals.h"
#include "confined/inspect/toolkit.h"

#define SYSTEM_VENDORS "/etc/OpenCL/vendors"

enum {
    MOST_ICDS = 64
};

static struct literals literals_of(const char *path, const struct object *object)
{
    struct literals literals = {0};
    scoped_fd const int fd = file_open_regular(path, &(struct error){0});
    literals_read(fd, object, &literals);
    return literals;
}

static void add_ptx(const struct literals *literals, struct component *component)
{
    kernels_merge(&component->kernels, &literals->ptx);
    component->kernels.partial |= literals->ptx.real && literals->cut_short;
}

/* A relative name is looked for in the working folder, and then beside the file that has it. */
static bool add_named_files(const struct entry *entry, struct strings names, const char *folder,
                            struct component *component)
{
    bool any = false, all = true;
    EACH (name, names) {
        if (!ends_with(*name, ".ptx"))
            continue;
        const char *path = entry_path(entry, *name);
        const struct literals file =
            literals_of(is_regular_file(path) ? path : path_join(folder, *name), &(struct object){0});
        add_ptx(&file, component);
        any = true;
        all = all && file.ptx.real;
    }
    return any && all;
}

bool loaded_code_add_files(const struct entry *entry, const char *text, const char *folder, struct component *component)
{
    struct literals literals = {0};
    literals_parse(text, strlen(text), &literals);
    return add_named_files(entry, literals.names, folder, component);
}

/* The first of the libraries that the file names so, as dlopen would find it; or NULL. */
static const char *find_named(const struct reading *reading, const struct loaded *file, const struct literals *literals,
                              const char *stem)
{
    const struct strings names = literals_libraries(literals, stem);
    struct search search = *reading->process->search;
    search.wheels = search.toolkits = (struct strings){0};
    search.prefix = file->search_path;
    EACH (name, names) {
        const char *path = search_find(&search, *name);
        if (path)
            return path;
    }
    return NULL;
}

/* The NVRTC functions that a file names show whether it compiles to PTX or to a cubin. If it asks which GPUs NVRTC
 * supports, we assume that it falls back to the newest of them. */
static void add_nvrtc(const struct reading *reading, const struct loaded *file, const struct literals *literals,
                      struct component *component)
{
    const bool ptx = literals_have(literals, "nvrtcGetPTX"), cubin = literals_have(literals, "nvrtcGetCUBIN");
    enum compiler_output output = OUTPUT_UNKNOWN;
    enum newer_gpu newer = NEWER_UNKNOWN;
    if (ptx != cubin)
        output = ptx ? OUTPUT_PTX : OUTPUT_CUBIN;
    if (output == OUTPUT_CUBIN)
        newer = NEWER_FAILS;
    if (output == OUTPUT_PTX && literals_have(literals, "nvrtcGetSupportedArchs"))
        newer = NEWER_GETS_PTX;
    struct compiler nvrtc = toolkit_nvrtc(reading, output, newer);
    if (!nvrtc.path) {
        nvrtc.path = find_named(reading, file, literals, "libnvrtc.so");
        nvrtc.cuda = toolkit_release(reading, nvrtc.path);
        nvrtc.lacks = toolkit_absent_builtins(reading, nvrtc.path);
    }
    PUSH(component->compilers, nvrtc);
}

static void add_code(const struct reading *reading, const struct loaded *file, const struct literals *literals,
                     struct component *component)
{
    const struct entry *entry = reading->entry;
    const char *folder = path_parent(file->path);
    add_ptx(literals, component);
    if (literals_have(literals, "nvrtcCompileProgram"))
        add_nvrtc(reading, file, literals, component);
    if (component_has_code(component) || add_named_files(entry, literals->names, folder, component))
        return;
    component->loads_kernels =
        !equal(file->path, entry->program) || !add_named_files(entry, entry->options.args, folder, component);
    if (component->loads_kernels)
        component->unread = format("the kernels that %s loads or compiles as it runs", path_name(file->path));
}

static bool links_nvrtc(const struct object *object)
{
    EACH (name, object->needed)
        if (starts_with(*name, "libnvrtc"))
            return true;
    return false;
}

void loaded_code_read(const struct reading *reading, const struct loaded *file, struct component *component)
{
    const struct object *object = &file->binary->object;
    const bool has_code = component_has_code(component);
    struct literals literals = {0};
    if (has_code && links_nvrtc(object)) {
        scoped_fd const int fd = file_open_regular(file->path, &(struct error){0});
        literals_read_symbols(fd, object, &literals);
        if (literals_have(&literals, "nvrtcCompileProgram"))
            add_nvrtc(reading, file, &literals, component);
    } else if (!has_code && binding_loads_kernels(file)) {
        if (component->build == BUILD_CUDA)
            literals = literals_of(file->path, object);
        component->kernels = (struct kernels){0}; /* nvcc's empty stubs serve no GPU */
        add_code(reading, file, &literals, component);
    }
}

/* An ICD file holds the name of a driver's library. Conda's loader also reads the folders within its own. */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by `depth` */
static void read_vendors(const char *path, unsigned depth, struct opencl *opencl)
{
    const char *reached = path_reached(path);
    if (equal(reached, path_reached(SYSTEM_VENDORS)) || equal(reached, path_reached(SYSTEM_VENDORS "/nvidia.icd")))
        opencl->reads_served = true;
    if (ends_with(path, ".icd")) {
        const char *library = file_text(own_path(path), KIB);
        if (library)
            strings_add_once(&opencl->drivers, trim(library));
        return;
    }
    const struct strings names = depth ? directory_names(path) : (struct strings){0};
    for (size_t i = 0; i < names.count && i < MOST_ICDS; i++)
        read_vendors(path_join(path, names.items[i]), depth - 1, opencl);
}

/* The variables are ocl-icd's and those of Khronos's loader. Without them, a loader reads the folder that was compiled
 * into it. */
static void read_icds(const struct entry *entry, const struct literals *loader, struct opencl *opencl)
{
    const char *chosen = entry_variable(entry, "OCL_ICD_VENDORS"), *folder = SYSTEM_VENDORS;
    EACH (name, loader->names)
        if (**name == '/' && strstr(*name, "OpenCL/vendors") && !starts_with(*name, SYSTEM_VENDORS))
            folder = *name;
    const unsigned depth = equal(folder, SYSTEM_VENDORS) ? 1 : 2;
    folder = or_else(entry_variable(entry, "OPENCL_VENDOR_PATH"), folder);
    opencl->drivers = split(entry_variable(entry, "OCL_ICD_FILENAMES"), ":");
    opencl->vendors = or_else(chosen, folder);
    if (chosen && ends_with(chosen, ".icd") && !strchr(chosen, '/'))
        opencl->vendors = path_join(folder, chosen);
    if (strstr(path_name(opencl->vendors), ".so"))
        PUSH(opencl->drivers, opencl->vendors);
    else
        read_vendors(entry_path(entry, opencl->vendors), depth, opencl);
}

static void add_opencl(const struct reading *reading, const struct loaded *file, const struct literals *literals,
                       struct component *component)
{
    struct literals loader = *literals; /* a wheel may have the loader linked in */
    bool has_loader = literals_have(literals, "OpenCL/vendors");
    component->kind = "opencl";
    /* Many programs can use OpenCL and do without, or only list its devices. */
    if (file->binary->object.program && component->membership.use == USE_SURE)
        component->membership.use = USE_POSSIBLE;
    const char *named = has_loader ? NULL : find_named(reading, file, literals, "libOpenCL.so");
    if (named && !process_find(reading->process, "libOpenCL.so.1"))
        binary_load(reading, named, component);
    EACH (library, reading->process->loaded) {
        if (!starts_with(path_name(library->name), "libOpenCL"))
            continue;
        has_loader = true; /* if it is linked and missing, a link fault already says so */
        if (library->binary)
            loader = literals_of(library->path, &library->binary->object);
    }
    component_add_note(component, NOTE_LACKS, has_loader ? NULL : "libOpenCL.so.1");
    read_icds(reading->entry, &loader, &component->opencl);
}

static bool inspect_file(const struct reading *outer, const char *path, struct membership membership, bool only_ptx)
{
    struct binary *binary = binary_at(outer->process->binaries, path);
    if (!binary)
        return false;
    const struct literals literals = literals_of(path, &binary->object);
    const bool opencl = literals_have(&literals, "clBuildProgram");
    const bool cuda = literals_have(&literals, "libcuda.so") &&
                      (literals_have(&literals, "cuModuleLoad") || literals_have(&literals, "cuLibraryLoad"));
    if (only_ptx ? !cuda || !literals.ptx.real : !cuda && !opencl)
        return false;
    struct process process = process_fork(outer->process);
    struct reading reading = *outer;
    reading.process = &process;
    membership.reach = REACH_POSSIBLE;
    membership.late = true;
    struct component component = {.kind = binary->object.program ? "program" : "library",
                                  .path = path,
                                  .membership = membership,
                                  .unsettled = process.search->unsettled};
    binary_load(&reading, path, &component);
    struct loaded file = {.path = path, .binary = binary};
    EACH (loaded, process.loaded)
        if (loaded->binary == binary)
            file = *loaded;
    /* A program for both, such as hashcat, uses CUDA when it finds its compiler, and OpenCL when it does not. */
    const bool has_nvrtc = cuda && find_named(&reading, &file, &literals, "libnvrtc.so");
    if (opencl && !has_nvrtc && !(cuda && literals.ptx.real)) {
        add_opencl(&reading, &file, &literals, &component);
    } else {
        component.build = BUILD_CUDA;
        add_code(&reading, &file, &literals, &component);
    }
    binary_add_framework(&reading, process.loaded.count, component);
    return true;
}

bool loaded_code_inspect(const struct reading *outer, const char *path, struct membership membership)
{
    return inspect_file(outer, path, membership, false);
}

/* Many libraries, such as OpenCV's, can use a GPU and seldom do. So a library counts only if it is named for the
 * program, for its family (libufo for ufo-launch) or for OpenCL, if the program itself opens an OpenCL device, or if it
 * holds PTX and lies outside the system's library folders. */
void loaded_code_inspect_program(const struct reading *reading, struct membership membership)
{
    const char *program = reading->entry->program, *own = format("lib%s.", path_name(program));
    const char *family = format("lib%s.", copy_part(path_name(program), strcspn(path_name(program), "-_")));
    const struct binary *binary = binary_at(reading->process->binaries, program);
    membership.part = membership.variant = format("%s, as it runs", membership.part);
    if (!binary || inspect_file(reading, program, membership, false))
        return;
    struct literals symbols = {0};
    scoped_fd const int fd = file_open_regular(program, &(struct error){0});
    literals_read_symbols(fd, &binary->object, &symbols);
    const bool opens_device = literals_have(&symbols, "clCreateCommandQueue");
    EACH (library, reading->process->loaded) {
        if (!library->binary || library->parent == NO_PARENT || starts_with(library->name, "libOpenCL."))
            continue;
        const bool shared = path_within(library->path, "/usr/lib") || path_within(library->path, "/lib") ||
                            path_within(library->path, "/usr/lib64") || path_within(library->path, "/lib64");
        const bool direct = reading->process->loaded.items[library->parent].parent == NO_PARENT;
        const bool meant =
            starts_with(library->name, own) ||
            (direct && (opens_device || starts_with(library->name, family) || strcasestr(library->name, "opencl")));
        if (meant || (direct && !shared))
            inspect_file(reading, library->path, membership, !meant);
    }
}
