#include "confined/tree/folders.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/file.h"
#include "confined/sandbox.h"
#include "confined/tree/server.h"

struct folders {
    LIST(int) fds;
    bool overlay;
};

/* Opening a device can be enough to arm a watchdog, so the type is looked at first. */
static int open_last(int parent, const char *name, int flags)
{
    struct stat status;
    struct statfs system;
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return -1;
    errno = S_ISLNK(status.st_mode) ? ELOOP : EINVAL;
    if (!(flags & O_DIRECTORY) && !S_ISREG(status.st_mode))
        return -1;
    const int fd = openat(parent, name, flags | O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0 || (fstatfs(fd, &system) == 0 && system.f_type != PROC_SUPER_MAGIC && system.f_type != SYSFS_MAGIC))
        return fd;
    close(fd);
    errno = EXDEV;
    return -1;
}

int folder_open_beneath(int folder, const char *path, int flags)
{
    char copy[PATH_MAX], *name = copy;
    scoped_fd int parent = -1;
    snprintf(copy, sizeof copy, "%s", equal(path, "/") ? "." : path + (*path == '/'));
    for (char *slash; (slash = strchr(name, '/')); name = slash + 1) {
        *slash = '\0';
        folder = openat(folder, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        close_fd(&parent);
        if ((parent = folder) < 0)
            return -1;
    }
    return open_last(folder, name, flags);
}

/* The attributes that mark an opaque folder: overlayfs's for root, overlayfs's in a user namespace, and
 * fuse-overlayfs's. */
static bool is_opaque(int fd)
{
    static const char *const marks[] = {"trusted.overlay.opaque", "user.overlay.opaque", "user.fuseoverlayfs.opaque"};
    char value;
    EACH_IN_ARRAY (mark, marks)
        if (fgetxattr(fd, *mark, &value, 1) == 1 && value == 'y')
            return true;
    return false;
}

/* These attributes say that a file's content lies elsewhere. They are not expected, since engines write each layer from
 * its archive. A store that has them gives an error, rather than a wrong verdict. */
static bool is_self_contained(int fd)
{
    return fgetxattr(fd, "trusted.overlay.redirect", NULL, 0) < 0 &&
           fgetxattr(fd, "trusted.overlay.metacopy", NULL, 0) < 0;
}

static bool add_entry(const struct folders *folders, int folder, const char *name, struct tree_listing *listing)
{
    struct stat status;
    char target[PATH_MAX];
    /* A name that has gone since it was listed is no fault. */
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return errno == ENOENT && !folders->overlay;
    const ssize_t length = S_ISLNK(status.st_mode) ? readlinkat(folder, name, target, sizeof target) : 0;
    if (length < 0)
        return false;
    if (folders->overlay && equal(name, WHITEOUT_OPAQUE))
        listing->opaque = true;
    else if (folders->overlay && (starts_with(name, WHITEOUT_PREFIX) || (S_ISCHR(status.st_mode) && !status.st_rdev)))
        tree_listing_add(listing, or_else(after(name, WHITEOUT_PREFIX), name), (struct tree_record){0}, "");
    else
        tree_listing_add(listing, name,
                         (struct tree_record){(uint64_t)status.st_size, status.st_dev, status.st_ino, status.st_mode,
                                              (uint32_t)length},
                         target);
    return true;
}

/* The engine can read every file of its store, so any failure there means that we see only a part of the image. */
static int open_in(const struct folders *folders, size_t layer, const char *path, int flags)
{
    const int fd = folder_open_beneath(folders->fds.items[layer], path, flags);
    if (!folders->overlay || (fd >= 0 && is_self_contained(fd)))
        return fd;
    close_fd(&fd);
    errno = ESTALE;
    return -1;
}

static bool list(void *state, size_t layer, const char *path, struct tree_listing *listing)
{
    const struct folders *folders = state;
    scoped_fd const int fd = open_in(folders, layer, path, O_DIRECTORY);
    if (fd < 0)
        return false;
    listing->opaque = folders->overlay && is_opaque(fd);
    _Alignas(struct dirent64) char block[32 * KIB];
    ssize_t count;
    while ((count = getdents64(fd, block, sizeof block)) > 0)
        for (ssize_t at = 0; at < count;) {
            const struct dirent64 *entry = (const void *)(block + at);
            if (!equal(entry->d_name, ".") && !equal(entry->d_name, "..") &&
                !add_entry(folders, fd, entry->d_name, listing))
                return false;
            at += entry->d_reclen;
        }
    return count == 0;
}

static int open_file(void *state, size_t layer, const char *path, __attribute__((unused)) struct tree_part *part)
{
    return open_in(state, layer, path, 0);
}

bool folders_serve(const void *argument, struct bytes *answer, struct error *error)
{
    const struct folders_input *input = argument;
    struct folders folders = {.overlay = input->overlay};
    if (input->user_namespace >= 0 && setns(input->user_namespace, CLONE_NEWUSER) < 0)
        return fail_errno(error, "cannot join the engine's user namespace");
    EACH (folder, input->folders) {
        const int fd = open(*folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
        if (fd < 0)
            return fail_errno(error, "cannot open %s", *folder);
        PUSH(folders.fds, fd);
    }
    if (!(input->overlay ? sandbox_enter_store_server(error) : sandbox_enter_folder_server(&input->user, error)))
        return false;
    child_send(*answer);
    tree_serve(input->channel, &(struct tree_server){&folders, folders.fds.count, list, open_file});
    return true;
}
