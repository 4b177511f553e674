#include "confined/inspect/node/addons.h"

#include <string.h>

#include "confined/inspect/variants.h"
#include "model/gpu_libraries.h"

#define ORT_CUDA "libonnxruntime_providers_cuda.so"

struct modules {
    struct reading reading; /* whose process holds Node itself, if that is known */
    const struct node_application *application;
    struct strings addons;
};

static bool is_wanted(const struct modules *modules, const char *path)
{
    if (!modules->application)
        return npm_owner(path) != NULL;
    EACH (folder, modules->application->packages.folders)
        if (equal(npm_owner(path), *folder))
            return true;
    return strings_contain(modules->application->files, path);
}

/* A project publishes its builds as the packages of one scope, such as @node-llama-cpp/linux-x64-cuda. */
static const char *family_name(const char *path)
{
    const char *name = npm_owner(path) ? npm_name_at(npm_owner(path)) : path_name(path);
    return copy_part(name + (*name == '@'), strcspn(name + (*name == '@'), "/"));
}

/* Two copies of a package are two families. pnpm gives each package a node_modules of its own, within .pnpm. */
static const char *family_key(const char *path)
{
    const char *owner = or_else(npm_owner(path), path), *store = strstr(owner, "/.pnpm/");
    const size_t length = store ? (size_t)(store - owner) : strlen(owner) - strlen(npm_name_at(owner));
    return format("%.*s %s", (int)length, owner, family_name(path));
}

/* Guesses which add-on opens a library: the one in the same family whose path shares the longest prefix with the
 * library's. */
static const char *opener_of(const struct modules *modules, const char *path)
{
    const char *best = NULL, *family = family_key(path);
    size_t most = 0;
    EACH (addon, modules->addons) {
        size_t shared = 0;
        while (path[shared] && path[shared] == (*addon)[shared])
            shared++;
        if (shared > most && equal(family_key(*addon), family)) {
            most = shared;
            best = *addon;
        }
    }
    return best;
}

static struct membership membership_of(const struct modules *modules, const char *path)
{
    struct membership membership = {variant_key(path), path, family_name(path), .late = true};
    const bool back_end = starts_with(path_name(path), "libggml-");
    if (modules->application)
        membership.use = USE_POSSIBLE;
    else if (back_end)
        membership.unreached = format("the back ends of %s", membership.name);
    else
        membership.unreached = format("npm's package %s", npm_name_at(npm_owner(path)));
    if (back_end) {
        membership.part = format("%s, its back ends %d", family_key(path), modules->application != NULL);
        membership.loader = membership.name;
    }
    return membership;
}

/* Loads the library after the add-on that opens it. The library can use what the add-on has loaded, and fails if the
 * add-on does. */
static void add_library(const struct modules *modules, const char *path)
{
    struct reading reading = modules->reading;
    struct process process = process_fork(reading.process);
    struct components *components = &reading.inspection->components;
    const size_t first = components->count;
    const struct membership membership = membership_of(modules, path);
    struct component opener = {"library", opener_of(modules, path), .membership = membership};
    reading.process = &process;
    if (opener.path)
        binary_load(&reading, opener.path, &opener);
    binary_add_variant(&reading, path, "library", membership);
    if (opener.faults.count || opener.unread)
        PUSH(*components, opener);
    bool has_code = false;
    for (size_t i = first; i < components->count; i++)
        has_code |= !components->items[i].vendor_library &&
                    (component_has_code(&components->items[i]) || components->items[i].loads_kernels);
    for (size_t i = first; i < components->count && !has_code; i++)
        components->items[i].membership.excuse = EXCUSE_NO_KERNELS;
    process_end(&process);
}

static bool links(const struct modules *modules, const char *addon, const char *prefix)
{
    EACH (name, binary_at(modules->reading.process->binaries, addon)->object.needed)
        if (starts_with(*name, prefix))
            return true;
    return false;
}

static bool has_part(const struct components *components, const char *part)
{
    EACH (component, *components)
        if (equal(component->membership.part, part))
            return true;
    return false;
}

/* ONNX Runtime and ggml open their GPU code by name, and without it use only the CPU. */
static void add_cpu_build(const struct modules *modules, const char *addon)
{
    struct components *components = &modules->reading.inspection->components;
    const bool ggml = links(modules, addon, "libggml");
    if (!ggml && !links(modules, addon, "libonnxruntime.so"))
        return;
    const char *name = ggml ? "libggml-cuda.so" : ORT_CUDA;
    struct component component = {"addon", addon,
                                  .membership = membership_of(modules, path_join(path_parent(addon), name)),
                                  .build = BUILD_CPU, .unsettled = modules->reading.entry->unsettled};
    /* ONNX Runtime uses the CPU unless it is asked for CUDA. */
    component.membership.imported = ggml || node_application_says(modules->application, "'cuda'") ||
                                    node_application_says(modules->application, "\"cuda\"");
    component_add_note(&component, NOTE_LACKS, name);
    if (!has_part(components, component.membership.part))
        PUSH(*components, component);
}

static void add_addon(const struct modules *modules, const char *addon)
{
    struct components *components = &modules->reading.inspection->components;
    const char *vulkan = path_join(path_parent(addon), "libggml-vulkan.so");
    if (binary_add_variant(&modules->reading, addon, "library", membership_of(modules, addon)) &&
        links(modules, addon, "libtensorflow"))
        components->items[components->count - 1].unread = "the libraries that TensorFlow loads by name into Node";
    if (is_regular_file(vulkan))
        PUSH(*components, {"vulkan", vulkan, .membership = membership_of(modules, vulkan)});
}

void addons_inspect(const struct reading *outer, const struct node_application *application)
{
    struct process process = process_fork(outer->process);
    struct modules modules = {*outer, application};
    modules.reading.process = &process;
    process.has_program = application && process_load(&process, outer->entry->program);
    EACH (path, outer->scan->addons) {
        const struct binary *binary = is_wanted(&modules, *path) ? binary_at(process.binaries, *path) : NULL;
        if (binary && (application || !binary->visited))
            PUSH(modules.addons, *path);
    }
    struct strings libraries = {0};
    EACH (path, outer->scan->files) {
        const struct binary *binary = is_wanted(&modules, *path) ? binary_at(process.binaries, *path) : NULL;
        if (binary && !binary->object.program && !gpu_library_named(path_name(*path)) && !ends_with(*path, ".node"))
            PUSH(libraries, *path);
    }
    EACH (addon, modules.addons)
        if (!scan_is_overdue(outer->scan))
            add_addon(&modules, *addon);
    EACH (path, libraries)
        if (!binary_at(process.binaries, *path)->visited && !scan_is_overdue(outer->scan))
            add_library(&modules, *path);
    EACH (addon, modules.addons) {
        struct binary *binary = binary_at(process.binaries, *addon);
        if (application && !process_leads_to_gpu(&process, *addon))
            add_cpu_build(&modules, *addon);
        binary->visited = true;
    }
}
