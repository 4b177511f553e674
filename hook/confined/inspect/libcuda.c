#include "confined/inspect/libcuda.h"

#include "confined/image/loader.h"
#include "model/places.h"

#define SONAME "libcuda.so.1"

/* Where a start may link the driver's libcuda, besides the image's default folder and our own. */
static const char driver_folders[] = "/lib64 /usr/lib64 /usr/lib /usr/lib/x86_64-linux-gnu /usr/lib/aarch64-linux-gnu "
                                     "/run/opengl-driver/lib /usr/lib/wsl/lib";

static bool links_runtime(const struct object *object)
{
    EACH (name, object->needed)
        if (starts_with(*name, "libcudart."))
            return true;
    return false;
}

/* nvcc links the runtime statically unless it is told otherwise, and the runtime opens libcuda by name. */
bool libcuda_is_opened_by(const struct process *process, const struct loaded *file)
{
    const struct object *object = &file->binary->object;
    return strings_contain(object->needed, SONAME) || starts_with(file->name, "libcudart.") ||
           (object_section(object, SECTION_FATBIN) && !links_runtime(object) && !process_find(process, SONAME));
}

static void add_folders(struct strings folders, struct strings *all)
{
    EACH (folder, folders)
        PUSH(*all, *folder);
}

/* The folders that the loader tries for a file before it turns to its cache. */
static struct strings folders_for(const struct process *process, size_t index)
{
    const struct loaded *all = process->loaded.items;
    const bool runpath = all[index].binary->object.runpath;
    struct strings folders = {0};
    for (size_t at = index; !runpath && at != NO_PARENT; at = all[at].parent)
        if (!all[at].binary->object.runpath)
            add_folders(all[at].search_path, &folders);
    add_folders(process->added, &folders);
    add_folders(process->search->library_path, &folders);
    if (runpath)
        add_folders(all[index].search_path, &folders);
    return folders;
}

static bool resolves_to(const struct process *process, size_t index, const char *real)
{
    const struct strings folders = folders_for(process, index);
    EACH (folder, folders) {
        const char *at = or_else(path_real(*folder), *folder), *path = path_join(at, SONAME);
        if (has_word(driver_folders, at) || path_within(at, PRIVATE_DIR) ||
            equal(at, path_real(process->search->image->library_dir)))
            return false;
        if (binary_at(process->binaries, path))
            return equal(own_path(path), real);
    }
    return false;
}

bool libcuda_is_certain(const struct process *process, const char *real)
{
    const struct loaded *linked = process_find(process, SONAME);
    if (process->search->unsettled || process->search->preloads.count)
        return false;
    if (linked)
        return linked->parent != NO_PARENT && resolves_to(process, linked->parent, real);
    bool any = false;
    for (size_t index = 0; index < process->loaded.count; index++) {
        const struct loaded *file = &process->loaded.items[index];
        if (!file->binary || !libcuda_is_opened_by(process, file))
            continue;
        if (!resolves_to(process, index, real))
            return false;
        any = true;
    }
    return any;
}
