#include "root/host/driver_files.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

#include "base/elf_file.h"
#include "base/ldcache.h"
#include "base/version.h"
#include "model/capability.h"
#include "model/driver_table.h"
#include "model/feature.h"
#include "model/places.h"

/* Where drivers put their libraries. Debian splits a driver between the first folder and a subfolder of nvidia/ in it.
 * Any other place is found through the loader cache. */
static const char *const library_dirs[] = {
    ("/usr/lib/" PLATFORM_TRIPLET),
    "/usr/lib64",
    "/usr/lib",
    "/lib64",
    "/usr/local/nvidia/lib64",
    "/var/lib/nvidia/lib64",
    "/home/kubernetes/bin/nvidia/lib64",
    "/run/opengl-driver/lib",
    "/usr/lib/i386-linux-gnu",
    "/usr/lib32",
    (PRIVATE_DIR "/lib"),
};

/* Beneath a library folder. */
static const char *const xorg_dirs[] = {"nvidia/xorg", "xorg/modules/updates/drivers",
                                        "xorg/modules/updates/extensions", "xorg/modules/drivers",
                                        "xorg/modules/extensions"};

struct search {
    const char *root;
    struct driver *driver;
    struct watch *watch;
    struct strings ignored;    /* real paths that count as absent */
    struct strings dirs;       /* inside the root */
    const char *other_version; /* the highest of any libcuda or NVML that does not suit the module */
};

/* Watches the name as well as what it leads to: either may change. */
static const char *resolve(struct search *search, const char *path)
{
    const char *named = watch_path(search->watch, path_join(search->root, path));
    const char *real = path_real_in(search->root, path);
    if (!real || strings_contain(search->ignored, real))
        return NULL;
    if (!equal(real, named) && !equal(search->root, "/"))
        watch_path(search->watch, real);
    return real;
}

static const char *inside_root(const struct search *search, const char *real)
{
    return path_join("/", real + strlen(search->root));
}

static void add_dirs_from_loader_cache(struct search *search)
{
    const char *path = resolve(search, LDCACHE_PATH);
    struct bytes file;
    struct ldcache cache;
    if (!path || !file_read(path, LDCACHE_MOST_BYTES, &file, &(struct error){0}) || !ldcache_parse(file, &cache))
        return;
    EACH (entry, cache.entries) {
        const char *real = library_rule(entry->name) ? path_real_in(search->root, entry->path) : NULL;
        if (real)
            strings_add_once(&search->dirs, inside_root(search, path_parent(real)));
    }
}

static void add_debian_dirs(struct search *search)
{
    static const char *const parents[] = {"/usr/lib/" PLATFORM_TRIPLET "/nvidia", "/usr/lib/i386-linux-gnu/nvidia"};
    EACH_IN_ARRAY (parent, parents) {
        const char *real = resolve(search, *parent);
        const struct strings names = real ? directory_names(real) : (struct strings){0};
        EACH (name, names)
            if (!strstr(*name, ".so"))
                PUSH(search->dirs, path_join(*parent, *name));
    }
}

static bool has_library(const struct driver *driver, enum file_kind kind, const char *soname)
{
    EACH (file, driver->files)
        if (file->kind == kind && equal(file->soname, soname))
            return true;
    return false;
}

static void consider_library(struct search *search, const char *directory, const char *name)
{
    const struct library_rule *rule = strstr(name, ".so.") ? library_rule(name) : NULL;
    if (!rule)
        return;
    const char *version = library_driver_version(name);
    const bool suits = rule->own_version || equal(version, search->driver->version);
    const bool tells_version = version && (starts_with(name, "libcuda.so") || starts_with(name, "libnvidia-ml.so"));
    if (!suits && !tells_version)
        return;
    const char *path = resolve(search, path_join(directory, name));
    struct elf_file elf;
    if (!path || !elf_file_read(path, &elf) || !(elf.native || elf.compat32) || !elf.whole)
        return;
    const enum file_kind kind = elf.native ? FILE_LIBRARY : FILE_LIBRARY32;
    const char *soname = elf.soname && *elf.soname && !strchr(elf.soname, '/') ? elf.soname : name;
    if (!suits && version_compare(version, or_else(search->other_version, "0")) > 0)
        search->other_version = version;
    else if (suits && !has_library(search->driver, kind, soname))
        PUSH(search->driver->files,
             {.kind = kind, .capabilities = rule->capabilities, .name = name, .path = path, .soname = soname});
}

static void find_libraries(struct search *search)
{
    struct strings scanned = {0};
    EACH (directory, search->dirs) {
        const char *const places[] = {*directory, path_join(*directory, "vdpau")};
        EACH_IN_ARRAY (place, places) {
            /* A vdpau folder that appears later changes its parent, which is watched. */
            const bool absent = place != places && !path_real_in(search->root, *place);
            const char *real = absent ? NULL : resolve(search, *place);
            if (!real || strings_contain(scanned, real))
                break;
            PUSH(scanned, real);
            const struct strings names = directory_names(real);
            EACH (name, names)
                consider_library(search, *place, *name);
        }
    }
}

static void note_missing_dependencies(struct driver *driver)
{
    EACH (file, driver->files) {
        struct elf_file elf;
        elf_file_read(file->path, &elf);
        EACH (needed, elf.needed)
            if (ends_with(*needed, driver->version) && !driver_library(driver, *needed))
                file->lacks = *needed;
    }
}

static struct strings prefixes_of_libraries(const struct search *search)
{
    struct strings prefixes = {0};
    EACH (file, search->driver->files)
        strings_add_once(&prefixes, path_parent(inside_root(search, path_parent(file->path))));
    return prefixes;
}

static struct strings with_prefixes(const char *fixed, struct strings prefixes, const char *suffix)
{
    struct strings dirs = split(fixed, " ");
    EACH (prefix, prefixes)
        strings_add_once(&dirs, path_join(*prefix, suffix));
    return dirs;
}

/* A script with a program's name only wraps a program elsewhere on the host, so an ELF file in a later folder is
 * preferred. */
static void find_first(struct search *search, struct strings dirs, struct driver_file file)
{
    EACH (directory, dirs) {
        const char *path = path_join(*directory, file.name);
        if (!is_regular_file(path_real_in(search->root, path)))
            continue;
        const char *real = resolve(search, path);
        const bool wrapper = file.kind == FILE_PROGRAM && real && !elf_file_read(real, &(struct elf_file){0});
        if (!wrapper) {
            file.path = real;
            break;
        }
        if (!file.path)
            file.path = real;
    }
    if (file.path)
        PUSH(search->driver->files, file);
}

static struct strings existing(struct search *search, struct strings dirs)
{
    struct strings found = {0};
    EACH (directory, dirs)
        if (resolve(search, *directory))
            PUSH(found, *directory);
    return found;
}

static void find_firmware(struct search *search, struct strings prefixes)
{
    const struct strings dirs = with_prefixes("/lib/firmware/updates /lib/firmware", prefixes, "firmware");
    EACH (directory, dirs) {
        const char *real = resolve(search, format("%s/nvidia/%s", *directory, search->driver->version));
        const struct strings names = real ? directory_names(real) : (struct strings){0};
        EACH (name, names) {
            const char *path = path_real_in(search->root, path_join(inside_root(search, real), *name));
            if (fnmatch("gsp*.bin*", *name, 0) == 0 && is_regular_file(path) && !strings_contain(search->ignored, path))
                PUSH(search->driver->files,
                     {.kind = FILE_FIRMWARE, .capabilities = CAN_DRIVER, .name = *name, .path = path});
        }
        if (names.count)
            return;
    }
}

static void find_companions(struct search *search, struct strings prefixes)
{
    /* Debian can hold several drivers, each with nvidia-smi and X.Org's modules in a folder named like its libraries'.
     */
    const struct driver_file *nvml = driver_library(search->driver, "libnvidia-ml.so.1");
    const char *own = nvml ? inside_root(search, path_parent(nvml->path)) : "/usr/lib/current";
    const char *usual = format("/usr/lib/nvidia/%s " PRIVATE_DIR
                               "/bin /usr/bin /usr/sbin /usr/local/bin /bin /opt/bin /run/current-system/sw/bin",
                               path_name(own));
    const struct strings bin = existing(search, with_prefixes(usual, prefixes, "bin"));
    for (const struct program_rule *program = driver_programs; program->name; program++)
        find_first(
            search, bin,
            (struct driver_file){.kind = FILE_PROGRAM, .capabilities = program->capabilities, .name = program->name});

    usual = format("/usr/share/nvidia %s /usr/lib/nvidia/%s " PRIVATE_DIR "/share", own, path_name(own));
    EACH_IN_ARRAY (folder, xorg_dirs)
        usual = format("%s %s/%s /usr/lib64/%s /usr/lib/%s", usual, own, *folder, *folder, *folder);
    struct strings data = existing(search, with_prefixes(usual, prefixes, "share/nvidia"));
    EACH (directory, search->dirs)
        PUSH(data, *directory);
    for (const struct program_rule *rule = driver_data; rule->name; rule++)
        find_first(search, data,
                   (struct driver_file){.kind = FILE_DATA,
                                        .capabilities = rule->capabilities,
                                        .name = format(rule->name, search->driver->version)});
    find_firmware(search, prefixes);
}

struct strings driver_files_find(const char *root, struct driver *driver, struct watch *watch)
{
    return driver_files_find_except(root, (struct strings){0}, driver, watch);
}

struct strings driver_files_find_except(const char *root, struct strings ignored, struct driver *driver,
                                        struct watch *watch)
{
    struct search search = {.root = or_else(path_real(watch_path(watch, root)), root),
                            .driver = driver,
                            .watch = watch,
                            .ignored = ignored};
    EACH_IN_ARRAY (directory, library_dirs)
        PUSH(search.dirs, *directory);
    add_debian_dirs(&search);
    add_dirs_from_loader_cache(&search);
    find_libraries(&search);
    note_missing_dependencies(driver);
    const struct strings prefixes = prefixes_of_libraries(&search);
    find_companions(&search, prefixes);

    const bool has_nvml = driver_library(driver, "libnvidia-ml.so.1");
    if (search.other_version && (!has_nvml || !driver_library(driver, "libcuda.so.1"))) {
        driver->state = DRIVER_MISMATCH;
        driver->detail = search.other_version;
    } else if (!has_nvml) {
        driver->state = DRIVER_NO_LIBRARIES;
        driver->detail = format("%s%s", join(search.dirs, ", "), equal(root, "/") ? "" : format(" under %s", root));
    }
    return prefixes;
}

/* Someone other than root can write the last folder of each of these paths, and so can swap the entry for a link at any
 * moment. Only that folder is resolved here, never the entry: libgraft then opens it without following a link. */
static const char *entry_of_type(const char *path, mode_t type, struct stat *status)
{
    if (lstat(path, status) < 0 || (status->st_mode & S_IFMT) != type)
        return NULL;
    const char *folder = path_real(path_parent(path));
    return folder ? path_join(folder, path_name(path)) : NULL;
}

void driver_sockets_find(const char *root, struct driver *driver)
{
    static const char *const daemons[] = {"nvidia-persistenced", "nvidia-fabricmanager"};
    struct stat status;
    EACH_IN_ARRAY (daemon, daemons) {
        const char *path = entry_of_type(format("%s/run/%s/socket", root, *daemon), S_IFSOCK, &status);
        if (path)
            PUSH(driver->files, {.kind = FILE_SOCKET, .capabilities = CAN_UTILITY, .name = *daemon, .path = path});
    }
    /* Anyone can create this name. In a sticky /tmp, only a folder that root owns cannot be swapped after this
     * check. */
    const char *pipes = entry_of_type(MPS_FOLDER, S_IFDIR, &status);
    if (pipes)
        driver->mps_owner = status.st_uid;
    if (pipes && status.st_uid == 0)
        PUSH(driver->files,
             {.kind = FILE_PIPES, .capabilities = CAN_COMPUTE, .name = MPS_FOLDER, .path = pipes, .folder = true});
}
