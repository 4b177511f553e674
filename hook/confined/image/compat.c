#include "confined/image/compat.h"

#include <string.h>

#include "base/elf_file.h"
#include "base/elf_section.h"
#include "base/version.h"
#include "confined/image/loader.h"
#include "model/compat.h"
#include "model/cuda.h"
#include "model/driver_table.h"
#include "model/places.h"

#define LIBCUDA "libcuda.so.1"

enum {
    MOST_COMPAT_FILES = 64,
    MOST_CUDA_HOMES = 16
};

/* A compat package, with the inode of its libcuda. The inode shows when two paths, such as /usr/local/cuda and
 * /usr/local/cuda-12, lead to the same package. */
struct found {
    struct stat libcuda;
    struct compat compat;
};

struct search {
    LIST(struct found) found;
};

static bool is_same_file(const struct stat *one, const struct stat *other)
{
    return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

/* The hook may run twice. The second run finds the host's libcuda mounted over a copy that the first one replaced. */
static bool is_replaced(const struct stat *libcuda)
{
    const char *ours = PRIVATE_DIR "/lib/" LIBCUDA;
    struct stat status;
    return file_status(ours, &status) && is_same_file(&status, libcuda) && !own_path(ours);
}

static void list_libraries(struct compat *compat)
{
    const struct strings names = directory_names(compat->folder);
    for (size_t i = 0; i < names.count && i < MOST_COMPAT_FILES; i++) {
        const char *name = names.items[i], *path = path_join(compat->folder, name);
        struct elf_file elf;
        /* libcuda.so.575.57.08 is no SONAME when libcuda.so.1 lies beside it, and need not be opened. */
        const bool has_link =
            library_driver_version(name) && values_after(names, format("%s.so.", library_stem(name))).count > 1;
        if (library_rule(name) && !has_link && elf_file_read(path, &elf) && elf.native && equal(elf.soname, name))
            PUSH(compat->files, {.name = name, .path = path, .soname = name});
    }
}

/* The driver version comes from libcuda's file name. A package that was copied without its links has no version there,
 * so the version is then derived from libcuda's ELF note. */
static struct compat read_package(const char *folder, const struct stat *status)
{
    struct compat compat = {.folder = folder};
    const char *libcuda = own_path(path_join(folder, LIBCUDA));
    if (!libcuda)
        return compat;
    compat.driver_version = version_at(after(path_name(libcuda), "libcuda.so."));
    if (is_replaced(status))
        return compat;
    compat_parse_note(elf_section(libcuda, COMPAT_NOTE, MOST_COMPAT_NOTE_BYTES), &compat);
    const struct cuda_release *release = compat.cuda_version ? cuda_release_named(compat.cuda_version) : NULL;
    if (release && (!compat.driver_version || equal(compat.driver_version, "1")))
        compat.driver_version = release->driver;
    if (compat.driver_version)
        list_libraries(&compat);
    return compat;
}

static bool has_libcuda(const char *folder, struct stat *status)
{
    return file_status(path_join(folder, LIBCUDA), status) && S_ISREG(status->st_mode);
}

static bool consider(struct search *search, const char *folder)
{
    struct stat status;
    if (!has_libcuda(folder, &status))
        return false;
    EACH (found, search->found)
        if (is_same_file(&found->libcuda, &status))
            return true;
    PUSH(search->found, {.libcuda = status, .compat = read_package(folder, &status)});
    return true;
}

/* NGC's images keep their compat package in lib.real. Their entry script tests the package, and then links it as
 * lib. */
static void consider_home(struct search *search, const char *home)
{
    const char *folder = path_join(home, "compat");
    if (is_directory(folder) && !consider(search, folder))
        consider(search, path_join(folder, "lib.real"));
}

/* The first folder on LD_LIBRARY_PATH that has a libcuda.so.1, or NULL. The search ends at the default folder, because
 * the host's libcuda is about to be linked there. */
static const char *forced_folder(const char *library_path, const char *default_dir)
{
    const struct strings directories = split(library_path, ":;");
    EACH (directory, directories) {
        if (!is_directory(*directory))
            continue;
        if (equal(path_real(*directory), path_real(default_dir)))
            return NULL;
        struct elf_file elf;
        if (elf_file_read(path_join(*directory, LIBCUDA), &elf) && elf.native)
            return *directory;
    }
    return NULL;
}

const char *compat_forced_libcuda(const char *library_path, const char *default_dir)
{
    const char *folder = forced_folder(library_path, default_dir);
    return folder ? own_path(path_join(folder, LIBCUDA)) : NULL;
}

/* Builds copy the toolkit's stub to all sorts of places. It has CUDA's functions and needs no library, not even the C
 * library, so it can reach no driver. */
static bool is_stub(const char *path)
{
    static const char function[] = "\0cuInit";
    struct elf_file elf;
    if (equal(path_name(path_parent(path)), "stubs"))
        return true;
    if (!elf_file_read(path, &elf) || elf.needed.count)
        return false;
    const struct bytes names = elf_section(path, ".dynstr", MIB);
    return names.size && memmem(names.data, names.size, function, sizeof function);
}

static struct forced_libcuda read_forced(const char *folder)
{
    struct forced_libcuda forced = {.path = folder ? own_path(path_join(folder, LIBCUDA)) : NULL};
    struct stat status;
    if (!forced.path || !has_libcuda(folder, &status))
        return (struct forced_libcuda){0};
    forced.package = read_package(*folder == '/' ? folder : path_join("/", folder), &status);
    forced.replaced = is_replaced(&status);
    forced.stub =
        !forced.package.cuda_version && !library_driver_version(path_name(forced.path)) && is_stub(forced.path);
    PUSH(forced.libraries, {.path = forced.path, .soname = LIBCUDA});
    EACH (file, forced.package.files) {
        const char *real = equal(file->soname, LIBCUDA) ? NULL : own_path(file->path);
        if (real)
            PUSH(forced.libraries, {.path = real, .soname = file->soname});
    }
    return forced;
}

/* The last result is cached, because every component of a process asks about the same folder. */
const struct forced_libcuda *compat_libcuda_in(const char *folder)
{
    static const char *last_folder;
    static struct forced_libcuda *last;
    if (!equal(folder, last_folder)) {
        last_folder = folder;
        last = allocate(1, sizeof *last);
        *last = read_forced(folder);
    }
    return last;
}

void compat_read(struct strings env, struct image *image)
{
    struct search search = {0};
    struct stat status;
    const struct strings homes = paths_matching(CUDA_HOME_DIR "*");
    for (size_t i = 0; i < homes.count && i < MOST_CUDA_HOMES; i++)
        consider_home(&search, homes.items[i]);
    const char *conda = env_value(env, "CONDA_PREFIX");
    if (path_is_plain(conda))
        consider(&search, path_join(conda, "cuda-compat"));
    EACH (found, search.found)
        if (compat_library(&found->compat, LIBCUDA))
            PUSH(image->compats, found->compat);
    if (homes.count && has_libcuda(COMPAT_DIR "_orin", &status))
        image->orin_compat = read_package(COMPAT_DIR "_orin", &status);
    image->forced = read_forced(forced_folder(env_value(env, "LD_LIBRARY_PATH"), image->library_dir));
}
