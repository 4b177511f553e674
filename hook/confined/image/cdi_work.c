/* The hooks and their options are those of cmd/nvidia-cdi-hook in NVIDIA's container toolkit 1.20. */
#include "confined/image/cdi_work.h"

#include <stdlib.h>
#include <string.h>

#include "base/elf_file.h"
#include "base/file.h"
#include "model/cdi_hooks.h"
#include "model/places.h"

enum {
    MOST_LIBRARIES = 2048
};

/* The first word that is neither the program, "hook" nor one of the program's own switches. */
static const char *hook_name(struct strings args)
{
    for (size_t i = 1; i < args.count; i++)
        if (*args.items[i] != '-' && !equal(args.items[i], "hook"))
            return args.items[i];
    return "a hook with no name";
}

/* Each value of an option, which may be spelt with one dash or two, and with "=" or a word of its own. */
static struct strings values_of(struct strings args, const char *name)
{
    struct strings values = {0};
    for (size_t i = 1; i < args.count; i++) {
        const char *rest = after(or_else(after(args.items[i], "--"), after(args.items[i], "-")), name);
        if (equal(rest, "") && i + 1 < args.count)
            PUSH(values, args.items[++i]);
        else if (after(rest, "="))
            PUSH(values, rest + 1);
    }
    return values;
}

/* Where a path lies once the links in its folder are followed. NULL when they loop. */
static const char *place_of(const char *path)
{
    const char *folder = path_reached(path_parent(path_join("/", path)));
    return folder ? path_join(folder, path_name(path)) : NULL;
}

static struct strings mount_places(const struct container *container)
{
    const json_t *mounts = json_at(container->config, "mounts");
    struct strings places = {0};
    for (size_t i = 0; i < json_array_size(mounts); i++) {
        const char *destination = or_else(json_string_at(json_array_get(mounts, i), "destination"), "/proc");
        const char *place = path_is_kernels(destination) ? NULL : place_of(destination);
        if (place)
            PUSH(places, place);
    }
    return places;
}

static bool has_link(const struct cdi_work *work, const char *path)
{
    EACH (link, work->links)
        if (equal(link->path, path))
            return true;
    return false;
}

static void read_links(struct strings args, struct cdi_work *work)
{
    const struct strings values = values_of(args, "link");
    EACH (value, values) {
        const char *separator = strstr(*value, "::");
        const char *path = separator && separator != *value ? place_of(separator + 2) : NULL;
        if (!path_is_plain(path) || (path_is_kernels(path) && !equal(path_parent(path), "/dev/dri/by-path")))
            strings_add_once(&work->undone, format("create-symlinks --link %s", *value));
        else if (!has_link(work, path))
            PUSH(work->links, {copy_part(*value, (size_t)(separator - *value)), path});
    }
}

static void add_library(const char *path, struct strings mounted, struct cdi_work *work)
{
    const char *name = path_name(path);
    struct elf_file elf;
    if (!starts_with(name, "lib") || !strstr(name, ".so") || work->libraries.count == MOST_LIBRARIES ||
        !elf_file_read(path, &elf) || !elf.shared || !(elf.native || elf.compat32))
        return;
    const char *soname = elf.soname && !strchr(elf.soname, '/') ? elf.soname : name;
    const char *link = path_join(path_parent(path), soname);
    PUSH(work->libraries, {path, soname, !elf.native});
    if (strings_contain(mounted, path) && !strings_contain(mounted, link) && !has_link(work, link))
        PUSH(work->links, {name, link});
}

/* Adds the libraries that the engine mounted in the folder or, if it mounted none there, every library in the folder.
 * The image's default folder is not listed, because the image's own cache already covers it. */
static void read_folder(const char *folder, struct strings mounted, struct image *image)
{
    const char *real = path_real(folder);
    const size_t before = image->cdi.libraries.count;
    EACH (path, mounted)
        if (equal(path_parent(*path), real))
            add_library(*path, mounted, &image->cdi);
    if (!real || image->cdi.libraries.count > before || equal(real, path_real(image->library_dir)))
        return;
    const struct strings names = directory_names(real);
    EACH (name, names)
        add_library(path_join(real, *name), mounted, &image->cdi);
}

/* NVIDIA's specs open /dev/dri and its like to every user, as runtimes now do themselves. */
static void read_modes(struct strings args, struct cdi_work *work)
{
    const char *mode = or_else(last_of(values_of(args, "mode")), "");
    const struct strings paths = values_of(args, "path");
    struct stat status;
    EACH (path, paths)
        if (file_status(*path, &status) && (status.st_mode & ALLPERMS) != strtoul(mode, NULL, 8))
            strings_add_once(&work->undone, format("chmod --mode %s --path %s", mode, *path));
}

/* `folder` is the one that enable-cuda-compat names, or NULL without that hook. */
static void keep_compat(const char *folder, struct image *image)
{
    struct compats named = {0};
    EACH (compat, image->compats)
        if (equal(path_real(folder), path_real(compat->folder)))
            PUSH(named, *compat);
    image->compats = named;
    if (!equal(path_real(folder), path_real(image->orin_compat.folder)))
        image->orin_compat = (struct compat){0};
    if (!named.count && is_directory(folder) && !equal(folder, COMPAT_DIR) && !equal(folder, COMPAT_DIR "_orin"))
        strings_add_once(&image->cdi.undone, format("enable-cuda-compat --cuda-compat-container-root %s", folder));
}

void cdi_work_read(const struct container *container, struct image *image)
{
    const struct cdi_hooks hooks = cdi_hooks(container);
    struct cdi_work *work = &image->cdi;
    struct strings folders = {0};
    const char *compat = NULL;
    EACH (hook, hooks) {
        const char *name = hook_name(hook->args);
        const struct strings named = values_of(hook->args, "folder");
        if (equal(name, "create-symlinks"))
            read_links(hook->args, work);
        else if (equal(name, "update-ldcache"))
            EACH (folder, named)
                strings_add_once(&folders, *folder);
        else if (equal(name, "enable-cuda-compat"))
            compat = or_else(last_of(values_of(hook->args, "cuda-compat-container-root")), COMPAT_DIR);
        else if (equal(name, "disable-device-node-modification"))
            work->freezes_params = true;
        else if (equal(name, "update-application-profile"))
            work->hides_gpus = true;
        else if (equal(name, "chmod"))
            read_modes(hook->args, work);
        else if (!equal(name, "noop"))
            strings_add_once(&work->undone, name);
    }
    const struct strings mounted = mount_places(container);
    EACH (folder, folders)
        read_folder(*folder, mounted, image);
    keep_compat(compat, image);
}
