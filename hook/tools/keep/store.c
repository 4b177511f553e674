#include "tools/keep/store.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/file.h"
#include "base/selinux.h"
#include "base/version.h"
#include "base/write.h"
#include "model/places.h"
#include "root/host/driver_files.h"
#include "root/host/kept.h"
#include "root/host/kernel_module.h"
#include "root/host/manifests.h"
#include "root/host/tegra.h"
#include "root/user.h"
#include "tools/keep/copy.h"
#include "tools/keep/leftovers.h"
#include "tools/tree.h"

#define LOCK_PATH "/run/gpu-hook-keep.lock"

enum {
    LOCK_WAIT_MS = 10 * 60 * 1000
};

struct driver driver_on_host(const struct settings *settings, const char *version)
{
    struct driver driver = {.version = version};
    const struct strings prefixes = driver_files_find(settings->driver_root, &driver, &(struct watch){0});
    manifests_find(settings->driver_root, prefixes, &driver, &(struct watch){0});
    return driver;
}

static bool read_copy(const char *folder, const char *version, struct driver *copy)
{
    *copy = (struct driver){.version = version};
    return kept_read(folder, copy, &(struct watch){0});
}

enum copy_state store_state(const struct settings *settings, const char *version, bool read_files)
{
    const char *folder = path_join(KEPT_DIR, version);
    struct driver copy;
    if (!read_copy(folder, version, &copy))
        return is_directory(folder) ? COPY_UNUSABLE : COPY_NONE;
    struct driver own = driver_on_host(settings, version);
    if (read_files && replace_damaged(&own, &copy))
        return COPY_DAMAGED;
    driver_note_vanished(&own, &copy);
    if (own.state == DRIVER_READY && copy.vanished.count)
        return COPY_PARTIAL;
    kept_fall_back(&own, &(struct watch){0});
    /* A start takes a file from the host only when the copy's is not the same. */
    const char *real = path_real(folder);
    EACH (file, own.files)
        if (!path_within(file->path, real) && !selinux_enabled())
            return COPY_PARTIAL;
    return drivers_are_same(&own, &copy) ? COPY_WHOLE : COPY_PARTIAL;
}

/* The store may be a link to a folder that holds other things, and those are left alone. */
static bool withdraw_others(const char *version, struct strings *withdrawn, struct error *error)
{
    const struct strings names = directory_names(KEPT_DIR);
    EACH (name, names) {
        const char *boot = format(KEPT_DIR "/%s/" KEPT_BOOT_FILE, *name);
        if (!version_valid(*name) || equal(*name, version) || !is_regular_file(boot))
            continue;
        if (rename(boot, format(KEPT_DIR "/%s/" WITHDRAWN_FILE, *name)) < 0)
            return fail_errno(error, "cannot remove %s", path_join(KEPT_DIR, *name));
        PUSH(*withdrawn, *name);
    }
    return true;
}

static bool note_boot(const char *folder, struct error *error)
{
    return equal(file_text(path_join(folder, KEPT_BOOT_FILE), KIB), boot_id()) ||
           file_replace(path_join(folder, KEPT_BOOT_FILE), boot_id(), strlen(boot_id()), 0644, error);
}

static bool fill_stage(const char *stage, const struct driver *driver, struct copy_totals *totals, struct error *error)
{
    if (!note_boot(stage, error) || !copy_driver(driver, stage, totals, error))
        return false;
    const char *folder = path_join(KEPT_DIR, driver->version);
    struct driver old = {.version = driver->version}, copy;
    driver_files_find(folder, &old, &(struct watch){0});
    if (!copy_dropped(folder, &old, stage, error))
        return false;
    if (chmod(stage, 0755) < 0)
        return fail_errno(error, "cannot open %s to other users", stage);
    if (!read_copy(stage, driver->version, &copy))
        return fail(error,
                    "a start would not trust " KEPT_DIR ": root alone must be able to write the folders above it");
    return drivers_are_same(driver, &copy) || fail(error, "the driver's files changed while they were copied");
}

/* The old copy takes the stage's name, and stays there for starts that have opened its files. */
static bool put_in_place(const char *stage, const char *folder, struct error *error)
{
    if (renameat2(AT_FDCWD, stage, AT_FDCWD, folder, is_directory(folder) ? RENAME_EXCHANGE : 0) < 0)
        return fail_errno(error, "cannot put the copy at %s", folder);
    return true;
}

static bool make_copy(const struct driver *driver, const char **message, struct error *error)
{
    struct statvfs system;
    if (statvfs(KEPT_DIR, &system) == 0 && (system.f_flag & ST_NOEXEC))
        return fail(error, KEPT_DIR " is on a noexec mount, from which no library loads; mount another folder there");
    const char *folder = path_join(KEPT_DIR, driver->version);
    const char *stage = mkdtemp(path_join(KEPT_DIR, STAGE_PREFIX "-XXXXXX"));
    if (!stage)
        return fail_errno(error, "cannot make a folder in " KEPT_DIR);
    struct copy_totals totals = {0};
    if (!fill_stage(stage, driver, &totals, error) || !put_in_place(stage, folder, error)) {
        tree_remove(stage, &(struct error){0});
        return false;
    }
    *message = format(
        "Kept driver %s in %s for use after an upgrade (%u hard links, %u reflinks and %u copies of %" PRIu64
        " MiB in all).",
        driver->version, folder, totals.linked, totals.cloned, totals.copied, (totals.copied_bytes + MIB - 1) / MIB);
    return true;
}

static bool is_complete(const struct driver *driver)
{
    EACH (file, driver->files)
        if (file->lacks)
            return false;
    return driver->state == DRIVER_READY && driver_library(driver, "libcuda.so.1");
}

static bool keep_loaded(const struct settings *settings, const char *version, bool replace, const char **message,
                        bool *checked, struct error *error)
{
    const char *folder = path_join(KEPT_DIR, version);
    struct driver wanted = driver_on_host(settings, version), copy;
    const bool has_copy = read_copy(folder, version, &copy);
    /* Files that have vanished during this boot may mean an upgrade under way. Files that are still gone after a reboot
     * were removed on purpose. */
    const bool settled = !equal(file_text(path_join(folder, KEPT_BOOT_FILE), KIB), boot_id()) && is_complete(&wanted);
    if (has_copy && !replace && !settled)
        kept_fall_back(&wanted, &(struct watch){0});
    if (wanted.kept) {
        *message =
            format("The host's files of driver %s have changed, as after an upgrade, so the copy in %s stays as it is.",
                   version, folder);
        return true;
    }
    if (wanted.state == DRIVER_MISMATCH)
        return fail(error, "driver %s is loaded, but the host's libraries are already those of %s", version,
                    wanted.detail);
    if (wanted.state != DRIVER_READY)
        return fail(error, "driver %s is loaded, but its libraries are not installed", version);
    const struct driver own = driver_on_host(settings, version);
    const bool damaged = has_copy && replace_damaged(&own, &copy);
    if (damaged)
        replace_damaged(&own, &wanted);
    *checked = true;
    if (!has_copy || damaged || !drivers_are_same(&wanted, &copy))
        return make_copy(&wanted, message, error);
    *message = format("The copy of driver %s in %s is up to date.", version, folder);
    return note_boot(folder, error);
}

static bool check_store(struct error *error)
{
    const char *target = file_link_target(KEPT_DIR);
    struct stat status;
    if (stat(KEPT_DIR "/.", &status) < 0)
        return fail_errno(error, "cannot open " KEPT_DIR "%s", target ? format(", a link to %s", target) : "");
    if (status.st_uid != 0 || (status.st_mode & (S_IWGRP | S_IWOTH)))
        return fail(error, "users other than root can write " KEPT_DIR ": remove it, and run this again");
    return true;
}

static int lock_store(struct error *error)
{
    const int fd = lock_file_open(LOCK_PATH);
    if (fd >= 0 && file_lock(fd, LOCK_WAIT_MS))
        return fd;
    if (errno == EWOULDBLOCK)
        error_set(error, false, "another `gpu-hook keep` is still at work");
    else
        error_set(error, true, "cannot lock " LOCK_PATH);
    close_fd(&fd);
    return -1;
}

/* The store or a folder above it that other users may not enter, or NULL. */
static const char *closed_folder(void)
{
    struct stat status;
    for (const char *path = path_real(KEPT_DIR); path && !equal(path, "/"); path = path_parent(path))
        if (file_status(path, &status) && !(status.st_mode & S_IXOTH))
            return path;
    return NULL;
}

/* `version` is NULL when no driver is to be kept. */
static bool update_locked(const struct settings *settings, const char *version, bool replace, const char **message,
                          struct error *error)
{
    struct strings withdrawn = {0};
    bool checked = false;
    /* First, since the new copy may need the room. */
    if (!withdraw_others(version, &withdrawn, error) || leftovers_remove(error) == LEFTOVERS_FAILED)
        return false;
    if (version && !keep_loaded(settings, version, replace, message, &checked, error))
        return false;
    const enum leftovers leftovers = leftovers_remove(error);
    if (leftovers == LEFTOVERS_FAILED)
        return false;
    /* Removing a hard link changes the file's ctime, and a start reads each file that is newer than the folder. */
    if (checked && leftovers != LEFTOVERS_NONE)
        utimensat(AT_FDCWD, path_join(KEPT_DIR, version), NULL, 0);
    if (version && closed_folder())
        *message = format("%s Rootless containers cannot use it while other users may not enter %s.", *message,
                          closed_folder());
    if (withdrawn.count)
        *message = format("%s Removed the copy of %s.", *message, join(withdrawn, " and "));
    if (leftovers == LEFTOVERS_IN_USE)
        *message =
            format("%s Old files stay until the next `gpu-hook keep`, since a start may be using them.", *message);
    return true;
}

bool store_update(const struct settings *settings, bool replace, const char **message, struct error *error)
{
    struct host host = {0};
    const char *version = NULL;
    if (!settings->keep_driver)
        *message = "No driver is kept, since keep_driver is off.";
    else if (tegra_identity() || !kernel_module_read(&host))
        *message = "No copy of the driver is needed: no desktop or data-centre NVIDIA kernel module is loaded, as on "
                   "WSL2 or a Jetson.";
    else
        version = host.driver.version;
    if (!version && !is_directory(KEPT_DIR))
        return true;
    if (!user_is_root())
        return fail(error, "only root can write " KEPT_DIR);
    umask(022);
    if (!directory_make(KEPT_DIR, 0755, error) || !check_store(error))
        return false;
    scoped_fd const int lock = lock_store(error);
    if (lock < 0)
        return false;
    if (version && replace && driver_on_host(settings, version).state == DRIVER_NO_LIBRARIES) {
        *message = "No driver is kept, since the host has no libraries of one.";
        version = NULL;
    }
    return update_locked(settings, version, replace, message, error);
}
