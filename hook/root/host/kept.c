#include "root/host/kept.h"

#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/file.h"
#include "base/selinux.h"
#include "model/driver_table.h"
#include "model/places.h"
#include "root/host/driver_files.h"
#include "root/host/manifests.h"

/* Whoever can write a folder on the way can have any code run in containers, and as root in the probe. In a rootless
 * engine's user namespace root has another uid, so root is recognised as the owner of "/". */
static bool is_roots_alone(const char *path, const char *folder, struct watch *watch)
{
    struct stat top, status;
    bool alone = file_status("/", &top);
    for (; alone && !equal(path, "/"); path = path_parent(path)) {
        if (path_within(path, path_parent(folder)))
            watch_path(watch, path);
        alone = file_status(path, &status) && status.st_uid == top.st_uid && !(status.st_mode & (S_IWGRP | S_IWOTH));
    }
    return alone;
}

struct strings kept_dropped(const char *folder)
{
    return split(file_text(path_join(folder, KEPT_DROPPED_FILE), MIB), "\n");
}

bool kept_read(const char *folder, struct driver *kept, struct watch *watch)
{
    struct statvfs system;
    folder = path_real(watch_path(watch, folder));
    if (!folder || !is_roots_alone(folder, folder, watch) || statvfs(folder, &system) < 0 || system.f_flag & ST_NOEXEC)
        return false;
    if (!is_regular_file(path_join(folder, KEPT_BOOT_FILE)))
        return false;
    const struct strings dropped = kept_dropped(folder);
    EACH (path, dropped)
        *path = path_join(folder, *path);
    const struct strings prefixes = driver_files_find_except(folder, dropped, kept, &(struct watch){0});
    manifests_find(folder, prefixes, kept, &(struct watch){0});
    bool sound = kept->state == DRIVER_READY;
    EACH (file, kept->files)
        sound = sound && is_roots_alone(file->path, folder, watch);
    EACH (manifest, kept->manifests)
        sound = sound && is_roots_alone(manifest->path, folder, watch);
    return sound;
}

const struct driver_file *driver_counterpart(const struct driver *driver, const struct driver_file *other)
{
    EACH (file, driver->files)
        if (file->kind == other->kind && (equal(file->name, other->name) || equal(file->soname, other->soname)))
            return file;
    return NULL;
}

void driver_note_vanished(const struct driver *earlier, struct driver *driver)
{
    EACH (old, earlier->files)
        if (!driver_counterpart(driver, old))
            PUSH(driver->vanished, *old);
}

bool files_are_equal(const char *one, const char *other)
{
    scoped_fd const int first = file_open_regular(one, &(struct error){0});
    scoped_fd const int second = file_open_regular(other, &(struct error){0});
    struct stat a, b;
    if (fstat(first, &a) < 0 || fstat(second, &b) < 0 || a.st_size != b.st_size)
        return false;
    if (a.st_dev == b.st_dev && a.st_ino == b.st_ino)
        return true;
    char block[64 * KIB], other_block[sizeof block];
    ssize_t count;
    while ((count = read(first, block, sizeof block)) > 0)
        if (read(second, other_block, (size_t)count) != count || memcmp(block, other_block, (size_t)count) != 0)
            return false;
    return count == 0;
}

/* `keep` changes the copy's folder last of all, and no write to a file can hide from the file's ctime. So only a file
 * that is newer than the folder needs to be read, and a driver's hundreds of megabytes usually are not. */
static bool was_altered(const char *folder, const char *kept_path, const char *host_path)
{
    struct stat checked, file;
    if (!file_status(folder, &checked) || !file_status(kept_path, &file))
        return true;
    const bool older = file.st_ctime < checked.st_ctime ||
                       (file.st_ctime == checked.st_ctime && file.st_ctim.tv_nsec < checked.st_ctim.tv_nsec);
    return !older && !files_are_equal(kept_path, host_path);
}

/* Whether the kept file may be mounted in place of the host's. A library's name holds the driver's version, so one that
 * differs from its copy was edited on the host, and the host's is used. A file such as nvidia-smi has no version in its
 * name, so one that differs may already belong to the next driver. */
static bool may_stand_in(const char *folder, const struct driver_file *kept_file, const struct driver_file *file)
{
    struct stat own, copy;
    if (!equal(kept_file->name, file->name) || !file_status(kept_file->path, &copy) || !copy.st_size)
        return false;
    if (!file_status(file->path, &own))
        return true;
    if (file->soname && (own.st_size != copy.st_size || own.st_mtime != copy.st_mtime))
        return false;
    return !was_altered(folder, kept_file->path, file->path);
}

/* An upgrade can begin between a start's look at the host and its mounts. So even while the host's driver is complete,
 * a file is mounted from the kept copy if the copy has the same file. Under SELinux the copy may have lost its label,
 * and is only the last resort. */
static void take_same_files(const char *folder, const struct driver *kept, struct driver *driver)
{
    if (selinux_enabled())
        return;
    EACH (file, driver->files) {
        const struct driver_file *kept_file = driver_counterpart(kept, file);
        if (kept_file && may_stand_in(folder, kept_file, file))
            file->path = kept_file->path;
    }
}

static bool has_next_drivers_icd(const char *folder, const struct driver *kept, const struct driver *driver)
{
    const struct manifest *icd = driver_manifest(kept, MANIFEST_VULKAN_ICD);
    const struct manifest *own = driver_manifest(driver, MANIFEST_VULKAN_ICD);
    return icd && own && !equal(or_else(icd->api_version, ""), or_else(own->api_version, "")) &&
           !was_altered(folder, icd->path, own->path);
}

void kept_fall_back(struct driver *driver, struct watch *watch)
{
    const char *folder = path_join(KEPT_DIR, driver->version);
    struct driver kept = {.version = driver->version, .kept = true};
    if (!kept_read(folder, &kept, watch))
        return;
    driver_note_vanished(&kept, driver);
    if (driver->state == DRIVER_READY && !driver->vanished.count && !has_next_drivers_icd(folder, &kept, driver)) {
        take_same_files(folder, &kept, driver);
        return;
    }
    kept.vanished = driver->vanished;
    kept.installed = driver->state == DRIVER_MISMATCH ? driver->detail : NULL;
    EACH (manifest, driver->manifests)
        if (manifest->kind == MANIFEST_VULKAN_ICD && vulkan_vendor(manifest->library) != VENDOR_NVIDIA)
            PUSH(kept.manifests, *manifest);
    *driver = kept;
}
