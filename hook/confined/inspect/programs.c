#include "confined/inspect/programs.h"

#include <string.h>

#include "confined/inspect/ffmpeg.h"
#include "confined/inspect/loaded_code.h"
#include "confined/inspect/toolkit.h"
#include "confined/inspect/variants.h"
#include "model/gpu_libraries.h"

enum {
    MOST_FILES = 128,
    MOST_NAMES = 1024 /* a larger folder is not one program's own */
};

static const char shared_folders[] = "/ /bin /sbin /usr/bin /usr/sbin /usr/local/bin /usr/local/sbin";
/* ggml's back ends that are neither CUDA nor ROCm, and can still use a GPU (its ggml-backend-reg.cpp). */
static const char other_back_ends[] = "libggml-vulkan.so libggml-sycl.so libggml-opencl.so";

/* NOLINTNEXTLINE(misc-no-recursion): bounded by `depth` */
static void list_libraries(const char *folder, unsigned depth, struct strings *files)
{
    struct listing listing;
    if (!folder || !listing_open(folder, &listing))
        return;
    size_t seen = 0;
    for (struct listed item; seen++ < MOST_NAMES && files->count < MOST_FILES && listing_next(&listing, &item);) {
        if (item.type == S_IFDIR && depth)
            list_libraries(path_join(folder, item.name), depth - 1, files);
        else if (ends_with(item.name, ".so") && !gpu_library_named(item.name))
            strings_add_once(files, path_join(folder, item.name));
    }
    listing_close(&listing);
}

/* Ollama keeps its back ends in lib/ollama. ggml looks beside the program and in the working folder, and Debian's in
 * a folder that is named for the library. Most other programs do one of these. */
static struct strings libraries_beside(const struct reading *reading, const char *program)
{
    static const char *const places[] = {"../lib", "../lib64", "../libexec", "lib"};
    struct binaries *binaries = reading->process->binaries;
    const char *folder = path_parent(program);
    struct strings files = {0};
    EACH_IN_ARRAY (place, places)
        list_libraries(binaries_folder(binaries, format("%s/%s/%s", folder, *place, path_name(program))), 1, &files);
    if (!has_word(shared_folders, folder)) {
        list_libraries(folder, 0, &files);
        list_libraries(binaries_folder(binaries, path_join(folder, "plugins")), 1, &files);
    }
    EACH (library, reading->process->loaded) {
        if (!library->binary || !starts_with(library->name, "libggml.so"))
            continue;
        list_libraries(binaries_folder(binaries, path_join(path_parent(library->path), "ggml")), 1, &files);
        list_libraries(binaries_folder(binaries, entry_path(reading->entry, ".")), 0, &files);
        if (entry_variable(reading->entry, "GGML_BACKEND_PATH"))
            PUSH(files, entry_path(reading->entry, entry_variable(reading->entry, "GGML_BACKEND_PATH")));
    }
    strings_sort(files);
    return files;
}

static bool is_ggml(const char *path)
{
    return starts_with(path_name(path), "libggml-");
}

/* A program puts a back end's folder on the library path before it loads it, as Ollama does for its runners. */
static size_t add_back_end(const struct reading *outer, const char *path, struct membership membership)
{
    struct process process = *outer->process;
    struct reading reading = *outer;
    const struct binary *binary = binary_at(process.binaries, path);
    if (!binary || binary->visited || !object_uses_gpu(&binary->object))
        return 0;
    process.added = (struct strings){0};
    PUSH(process.added, path_parent(path));
    PUSH(process.added, path_parent(path_parent(path)));
    reading.process = &process;
    membership.variant = path;
    return binary_add_variant(&reading, path, "library", membership);
}

/* Whether the program links ggml, or ggml lies in a folder that is named for the program. */
static bool loads_ggml(const struct reading *reading, struct strings files, const char *name)
{
    EACH (library, reading->process->loaded)
        if (starts_with(library->name, "libggml"))
            return true;
    EACH (path, files)
        if (is_ggml(*path) && (strstr(*path, format("/lib/%s/", name)) || strstr(*path, format("/lib64/%s/", name))))
            return true;
    return false;
}

/* Gives whether the program has ggml's back ends at all. With none for a GPU, it is a CPU-only build. */
static bool add_ggml(const struct reading *reading, struct strings files, struct membership membership, bool has_code)
{
    struct components *components = &reading->inspection->components;
    const char *program = membership.variant;
    const char *only = equal(membership.name, "ollama") ? entry_variable(reading->entry, "OLLAMA_LLM_LIBRARY") : NULL;
    bool any = false;
    EACH (library, reading->process->loaded)
        if (library->binary && is_ggml(library->path))
            strings_add_once(&files, library->path);
    /* Back ends that merely lie beside a program are not shown to be its own. */
    if (!loads_ggml(reading, files, membership.name)) {
        membership.use = USE_UNSEEN;
        membership.warns = true;
    }
    membership.part = format("%s, its back ends", program);
    membership.loader = membership.name;
    membership.reach = REACH_POSSIBLE;
    EACH (path, files) {
        any = any || is_ggml(*path);
        if (!is_ggml(*path) || (only && !equal(path_name(path_parent(*path)), only)))
            continue;
        has_code |= add_back_end(reading, *path, membership) > 0;
        membership.variant = *path;
        if (has_word(other_back_ends, copy_part(path_name(*path), strcspn(path_name(*path), ".") + strlen(".so")))) {
            PUSH(*components, {"vulkan", *path, .membership = membership});
            has_code = true;
        }
    }
    struct component none = {only ? "ollama" : "program", program, .membership = membership,
                             .build = only ? BUILD_UNKNOWN : BUILD_CPU};
    component_add_note(&none, NOTE_CHOICE, only);
    if (any && !has_code)
        PUSH(*components, none);
    return any;
}

/* A program with no GPU code is added only if it cannot be read or would not load. */
static void check_loading(const struct reading *outer, struct membership membership)
{
    const char *program = membership.variant;
    struct process process = process_fork(outer->process);
    struct reading reading = *outer;
    membership.part = membership.variant = format("%s, as it runs", membership.part);
    membership.reach = REACH_POSSIBLE;
    membership.late = true;
    /* musl's loader answers for libraries such as libm itself, by rules that are not followed here. */
    struct component component = {"program", program, .membership = membership,
                                  .unsettled = process.search->image->is_musl};
    if (!binary_at(process.binaries, program))
        component.unread = format("%s, which is no program for this processor or cannot be read", program);
    reading.process = &process;
    binary_load(&reading, program, &component);
    component.driver_needs = (struct strings){0};
    if (component.unread || component.faults.count)
        PUSH(outer->inspection->components, component);
}

static struct membership membership_of(const struct reading *reading, const char *real)
{
    const struct entry *entry = reading->entry;
    /* Each run of a program with another library path is a part of its own. */
    const char *key = format("%s %s", real, join(reading->process->search->library_path, ":"));
    return (struct membership){key, entry->program, path_name(entry->program),
                               .use = entry->sure ? USE_SURE : USE_POSSIBLE,
                               .reach = entry->opaque ? REACH_POSSIBLE : REACH_ENTRY};
}

/* Gives whether the program, or a library that it links, has to do with a GPU. */
static bool add_linked(const struct reading *reading, struct membership membership)
{
    reading->process->has_program = true;
    const bool has_code = binary_add_variant(reading, reading->entry->program, "program", membership) > 0;
    if (!has_code && reading->scan)
        check_loading(reading, membership);
    return has_code;
}

void programs_inspect_linked(const struct reading *reading)
{
    add_linked(reading, membership_of(reading, reading->entry->program));
}

void programs_inspect(const struct reading *outer)
{
    const char *program = outer->entry->program, *real = or_else(path_real(program), program);
    struct process process = process_fork(outer->process);
    struct reading reading = *outer;
    struct membership membership = membership_of(outer, real);
    reading.process = &process;
    const bool has_code = add_linked(&reading, membership);
    if (toolkit_inspect_nvcc(&reading, membership) || !process_load(&process, program))
        return;
    const size_t before = reading.inspection->components.count;
    ffmpeg_inspect(&reading, membership);
    const struct strings files = libraries_beside(&reading, real);
    if (add_ggml(&reading, files, membership, has_code) || has_code)
        return;
    /* ffmpeg holds PTX for a few filters, and is judged by its NVENC. */
    if (reading.scan && reading.inspection->components.count == before)
        loaded_code_inspect_program(&reading, membership);
    membership.use = USE_UNSEEN;
    membership.warns = true;
    membership.reach = REACH_POSSIBLE;
    EACH (path, files) {
        const struct binary *binary = binary_at(process.binaries, *path);
        membership.part = variant_key(*path);
        membership.name = path_name(*path);
        if (binary &&
            (object_section(&binary->object, SECTION_FATBIN) || object_section(&binary->object, SECTION_HIP_FATBIN)))
            add_back_end(&reading, *path, membership);
    }
}
