#include "confined/inspect/elsewhere.h"

#include <string.h>

#include "confined/inspect/node/addons.h"
#include "confined/inspect/owners.h"
#include "confined/inspect/variants.h"
#include "model/driver_table.h"
#include "model/gpu_libraries.h"

static void inspect_sites(const struct reading *reading)
{
    EACH (site, reading->scan->sites) {
        if (strings_contain(reading->inspection->sites, *site) || scan_is_overdue(reading->scan) ||
            !scan_files_in(reading->scan, *site).count)
            continue;
        struct environment *environment = allocate(1, sizeof *environment);
        environment->python = python_of_site(*site);
        trail_inspect_environment(reading, environment);
    }
}

static bool is_in_site(const struct inspection *inspection, const char *path)
{
    EACH (site, inspection->sites)
        if (path_within(path, *site) && ends_with(*site, "-packages"))
            return true;
    return false;
}

/* The vendors' libraries are judged with whatever loads them. The debuggers, profilers and demonstrations that come
 * with a toolkit are not what an image is for. */
static bool is_vendor_file(const char *path)
{
    static const char *const tools[] = {"/nsight", "/compute-sanitizer/", "/extras/", "/gds/tools/", "/libnvvp/"};
    const bool in_toolkit = strstr(path, "/cuda") || strstr(path, "/nvidia") || strstr(path, "/nsight-");
    EACH_IN_ARRAY (tool, tools)
        if (in_toolkit && strstr(path, *tool))
            return true;
    return starts_with(path, "/usr/local/cuda") || starts_with(path, "/opt/rocm") ||
           gpu_library_named(path_name(path)) || library_rule(path_name(path));
}

/* conda puts PyTorch's own libraries into the prefix, and LibTorch has them in one folder. The component of that
 * prefix's PyTorch, or of the library that a program links, already accounts for the others. */
static bool belongs_to_torch(const struct inspection *inspection, const char *path)
{
    const char *name = path_name(path);
    if (!is_torch_library(name) && !starts_with(name, "libcaffe2_") && !equal(name, "torch_shm_manager"))
        return false;
    EACH (component, inspection->components) {
        if (equal(component->kind, "torch") && path_within(component->path, path_parent(path_parent(path))))
            return true;
        if (starts_with(path_name(component->path), "libtorch_cuda.") &&
            equal(path_real(path_parent(component->path)), path_parent(path)))
            return true;
    }
    return false;
}

static void add_real_paths(struct strings paths, struct strings *reals)
{
    EACH (path, paths)
        PUSH(*reals, or_else(path_real(*path), *path));
}

/* A package is reached when it owns a file that the command loads. */
static void *find_owners(const struct reading *reading, const struct trail *trail, struct strings files,
                         struct strings loaded)
{
    struct owner_query query = {reading->scan->prefixes};
    add_real_paths(trail->programs, &query.files);
    const size_t started = query.files.count;
    add_real_paths(loaded, &query.files);
    const size_t reached = query.files.count;
    EACH (path, files)
        PUSH(query.files, *path);
    EACH (run, trail->environments) {
        struct environment *environment = *run;
        query.python = or_else(path_real(last_of(environment->python.prefixes)), query.python);
        query.every_module |= environment->imports.interactive;
        EACH (module, environment->imports.possible)
            PUSH(query.modules, *module);
        EACH (installed, environment_records(environment, true)->all)
            for (size_t i = 0; installed->reached && i < installed->modules.count; i++)
                strings_add_once(&query.modules, installed->modules.items[i]);
    }
    void *owners = owners_read(&query);
    for (size_t i = 0; i < reached; i++) {
        struct owner *owner = map_value(&owners, query.files.items[i]);
        if (owner) {
            owner->reached = true;
            owner->started |= i < started;
        }
    }
    return owners;
}

/* Whether the command's Python names the file, or imports it as a module of the application's. */
static bool is_used(const struct trail *trail, const char *path)
{
    EACH (run, trail->environments) {
        const struct imports *imports = &(*run)->imports;
        if (imports_name_file(imports, path_name(path)))
            return true;
        EACH (folder, imports->folders) {
            const char *inside = after(path, path_join(or_else(path_real(*folder), *folder), ""));
            const char *module = inside ? copy_part(inside, strcspn(inside, ".")) : NULL;
            if (module && imports_have(imports, join(split(module, "/"), ".")))
                return true;
        }
    }
    return false;
}

/* Names the package that owns the file, if the command does not reach that package; otherwise NULL. A program counts
 * as reached only if the command starts some program of the same package. */
static const char *unreached_owner(const struct binary *binary, const struct owner *owner)
{
    if (!owner || (binary->object.program ? owner->started : owner->reached))
        return NULL;
    return format("%s's package %s", owner->manager, owner->name);
}

static void add_file(const struct reading *outer, const struct trail *trail, const char *path, const char *unreached)
{
    struct reading reading = *outer;
    struct components *components = &reading.inspection->components;
    const struct object *object = &binary_at(reading.process->binaries, path)->object;
    const bool used = is_used(trail, path);
    struct membership membership = {variant_key(path), path, path_name(path), .use = used ? USE_POSSIBLE : USE_UNSEEN};
    membership.unreached = unreached;
    /* An extension of PyTorch's is loaded into the process that has imported PyTorch. */
    if (trail->torch && !object->program && object_uses_torch(object))
        reading.process = trail->torch;
    const size_t first = components->count;
    bool has_code = object->program || used;
    binary_add_variant(&reading, path, object->program ? "program" : "library", membership);
    for (size_t i = first; i < components->count; i++)
        has_code = has_code || component_has_code(&components->items[i]) || components->items[i].loads_kernels;
    for (size_t i = first; i < components->count && !has_code; i++)
        components->items[i].membership.excuse = EXCUSE_NO_KERNELS;
}

/* A library is judged as a part of the file that links it, so the first pass takes the files that nothing links. The
 * second takes those that link each other. */
static void add_files(const struct reading *reading, const struct trail *trail, struct strings files, void *owners)
{
    struct binaries *binaries = reading->process->binaries;
    void *needed = NULL;
    EACH (path, files)
        EACH (name, binary_at(binaries, *path)->object.needed)
            *map_slot(&needed, *name, NULL) = &needed;
    for (unsigned pass = 0; pass < 2; pass++) {
        EACH (path, files) {
            const struct binary *binary = binary_at(binaries, *path);
            const bool linked = map_value(&needed, or_else(binary->object.soname, path_name(*path)));
            if (!binary->visited && (pass || !linked) && !scan_is_overdue(reading->scan))
                add_file(reading, trail, *path, unreached_owner(binary, map_value(&owners, *path)));
        }
    }
}

static void inspect_files(const struct reading *reading, const struct trail *trail, struct strings loaded)
{
    struct binaries *binaries = reading->process->binaries;
    struct strings files = {0}, counted = {0};
    size_t vendors = 0, frameworks = 0;
    EACH (path, reading->scan->files) {
        const struct binary *binary = binary_at(binaries, *path);
        if (!binary || binary->visited)
            continue;
        if (is_vendor_file(*path))
            vendors++;
        else if (is_in_site(reading->inspection, *path) || belongs_to_torch(reading->inspection, *path))
            frameworks++;
        else
            PUSH(files, *path);
    }
    if (vendors)
        PUSH(reading->inspection->excused,
             format("CUDA's and ROCm's own libraries and tools that nothing is seen to load: %zu", vendors));
    if (frameworks)
        PUSH(
            reading->inspection->excused,
            format("the frameworks' other files, which are taken to fare as their main libraries do: %zu", frameworks));
    void *owners = files.count && trail->accounted ? find_owners(reading, trail, files, loaded) : NULL;
    /* The files that count go first, so that none becomes a part of an excused file that links it. */
    EACH (path, files)
        if (!unreached_owner(binary_at(binaries, *path), map_value(&owners, *path)))
            PUSH(counted, *path);
    add_files(reading, trail, counted, owners);
    add_files(reading, trail, files, owners);
}

/* A base image has nothing but the vendor's libraries. They are judged on their own then, since they may not support
 * the GPU. */
static void inspect_vendor_libraries(const struct reading *reading)
{
    EACH (component, reading->inspection->components)
        if (!component->membership.excuse && component->build != BUILD_UNKNOWN)
            return;
    EACH (path, reading->scan->files) {
        const struct gpu_library *library = gpu_library_named(path_name(*path));
        const struct binary *binary = binary_at(reading->process->binaries, *path);
        if (library && library->essential && binary && !binary->visited && !scan_is_overdue(reading->scan))
            binary_add_variant(reading, *path, "library", (struct membership){library->stem, *path, library->stem});
    }
}

void elsewhere_inspect(const struct reading *reading, const struct trail *trail)
{
    struct inspection *inspection = reading->inspection;
    struct strings loaded = {0};
    EACH (path, reading->process->binaries->reached)
        PUSH(loaded, *path);
    const size_t first = inspection->components.count;
    inspect_sites(reading);
    addons_inspect(reading, NULL);
    reading->process->guessing = true;
    inspect_files(reading, trail, loaded);
    if (!trail->accounted)
        inspect_vendor_libraries(reading);
    for (size_t i = first; i < inspection->components.count; i++) {
        inspection->components.items[i].membership.late = true;
        inspection->components.items[i].membership.reach = REACH_POSSIBLE;
    }
    if (scan_is_overdue(reading->scan))
        PUSH(inspection->gaps, {"the files that there was no time left to read", .hides_code = true});
}
