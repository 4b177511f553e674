#include "tools/engine/commit.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/file.h"
#include "base/write.h"

/* A settings file may be a link into a managed tree, even one whose target is not there yet. The link stays. */
static const char *destination(const struct change *change)
{
    return change->kind == CHANGE_LINK ? change->path : or_else(path_reached(change->path), change->path);
}

/* The temporary file for `path`. Its name is fixed, so that the next run can remove one that a killed run left. Runs
 * hold a lock, so they never share it. */
static const char *temporary_path(const char *path)
{
    return format("%s/.%s.gpu-hook-new", path_parent(path), path_name(path));
}

/* Access lists and SELinux labels. */
static void copy_attributes(const char *path, int fd)
{
    char *names = allocate(XATTR_LIST_MAX, 1), *value = allocate(XATTR_SIZE_MAX, 1);
    const ssize_t size = listxattr(path, names, XATTR_LIST_MAX);
    for (const char *name = names; name - names < size; name += strlen(name) + 1) {
        const ssize_t length = getxattr(path, name, value, XATTR_SIZE_MAX);
        if (length >= 0)
            fsetxattr(fd, name, value, (size_t)length, 0);
    }
}

static bool write_temporary(const char *path, const char *content, const struct stat *status, struct error *error)
{
    scoped_fd const int fd = open(temporary_path(path), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0 || !file_write_fd(fd, content, strlen(content)))
        return fail_errno(error, "cannot write %s", path);
    if (fchown(fd, status->st_uid, status->st_gid) < 0)
        return fail_errno(error, "cannot keep the owner of %s", path);
    if (fchmod(fd, status->st_mode & ACCESSPERMS) < 0)
        return fail_errno(error, "cannot set the mode of %s", path);
    copy_attributes(path, fd);
    return fsync(fd) == 0 || fail_errno(error, "cannot write %s", path);
}

static bool write_file(const char *path, const char *content, const struct stat *status, struct error *error)
{
    unlink(temporary_path(path));
    if (write_temporary(path, content, status, error) &&
        (rename(temporary_path(path), path) == 0 || fail_errno(error, "cannot replace %s", path)))
        return true;
    unlink(temporary_path(path));
    return false;
}

/* A link is replaced without a temporary name, because NRI does not start while its plugin folder holds a program whose
 * name has no index. */
static bool write_link(const char *path, const char *target, struct error *error)
{
    if (unlink(path) < 0 && errno != ENOENT)
        return fail_errno(error, "cannot replace %s", path);
    return symlink(target, path) == 0 || fail_errno(error, "cannot make the link %s", path);
}

static bool put(const struct commit_step *step, const char *content, struct error *error)
{
    const struct change *change = &step->change;
    const char *path = destination(change), *folder = path_parent(path);
    if (!content && unlink(path) < 0 && errno != ENOENT)
        return fail_errno(error, "cannot remove %s", path);
    if (content && !directory_make(path_parent(change->path), 0755, error))
        return false;
    if (content && !is_directory(folder))
        return fail(error, "%s is a link to %s, whose folder does not exist", change->path, path);
    if (content && !(change->kind == CHANGE_LINK ? write_link(path, content, error)
                                                 : write_file(path, content, &step->status, error)))
        return false;
    /* So that a power cut, too, leaves the steps in their order. */
    scoped_fd const int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    fsync(fd);
    return true;
}

static bool take_step(struct commit *commit, const struct change *change, mode_t mode, struct error *error)
{
    const char *found;
    if (!change_read(change, &found, error))
        return false;
    if (!contents_equal(found, change->current))
        return fail(error, "%s was changed while setup ran", change->path);
    struct commit_step step = {*change, {.st_mode = mode, .st_uid = geteuid(), .st_gid = getegid()}};
    if (found && change->kind != CHANGE_LINK && stat(change->path, &step.status) < 0)
        return fail_errno(error, "cannot read %s", change->path);
    PUSH(*commit, step);
    return put(&step, change->wanted, error);
}

bool commit_change(struct commit *commit, const struct change *change, struct error *error)
{
    return !change_pending(change) || take_step(commit, change, 0644, error);
}

/* Only its owner may read a record, since it holds copies of an engine's settings, which can hold passwords. */
bool commit_record(struct commit *commit, struct changes *changes, const char *text, struct error *error)
{
    const struct change record = {changes->record_path, CHANGE_OWN, changes->record_text, .wanted = text};
    changes->record_text = text;
    return !change_pending(&record) || take_step(commit, &record, 0600, error);
}

bool commit_roll_back(const struct commit *commit, struct error *error)
{
    for (size_t i = commit->count; i-- > 0;) {
        const struct change *change = &commit->items[i].change;
        const char *found;
        if (!change_read(change, &found, error))
            return false;
        if (contents_equal(found, change->current))
            continue;
        if (found && !contents_equal(found, change->wanted))
            return fail(error, "%s was changed while setup ran", change->path);
        if (!put(&commit->items[i], change->current, error))
            return false;
        /* `doctor` would take a newer file for one that the daemon has yet to read. */
        const struct stat *status = &commit->items[i].status;
        if (change->current && change->kind != CHANGE_LINK)
            utimensat(AT_FDCWD, change->path, (const struct timespec[]){status->st_atim, status->st_mtim}, 0);
    }
    return true;
}

void commit_sweep(const struct changes *changes)
{
    EACH (change, changes->files)
        unlink(temporary_path(destination(*change)));
    const struct strings drafts = paths_matching(RECORD_DIR "/.*.json.*");
    EACH (draft, drafts)
        unlink(*draft);
}
