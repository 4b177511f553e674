#include "confined/inspect/process.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "confined/inspect/command/startable.h"
#include "model/driver_table.h"
#include "model/places.h"

enum {
    MOST_LOADED = 1024,
    MOST_FOLDERS = 64
};

struct lookup {
    const struct process *process;
    const struct binary *except;
    struct loaded found;
    const char *subfolder; /* looked in, in place of each folder itself; may be NULL */
};

struct process process_fork(const struct process *process)
{
    struct process copy = *process;
    copy.loaded.items = NULL;
    copy.loaded.count = 0;
    EACH (loaded, process->loaded)
        PUSH(copy.loaded, *loaded);
    return copy;
}

void process_end(const struct process *process)
{
    free(process->loaded.items);
}

const struct loaded *process_find(const struct process *process, const char *name)
{
    EACH (loaded, process->loaded)
        if (strcmp(loaded->name, name) == 0 || (loaded->binary && equal(loaded->binary->object.soname, name)))
            return loaded;
    return NULL;
}

static struct strings search_path_of(const struct process *process, struct binary *binary, const char *path)
{
    const char *written = or_else(binary->object.runpath, binary->object.rpath);
    const size_t length = written ? (size_t)(path_name(path) - path) : 0;
    if (!length || (binary->origin && strlen(binary->origin) == length && starts_with(path, binary->origin)))
        return binary->search_path;
    const struct strings folders = search_expand(written, ":", copy_part(path, length - 1), process->search->cwd);
    binary->origin = copy_part(path, length);
    binary->search_path = (struct strings){0};
    binary->object.damaged |= folders.count > MOST_FOLDERS;
    for (size_t i = 0; i < folders.count && i < MOST_FOLDERS; i++) {
        const char *folder = binaries_folder(process->binaries, folders.items[i]);
        if (folder)
            strings_add_once(&binary->search_path, folder);
    }
    return binary->search_path;
}

/* conda's frameworks link some eighty libraries of Abseil, which need only each other. A start sees that they are
 * there, and does not read them. */
static struct binary *library_at(const struct lookup *lookup, const char *path)
{
    if (lookup->process->everywhere || !starts_with(lookup->found.name, "libabsl_"))
        return binary_at(lookup->process->binaries, path);
    struct binary *unread = is_regular_file(path) ? allocate(1, sizeof *unread) : NULL;
    if (unread)
        unread->path = copy_part(path, PATH_MAX);
    return unread;
}

static bool try_path(struct lookup *lookup, const char *path)
{
    struct binary *binary = path ? library_at(lookup, path) : NULL;
    if (!binary || binary == lookup->except)
        return false;
    lookup->found.binary = binary;
    lookup->found.path = equal(path, binary->path) ? binary->path : copy_part(path, PATH_MAX);
    return true;
}

static bool try_folder(struct lookup *lookup, const char *folder)
{
    char path[PATH_MAX];
    const char *name = lookup->found.name;
    folder =
        binaries_folder(lookup->process->binaries, lookup->subfolder ? path_join(folder, lookup->subfolder) : folder);
    if (!folder || strlen(folder) + strlen(name) + 2 > sizeof path)
        return false;
    stpcpy(stpcpy(stpcpy(path, folder), folder[1] ? "/" : ""), name);
    return try_path(lookup, path);
}

static bool try_folders(struct lookup *lookup, struct strings folders)
{
    EACH (folder, folders)
        if (try_folder(lookup, *folder))
            return true;
    return false;
}

/* A file's RPATH also serves the libraries that it loads, unless one of those has a RUNPATH. */
static bool try_rpaths(struct lookup *lookup, size_t needer)
{
    const struct loaded *all = lookup->process->loaded.items;
    if (all[needer].binary->object.runpath)
        return false;
    for (size_t at = needer; at != NO_PARENT; at = all[at].parent)
        if (!all[at].binary->object.runpath && try_folders(lookup, all[at].search_path))
            return true;
    return false;
}

/* Looks in the loader's cache and the system's folders. Links into PRIVATE_DIR are ignored: root may still be making
 * them, and the grant says what they will provide. */
static bool try_system(struct lookup *lookup)
{
    static const char *const folders[] = {"/lib64", "/usr/lib64", "/lib", "/usr/lib"};
    const struct image *image = lookup->process->search->image;
    if (lookup->process->loader_dir)
        return try_folder(lookup, lookup->process->loader_dir);
    bool found = try_path(lookup, ldcache_lookup(&image->loader, lookup->found.name)) ||
                 try_folder(lookup, image->library_dir) ||
                 (image->is_musl && try_folders(lookup, split(or_else(image->musl_path, "/usr/local/lib"), ":\n")));
    EACH_IN_ARRAY (folder, folders)
        found = found || try_folder(lookup, *folder);
    const bool ours = found && (strstr(lookup->found.name, "nv") || strstr(lookup->found.name, "cu")) &&
                      starts_with(file_link_target(lookup->found.path), PRIVATE_DIR "/");
    return found && !ours;
}

static bool is_root(const struct process *process, size_t index)
{
    return process->loaded.items[index].parent == NO_PARENT || *process->loaded.items[index].name == '/';
}

/* Looks beside the library that was opened by its path. Whatever opened it may have loaded its neighbours first, or
 * put their folder on the search path. */
static bool try_neighbours(struct lookup *lookup, size_t needer)
{
    const struct process *process = lookup->process;
    while (!is_root(process, needer))
        needer = process->loaded.items[needer].parent;
    const struct loaded *root = &process->loaded.items[needer];
    if (root->binary->object.program && !process->guessing)
        return false;
    const char *folder = path_parent(root->path);
    return try_folder(lookup, folder) || (process->guessing && try_folder(lookup, path_parent(folder)));
}

static bool look_up(struct lookup *lookup, size_t needer)
{
    const struct process *process = lookup->process;
    const struct search *search = process->search;
    const struct loaded *file = &process->loaded.items[needer];
    const struct object *object = &file->binary->object;
    if (strchr(lookup->found.name, '/'))
        return try_path(lookup, lookup->found.name);
    /* A framework with neither RPATH nor RUNPATH preloads the libraries of NVIDIA's wheels itself, so those come
     * first. */
    const bool wheels_first = is_root(process, needer) && !object->rpath && !object->runpath;
    if (try_rpaths(lookup, needer) || (wheels_first && process->loads_wheels && try_folders(lookup, search->wheels)) ||
        try_folders(lookup, process->added))
        return true;
    if (try_folders(lookup, search->library_path))
        return lookup->found.by_variable = true;
    if ((object->runpath && try_folders(lookup, file->search_path)) || try_system(lookup))
        return true;
    if (try_folders(lookup, search->wheels)) {
        lookup->found.guessed = lookup->found.in_wheel = !process->loads_wheels;
        return true;
    }
    if (try_folders(lookup, search->prefix) || try_neighbours(lookup, needer))
        return true;
    return lookup->found.guessed =
               process->guessing && try_path(lookup, map_value(process->everywhere, lookup->found.name));
}

/* The loader uses a glibc-hwcaps folder only on a processor of that level, so a library that is found only there is
 * marked as guessed. */
static bool look_up_by_level(struct lookup *lookup, size_t needer)
{
    static const char *const levels[] = {"glibc-hwcaps/x86-64-v2", "glibc-hwcaps/x86-64-v3", "glibc-hwcaps/x86-64-v4"};
    EACH_IN_ARRAY (level, levels) {
        lookup->subfolder = *level;
        if (look_up(lookup, needer))
            return lookup->found.guessed = true;
    }
    return false;
}

static struct loaded resolve(const struct process *process, size_t needer, const char *name)
{
    struct lookup lookup = {process, .found = {name, .parent = needer}};
    if (starts_with(name, "libcuda.so") ||
        !(look_up(&lookup, needer) || (!library_rule(name) && look_up_by_level(&lookup, needer))))
        return (struct loaded){name, .parent = needer, .from_driver = library_rule(name) != NULL};
    lookup.found.search_path = search_path_of(process, lookup.found.binary, lookup.found.path);
    return lookup.found;
}

const char *process_next_copy(const struct process *process, size_t needer, const char *name,
                              const struct binary *taken)
{
    struct lookup lookup = {process, taken, {name}};
    return look_up(&lookup, needer) ? lookup.found.path : NULL;
}

static bool add_root(struct process *process, const char *path)
{
    struct binary *binary = binary_at(process->binaries, path);
    EACH (loaded, process->loaded)
        if (loaded->binary == binary)
            return false;
    if (!binary)
        return false;
    /* For a program, $ORIGIN is the folder of the real file, with links resolved. A library nearly always intends
     * the same. */
    const bool moved = (binary->object.rpath || binary->object.runpath) && file_link_target(path);
    const char *origin = moved ? or_else(path_real(path), path) : path;
    const size_t parent = process->has_program && process->loaded.count ? 0 : NO_PARENT;
    PUSH(process->loaded, {path, path, binary, parent, search_path_of(process, binary, origin)});
    return true;
}

/* The loader ignores an LD_PRELOAD library that it cannot find. */
static void add_preloads(struct process *process)
{
    EACH (name, process->search->preloads) {
        const struct loaded preload = resolve(process, 0, *name);
        if (preload.binary)
            PUSH(process->loaded, preload);
    }
}

/* Breadth first, as the loader goes. */
bool process_load(struct process *process, const char *path)
{
    const size_t first = process->loaded.count;
    if (!add_root(process, path))
        return false;
    if (process->has_program && !first) {
        const char *loader = process->search->image->has_store ? path_real(elf_interpreter(path)) : NULL;
        process->loader_dir = loader_is_private(loader) ? path_parent(loader) : NULL;
        add_preloads(process);
    }
    for (size_t i = first; i < process->loaded.count; i++) {
        struct binary *binary = process->loaded.items[i].binary;
        for (size_t need = 0; binary && need < binary->object.needed.count; need++) {
            const char *name = binary->object.needed.items[need];
            if (process->loaded.count == MOST_LOADED)
                process->loaded.items[first].guessed = true;
            else if (!process_find(process, name))
                PUSH(process->loaded, resolve(process, i, name));
        }
    }
    return true;
}

bool process_leads_to_gpu(const struct process *process, const char *path)
{
    struct process trial = process_fork(process);
    const size_t index = trial.loaded.count;
    const struct object *object = add_root(&trial, path) ? &trial.loaded.items[index].binary->object : NULL;
    bool leads = object && object_uses_gpu(object);
    for (size_t i = 0; object && !leads && i < object->needed.count; i++) {
        const char *name = object->needed.items[i];
        const struct binary *binary = process_find(&trial, name) ? NULL : resolve(&trial, index, name).binary;
        leads = binary && object_uses_gpu(&binary->object);
    }
    process_end(&trial);
    return leads;
}
