#include "host/driver_files.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

#include "base/capability.h"
#include "base/elf_file.h"
#include "base/ldcache.h"
#include "base/platform.h"
#include "base/version.h"

struct file_rule {
    const char *pattern;
    unsigned capabilities;
    bool own_version; /* numbered apart from the driver */
};

/* By the name before ".so"; the first match decides. The last row lets a new driver's libraries in unlisted. */
static const struct file_rule libraries[] = {
    {"libnvidia-ml", CAN_UTILITY, false},
    {"libnvidia-cfg", CAN_UTILITY, false},
    {"libnvidia-nscq", CAN_UTILITY, false},
    {"libcuda", CAN_COMPUTE, false},
    {"libcudadebugger", CAN_COMPUTE, false},
    {"libnvidia-opencl", CAN_COMPUTE, false},
    {"libnvidia-ptxjitcompiler", CAN_COMPUTE, false},
    {"libnvidia-fatbinaryloader", CAN_COMPUTE, false},
    {"libnvidia-compiler", CAN_COMPUTE, false},
    {"libnvidia-pkcs11*", CAN_COMPUTE, false},
    {"libnvidia-nvvm", CAN_COMPUTE, false},
    {"libnvidia-nvvm70", CAN_COMPUTE, true},
    {"libnvidia-tileiras", CAN_COMPUTE, false},
    {"libnvidia-gpucomp", CAN_COMPUTE | CAN_GRAPHICS, false},
    {"libnvidia-allocator", CAN_COMPUTE | CAN_GRAPHICS, false},
    {"libvdpau_nvidia", CAN_VIDEO, false},
    {"libnvcuvid", CAN_VIDEO, false},
    {"libnvidia-encode", CAN_VIDEO, false},
    {"libnvidia-opticalflow", CAN_VIDEO, false},
    {"libnvidia-ngx", CAN_NGX, false},
    {"libnvidia-egl-*", CAN_GRAPHICS, true},
    {"libnvidia-eglcore", CAN_GRAPHICS, false},
    {"libnvidia-gl*", CAN_GRAPHICS, false},
    {"libnvidia-tls", CAN_GRAPHICS, false},
    {"libnvidia-fbc", CAN_GRAPHICS, false},
    {"libnvidia-ifr", CAN_GRAPHICS, false},
    {"libnvidia-rtcore", CAN_GRAPHICS, false},
    {"libnvidia-cbl", CAN_GRAPHICS, false},
    {"libnvidia-present", CAN_GRAPHICS, false},
    {"libnvidia-vulkan-producer", CAN_GRAPHICS, false},
    {"libnvidia-vksc-core", CAN_GRAPHICS, false},
    {"libnvoptix", CAN_GRAPHICS, false},
    {"lib*GL*_nvidia", CAN_GRAPHICS, false},
    {"libnvidia-gtk*", 0, false},
    {"libnvidia-wayland-client", 0, false},
    {"libnvidia-container*", 0, false},
    {"libnvidia-*", CAN_COMPUTE | CAN_GRAPHICS, false},
};

static const struct {
    const char *name;
    unsigned capabilities;
} programs[] = {
    {"nvidia-smi", CAN_UTILITY},
    {"nvidia-debugdump", CAN_UTILITY},
    {"nvidia-persistenced", CAN_UTILITY},
    {"nv-fabricmanager", CAN_UTILITY},
    {"nvidia-cuda-mps-control", CAN_COMPUTE},
    {"nvidia-cuda-mps-server", CAN_COMPUTE},
    {"nvidia-imex", CAN_COMPUTE},
    {"nvidia-imex-ctl", CAN_COMPUTE},
};

/* Debian splits the driver between the second and the first. Others are found through the host's loader cache. */
static const char *const library_dirs[] = {
    "/usr/lib/" PLATFORM_TRIPLET,
    "/usr/lib/" PLATFORM_TRIPLET "/nvidia/current",
    "/usr/lib64",
    "/usr/lib",
    "/lib64",
    "/usr/local/nvidia/lib64",
    "/run/opengl-driver/lib",
    PRIVATE_DIR "/lib",
};

struct search {
    const char *root;
    struct host *host;
    struct watch *watch;
    struct strings dirs;       /* inside the root */
    const char *other_version; /* of a libcuda or NVML that does not suit the module */
};

const char *library_stem(const char *name)
{
    const char *suffix = strstr(name, ".so");
    return suffix ? copy_part(name, (size_t)(suffix - name)) : name;
}

static const struct file_rule *library_rule(const char *name)
{
    /* Runs on every name in a loader cache, so most are turned away before any pattern is tried. */
    if (!strstr(name, "nv") && !starts_with(name, "libcuda"))
        return NULL;
    const char *stem = library_stem(name);
    EACH_IN_ARRAY (rule, libraries)
        if (fnmatch(rule->pattern, stem, 0) == 0)
            return rule->capabilities ? rule : NULL;
    return NULL;
}

bool is_driver_library(const char *name)
{
    return library_rule(name) != NULL;
}

/* Watches the name as well as what it leads to: either may change. */
static const char *resolve(struct search *search, const char *path)
{
    const char *named = watch_path(search->watch, path_join(search->root, path));
    const char *real = path_real_in(search->root, path);
    return real && !equal(real, named) && !equal(search->root, "/") ? watch_path(search->watch, real) : real;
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
        const char *real = is_driver_library(entry->name) ? path_real_in(search->root, entry->path) : NULL;
        if (real && entry->flags == PLATFORM_LDCACHE_FLAGS)
            strings_add_once(&search->dirs, inside_root(search, path_parent(real)));
    }
}

static void consider_library(struct search *search, const char *directory, const char *name)
{
    const struct file_rule *rule = library_rule(name);
    const char *version = rule ? after(strstr(name, ".so"), ".so.") : NULL;
    if (!version || host_library(search->host, name))
        return;
    const bool suits = rule->own_version || equal(version, search->host->driver_version);
    const bool tells_version = version_field(version, 0) >= 100 && version_valid(version) &&
                               (starts_with(name, "libcuda.so") || starts_with(name, "libnvidia-ml.so"));
    const char *path = suits || tells_version ? resolve(search, path_join(directory, name)) : NULL;
    struct elf_file elf;
    if (!path || !elf_file_read(path, &elf) || !elf.native)
        return;
    const char *soname = elf.soname && *elf.soname && !strchr(elf.soname, '/') ? elf.soname : name;
    if (!suits)
        search->other_version = version;
    else if (!host_library(search->host, soname))
        PUSH(search->host->files, {FILE_LIBRARY, rule->capabilities, name, path, soname, NULL});
}

static void find_libraries(struct search *search)
{
    struct strings scanned = {0};
    EACH (directory, search->dirs) {
        const char *const places[] = {*directory, path_join(*directory, "vdpau")};
        EACH_IN_ARRAY (place, places) {
            const char *real = resolve(search, *place);
            if (!real || strings_contain(scanned, real))
                break;
            PUSH(scanned, real);
            const struct strings names = directory_names(real);
            EACH (name, names)
                consider_library(search, *place, *name);
        }
    }
}

static void find_gaps(struct host *host)
{
    EACH (file, host->files) {
        struct elf_file elf;
        elf_file_read(file->path, &elf);
        EACH (needed, elf.needed)
            if (ends_with(*needed, host->driver_version) && !host_library(host, *needed))
                file->lacks = *needed;
    }
}

static struct strings prefixes_of_libraries(const struct search *search)
{
    struct strings prefixes = {0};
    EACH (file, search->host->files)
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

static void find_first(struct search *search, struct strings dirs, struct driver_file file)
{
    EACH (directory, dirs) {
        file.path = path_real_in(search->root, path_join(*directory, file.name));
        if (is_regular_file(file.path)) {
            resolve(search, path_join(*directory, file.name));
            PUSH(search->host->files, file);
            return;
        }
    }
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
        const char *real = resolve(search, format("%s/nvidia/%s", *directory, search->host->driver_version));
        const struct strings names = real ? directory_names(real) : (struct strings){0};
        EACH (name, names)
            if (fnmatch("gsp*.bin*", *name, 0) == 0 && is_regular_file(path_join(real, *name)))
                PUSH(search->host->files, {FILE_FIRMWARE, CAN_DRIVER, *name, path_join(real, *name), NULL, NULL});
        if (names.count)
            return;
    }
}

static void find_companions(struct search *search, struct strings prefixes)
{
    const struct strings bin =
        existing(search, with_prefixes("/usr/bin /usr/sbin /usr/local/bin /bin /usr/lib/nvidia/current /opt/bin "
                                       "/run/current-system/sw/bin",
                                       prefixes, "bin"));
    EACH_IN_ARRAY (program, programs)
        find_first(search, bin, (struct driver_file){FILE_PROGRAM, program->capabilities, .name = program->name});

    struct strings data = existing(search, with_prefixes("/usr/share/nvidia", prefixes, "share/nvidia"));
    EACH (directory, search->dirs)
        PUSH(data, *directory);
    find_first(search, data, (struct driver_file){FILE_DATA, CAN_GRAPHICS, .name = "nvoptix.bin"});
    find_firmware(search, prefixes);
}

struct strings driver_files_find(const char *root, struct host *host, struct watch *watch)
{
    struct search search = {.root = or_else(path_real(watch_path(watch, root)), root), .host = host, .watch = watch};
    EACH_IN_ARRAY (directory, library_dirs)
        PUSH(search.dirs, *directory);
    add_dirs_from_loader_cache(&search);
    find_libraries(&search);
    find_gaps(host);
    const struct strings prefixes = prefixes_of_libraries(&search);
    find_companions(&search, prefixes);

    const bool has_nvml = host_library(host, "libnvidia-ml.so.1");
    if (search.other_version && (!has_nvml || !host_library(host, "libcuda.so.1"))) {
        host->state = DRIVER_MISMATCH;
        host->detail = search.other_version;
    } else if (!has_nvml) {
        host->state = DRIVER_NO_LIBRARIES;
        host->detail = format("%s%s", join(search.dirs, ", "), equal(root, "/") ? "" : format(" under %s", root));
    }
    return prefixes;
}

void driver_sockets_find(const char *root, struct host *host)
{
    static const char *const daemons[] = {"nvidia-persistenced", "nvidia-fabricmanager"};
    EACH_IN_ARRAY (daemon, daemons) {
        /* The daemon's own user can write this folder, so a link in the socket's place is not followed. */
        const char *path = path_join(root, format("run/%s/socket", *daemon));
        struct stat status;
        if (lstat(path, &status) == 0 && S_ISSOCK(status.st_mode))
            PUSH(host->files, {FILE_SOCKET, CAN_UTILITY, *daemon, path, NULL, NULL});
    }
}
