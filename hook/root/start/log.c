#include "root/start/log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/write.h"
#include "root/user.h"

enum {
    LOCK_WAIT_MS = 1000
};
#define MOST_LOG_BYTES (1024 * MIB)

const char *log_path(const char *system_path)
{
    const char *own = user_state_dir();
    return own ? path_join(own, "log.jsonl") : system_path;
}

static bool append_line(int fd, off_t size, const char *line)
{
    if (file_write_fd(fd, line, strlen(line)))
        return true;
    /* Part of a line, left by a full disk, would spoil the next one too. */
    const int cause = errno;
    if (ftruncate(fd, size) == 0)
        errno = cause;
    return false;
}

/* A guest's folder (root/user.h) lies in /var/tmp. Anyone could make it first, and then read or forge the guest's
 * entries. */
static bool check_guest_folder(const char *path, struct error *error)
{
    const char *folder = path_parent(path);
    struct stat status;
    if (!equal(folder, format(GUEST_STATE_PREFIX "%u", user_outer_uid())))
        return true;
    if (lstat(folder, &status) < 0)
        return errno == ENOENT || fail_errno(error, "cannot open %s", folder);
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH)))
        return fail(error, "another user owns %s or can write in it: have root remove it", folder);
    return true;
}

static int open_to_append(const char *path)
{
    return open(path, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0640);
}

static bool rotate_and_append(const char *path, size_t most_bytes, const char *line)
{
    scoped_fd const int fd = open_to_append(path);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return false;
    if (status.st_size == 0 || (size_t)status.st_size + strlen(line) <= most_bytes / 2)
        return append_line(fd, status.st_size, line);
    if (rename(path, format("%s.1", path)) < 0)
        return false;
    scoped_fd const int fresh = open_to_append(path);
    return fresh >= 0 && append_line(fresh, 0, line);
}

bool log_append(const char *path, size_t most_bytes, const json_t *record, struct error *error)
{
    const char *line = format("%s\n", json_format(record, JSON_COMPACT));
    if (!directory_make(path_parent(path), 0755, error) || !check_guest_folder(path, error))
        return false;
    /* Not the log itself, which the admin may let others read. */
    const char *lock_path = format("%s/.%s.lock", path_parent(path), path_name(path));
    scoped_fd const int lock = lock_file_open(lock_path);
    if (lock < 0 || !file_lock(lock, LOCK_WAIT_MS))
        return fail_errno(error, "cannot lock %s", lock_path);
    if (!rotate_and_append(path, most_bytes, line))
        return fail_errno(error, "cannot write %s", path);
    return true;
}

json_t *log_read(const char *path, size_t *damaged, struct error *error)
{
    if (!check_guest_folder(path, error))
        return NULL;
    json_t *records = json_array();
    const char *const files[] = {format("%s.1", path), path};
    EACH_IN_ARRAY (file, files) {
        struct bytes text = {0};
        if (!file_read(*file, MOST_LOG_BYTES, &text, error) && error->code != ENOENT)
            return NULL;
        for (size_t at = 0; at < text.size;) {
            const char *end = memchr(text.data + at, '\n', text.size - at);
            const size_t length = end ? (size_t)(end - text.data) - at : text.size - at;
            json_t *record = json_loadb(text.data + at, length, 0, NULL);
            if (json_is_object(record))
                json_array_append_new(records, record);
            else
                ++*damaged;
            at += length + 1;
        }
    }
    return records;
}
