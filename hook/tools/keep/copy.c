#include "tools/keep/copy.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/file.h"
#include "base/selinux.h"
#include "base/write.h"
#include "model/driver_table.h"
#include "model/places.h"
#include "root/host/kept.h"

#define MOST_RESERVE (1024 * (uint64_t)MIB)

/* The file's path within the copy: where driver_files_find looks for that kind of file. */
static const char *place_of(const struct driver *driver, const struct driver_file *file)
{
    if (file->kind == FILE_LIBRARY || file->kind == FILE_LIBRARY32)
        return path_join(file->kind == FILE_LIBRARY ? "usr/lib64" : "usr/lib32", file->name);
    if (file->kind == FILE_PROGRAM)
        return path_join("usr/bin", file->name);
    if (file->kind == FILE_FIRMWARE)
        return format(FIRMWARE_DIR "/%s/%s", driver->version, file->name);
    return path_join("usr/share/nvidia", file->name);
}

/* A hard link shares every later write, owner and SELinux label with the host's file. An installer may write the next
 * driver's nvidia-smi in place, but never a file that is named by this driver's version. */
static bool may_link(const char *place, const char *version, const struct stat *status)
{
    return strstr(place, version) && status->st_uid == geteuid() && !(status->st_mode & (S_IWGRP | S_IWOTH)) &&
           !selinux_enabled();
}

/* A copy must not be what fills the disk: it leaves a twentieth free, or 1 GiB if that is less. */
static bool has_room(int fd, off_t size)
{
    struct statvfs system;
    if (fstatvfs(fd, &system) < 0)
        return false;
    const uint64_t twentieth = (uint64_t)system.f_blocks * system.f_frsize / 20;
    errno = ENOSPC;
    return (uint64_t)system.f_bavail * system.f_frsize >=
           (uint64_t)size + (twentieth < MOST_RESERVE ? twentieth : MOST_RESERVE);
}

static bool copy_content(int from, int to, off_t size, struct copy_totals *totals)
{
    if (ioctl(to, FICLONE, from) == 0) {
        totals->cloned++;
        return true;
    }
    if (!has_room(to, size))
        return false;
    ssize_t count;
    while ((count = sendfile(to, from, NULL, 64 * MIB)) > 0)
        totals->copied_bytes += (uint64_t)count;
    totals->copied++;
    return count == 0;
}

static bool copy_file(const char *source, const char *folder, const char *place, const char *version,
                      struct copy_totals *totals, struct error *error)
{
    const char *target = path_join(folder, place);
    scoped_fd const int from = file_open_regular(source, error);
    struct stat status;
    if (from < 0 || !directory_make(path_parent(target), 0755, error))
        return false;
    if (fstat(from, &status) < 0)
        return fail_errno(error, "cannot read %s", source);
    if (may_link(place, version, &status) && link(source, target) == 0) {
        totals->linked++;
        return true;
    }
    scoped_fd const int to = open(target, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, status.st_mode & 0755);
    if (to < 0 || !copy_content(from, to, status.st_size, totals))
        return fail_errno(error, "cannot copy %s", source);
    char label[256];
    const ssize_t length = fgetxattr(from, SELINUX_ATTRIBUTE, label, sizeof label);
    if (length > 0 && selinux_enabled() && fsetxattr(to, SELINUX_ATTRIBUTE, label, (size_t)length, 0) < 0)
        return fail_errno(error, "cannot give the copy of %s its SELinux label", source);
    if (futimens(to, (const struct timespec[]){status.st_atim, status.st_mtim}) < 0 || fsync(to) < 0)
        return fail_errno(error, "cannot finish the copy of %s", source);
    return true;
}

static bool is_nvidia_manifest(const struct driver *driver, const struct manifest *manifest)
{
    return driver_library(driver, path_name(manifest->library));
}

/* The loaders read only names with these endings, and the host's may be a link to any name. */
static const char *manifest_place(const struct manifest *manifest)
{
    const char *ending = manifest->kind == MANIFEST_OPENCL ? ".icd" : ".json";
    return format("%s/%s/%s%s", strstr(manifest->path, "/etc/") ? "etc" : "usr/share",
                  manifest_directory(manifest->kind), path_name(manifest->path),
                  ends_with(manifest->path, ending) ? "" : ending);
}

bool copy_driver(const struct driver *driver, const char *folder, struct copy_totals *totals, struct error *error)
{
    EACH (file, driver->files)
        if (!copy_file(file->path, folder, place_of(driver, file), driver->version, totals, error))
            return false;
    EACH (manifest, driver->manifests)
        if (is_nvidia_manifest(driver, manifest) &&
            !copy_file(manifest->path, folder, manifest_place(manifest), driver->version, totals, error))
            return false;
    return true;
}

bool copy_dropped(const char *old_folder, const struct driver *old, const char *folder, struct error *error)
{
    struct strings places = kept_dropped(old_folder), dropped = {0};
    EACH (file, old->files)
        PUSH(places, place_of(old, file));
    EACH (place, places) {
        const char *source = path_join(old_folder, *place), *target = path_join(folder, *place);
        if (is_regular_file(target) || !is_regular_file(source))
            continue;
        if (!directory_make(path_parent(target), 0755, error))
            return false;
        if (link(source, target) < 0)
            return fail_errno(error, "cannot link %s", target);
        PUSH(dropped, *place);
    }
    const char *list = join(dropped, "\n");
    return !dropped.count || file_replace(path_join(folder, KEPT_DROPPED_FILE), list, strlen(list), 0644, error);
}

/* Whether other users, and so rootless containers, cannot read a file of the copy although they can read the host's. */
static bool is_closed(const char *path, const struct stat *copy, const struct stat *original)
{
    const char *store = path_real(KEPT_DIR);
    struct stat folder;
    if (!(original->st_mode & S_IROTH))
        return false;
    for (path = path_parent(path); store && path_within(path, store) && !equal(path, store); path = path_parent(path))
        if (file_status(path, &folder) && !(folder.st_mode & S_IXOTH))
            return true;
    return !(copy->st_mode & S_IROTH);
}

bool replace_damaged(const struct driver *host, struct driver *driver)
{
    bool any = false;
    EACH (file, driver->files) {
        const struct driver_file *own = driver_counterpart(host, file);
        struct stat original, copy;
        if (!own || !file_status(own->path, &original) || !file_status(file->path, &copy))
            continue;
        if (original.st_size == copy.st_size && original.st_mtime == copy.st_mtime &&
            (is_closed(file->path, &copy, &original) || !files_are_equal(own->path, file->path))) {
            file->path = own->path;
            any = true;
        }
    }
    return any;
}

static const char *fingerprint(const struct driver *driver)
{
    struct strings lines = {0};
    EACH (file, driver->files) {
        struct stat status = {0};
        file_status(file->path, &status);
        PUSH(lines,
             format("%u %s %jd %jd", file->kind, file->name, (intmax_t)status.st_size, (intmax_t)status.st_mtime));
    }
    EACH (manifest, driver->manifests)
        if (is_nvidia_manifest(driver, manifest))
            PUSH(lines, format("manifest %u %s", manifest->kind, manifest->content));
    strings_sort(lines);
    return join(lines, "\n");
}

bool drivers_are_same(const struct driver *one, const struct driver *other)
{
    return equal(fingerprint(one), fingerprint(other));
}
