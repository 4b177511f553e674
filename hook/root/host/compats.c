#include "root/host/compats.h"

#include <string.h>
#include <unistd.h>

#include "base/elf_file.h"
#include "base/elf_section.h"
#include "base/file.h"
#include "model/capability.h"
#include "model/compat.h"
#include "model/driver_table.h"

/* Expands the pattern part by part, so as to watch the folders whose listings decide what it matches. */
static struct strings watch_matches(const char *pattern, struct watch *watch)
{
    struct strings paths = split("/", " ");
    const struct strings parts = split(pattern, "/");
    EACH (part, parts) {
        struct strings deeper = {0};
        EACH (path, paths) {
            if (!strpbrk(*part, "*?[")) {
                PUSH(deeper, path_join(*path, *part));
                continue;
            }
            const struct strings matches = paths_matching(path_join(watch_path(watch, *path), *part));
            EACH (match, matches)
                PUSH(deeper, *match);
        }
        paths = deeper;
    }
    EACH (path, paths)
        watch_path(watch, *path);
    return paths;
}

/* Whoever can replace a library can have any code run in other users' containers, and as root in `doctor`. In a
 * rootless engine's user namespace root has another uid, so root is recognised as the owner of "/". A sticky folder
 * lets nobody replace another's entry, but a package's own folder must not take new ones either. */
static const char *writable_by_others(const char *file, const char *folder)
{
    struct stat top, status;
    if (!file_status("/", &top))
        return "/";
    for (const char *path = file; !equal(path, "/"); path = path_parent(path)) {
        if (!file_status(path, &status) || (status.st_uid != top.st_uid && status.st_uid != geteuid()))
            return path;
        const bool shared = (status.st_mode & S_IWOTH) || ((status.st_mode & S_IWGRP) && status.st_gid != top.st_gid);
        const bool sticky = (status.st_mode & S_ISVTX) && !path_within(path, folder);
        if (shared && !sticky)
            return path;
    }
    return NULL;
}

/* A package can become faulty, or be mended, with no change to its folder. So its files are watched too. */
static void add_library(struct compat *compat, const char *name, struct watch *watch)
{
    const char *path = path_real(watch_path(watch, path_join(compat->folder, name)));
    struct elf_file elf;
    struct stat status;
    if (!path || !file_status(path, &status) || !elf_file_read(path, &elf) || !elf.whole) {
        compat->fault = format("has a damaged %s", name);
        return;
    }
    const char *open =
        or_else(writable_by_others(path, path_parent(path)), writable_by_others(compat->folder, compat->folder));
    /* In a container that is not run as root, it would take the driver's place and then not load. */
    if (!(status.st_mode & S_IROTH))
        compat->fault = format("has a %s that not every user can read", name);
    if (open)
        compat->fault = format("is not trusted, since users other than root can write %s", watch_path(watch, open));
    if (!elf.native || !elf.soname || strchr(elf.soname, '/') || !library_rule(elf.soname) ||
        compat_library(compat, elf.soname))
        return;
    PUSH(compat->files, {.kind = FILE_LIBRARY,
                         .capabilities = CAN_COMPUTE,
                         .name = path_name(path),
                         .path = path,
                         .soname = elf.soname});
}

static const char *missing_part(const struct compat *compat)
{
    if (!compat_library(compat, "libcuda.so.1") || !compat->driver_version)
        return "has no libcuda.so.VERSION for this processor";
    if (!compat->cuda_version || !compat->branches.count)
        return "does not list the drivers that it supports";
    if (!compat_library(compat, "libnvidia-ptxjitcompiler.so.1"))
        return "lacks libnvidia-ptxjitcompiler";
    return NULL;
}

static void add_package(const char *folder, struct compats *compats, struct watch *watch)
{
    struct compat compat = {.folder = folder};
    const struct strings names = directory_names(folder);
    if (!values_after(names, "libcuda.so").count)
        return;
    watch_path(watch, path_parent(folder));
    /* Only names that end in the driver's version are taken, since the other names are links to the same files. The
     * exception is a library that is versioned apart from the driver, such as libnvidia-nvvm70. */
    EACH (name, names)
        if (library_rule(*name) && (library_driver_version(*name) || library_rule(*name)->own_version))
            add_library(&compat, *name, watch);
    const struct driver_file *libcuda = compat_library(&compat, "libcuda.so.1");
    if (libcuda) {
        compat.driver_version = library_driver_version(libcuda->name);
        compat_parse_note(elf_section(libcuda->path, COMPAT_NOTE, MOST_COMPAT_NOTE_BYTES), &compat);
    }
    EACH (file, compat.files)
        if (library_driver_version(file->name) && !equal(library_driver_version(file->name), compat.driver_version))
            compat.fault = or_else(compat.fault, "mixes libraries of different versions");
    compat.fault = or_else(compat.fault, missing_part(&compat));
    compats_add(compats, compat);
}

struct compats compats_find(struct strings patterns, struct watch *watch)
{
    struct strings folders = {0};
    EACH (pattern, patterns) {
        const struct strings matches = watch_matches(*pattern, watch);
        EACH (match, matches)
            if (is_directory(*match))
                strings_add_once(&folders, or_else(path_real(*match), *match));
    }
    struct compats compats = {0};
    EACH (folder, folders)
        add_package(*folder, &compats, watch);
    return compats;
}
