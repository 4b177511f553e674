#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_LINKS = 40,
    LOCK_RETRY_MS = 2
};

void close_fd(const int *fd)
{
    const int saved = errno;
    if (*fd >= 0)
        close(*fd);
    errno = saved;
}

int file_open_regular(const char *path, struct error *error)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        error_set(error, true, "cannot read %s", path);
    else if (!S_ISREG(status.st_mode))
        error_set(error, false, "%s is not a regular file", path);
    else
        return fd;
    close_fd(&fd);
    return -1;
}

bool file_read_fd(int fd, size_t most, struct bytes *content, struct error *error)
{
    struct stat status;
    const size_t expected = fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
    size_t room = expected && expected <= most ? expected + 1 : 2 * KIB;
    struct bytes got = {.data = reallocate(NULL, room + 1, 1)};
    while (expected <= most && got.size <= most) {
        const ssize_t count = TEMP_FAILURE_RETRY(read(fd, got.data + got.size, room - got.size));
        if (count < 0)
            return fail_errno(error, "read failed");
        if (count == 0) {
            got.data[got.size] = '\0';
            *content = got;
            return true;
        }
        got.size += (size_t)count;
        if (got.size == room) {
            room = room * 2 > most ? most + 1 : room * 2;
            got.data = reallocate(got.data, room + 1, 1);
        }
    }
    return fail(error, "larger than the limit of %zu KiB", most / KIB);
}

bool file_read(const char *path, size_t most, struct bytes *content, struct error *error)
{
    scoped_fd const int fd = file_open_regular(path, error);
    return fd >= 0 && (file_read_fd(fd, most, content, error) || fail_within(error, "%s", path));
}

char *file_text(const char *path, size_t most)
{
    struct bytes content;
    return file_read(path, most, &content, &(struct error){0}) ? content.data : NULL;
}

char *file_text_after(const char *path, const char *marker, size_t most)
{
    scoped_fd const int fd = file_open_regular(path, &(struct error){0});
    const size_t length = strlen(marker);
    char block[64 * KIB];
    ssize_t count;
    for (off_t at = 0; fd >= 0 && (count = pread(fd, block, sizeof block, at)) > (ssize_t)length;) {
        const char *found = memmem(block, (size_t)count, marker, length);
        if (found) {
            char *text = allocate(most + 1, 1);
            return pread(fd, text, most, at + (found - block) + (off_t)length) < 0 ? NULL : text;
        }
        at += count - (ssize_t)length;
    }
    return NULL;
}

bool file_write_fd(int fd, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t count = TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, size - done));
        if (count <= 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

bool file_replace(const char *path, const void *data, size_t size, mode_t mode, struct error *error)
{
    char *temporary = format("%s/.%s.XXXXXX", path_parent(path), path_name(path));
    scoped_fd const int fd = mkostemp(temporary, O_CLOEXEC);
    if (fd >= 0 && file_write_fd(fd, data, size) && fchmod(fd, mode) == 0 && fsync(fd) == 0 &&
        rename(temporary, path) == 0)
        return true;
    error_set(error, true, "cannot write %s", path);
    if (fd >= 0)
        unlink(temporary);
    return false;
}

bool directory_make(const char *path, mode_t mode, struct error *error)
{
    char *part = format("%s/", path);
    for (char *slash = part; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (!is_directory(part) && mkdir(part, mode) < 0 && errno != EEXIST)
            return fail_errno(error, "cannot create %s", part);
    }
    return true;
}

bool file_lock(int fd, unsigned timeout_ms)
{
    for (unsigned waited = 0; flock(fd, LOCK_EX | LOCK_NB) < 0; waited += LOCK_RETRY_MS) {
        if (errno != EWOULDBLOCK || waited >= timeout_ms)
            return false;
        usleep(LOCK_RETRY_MS * 1000);
    }
    return true;
}

struct strings directory_names(const char *path)
{
    struct strings names = {0};
    DIR *directory = opendir(path);
    if (!directory)
        return names;
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (!equal(entry->d_name, ".") && !equal(entry->d_name, ".."))
            PUSH(names, copy_part(entry->d_name, NAME_MAX));
    closedir(directory);
    strings_sort(names);
    return names;
}

struct strings paths_matching(const char *pattern)
{
    struct strings paths = {0};
    glob_t found;
    if (glob(pattern, 0, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            PUSH(paths, found.gl_pathv[i]);
    return paths;
}

bool is_regular_file(const char *path)
{
    struct stat status;
    return path && stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool is_directory(const char *path)
{
    struct stat status;
    return path && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

char *path_join(const char *directory, const char *name)
{
    return format("%s%s%s", directory, ends_with(directory, "/") ? "" : "/", name + strspn(name, "/"));
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_parent(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? copy_part(path, slash == path ? 1 : (size_t)(slash - path)) : format(".");
}

bool path_within(const char *path, const char *directory)
{
    const char *rest = after(path, directory);
    return rest && (!*rest || *rest == '/' || ends_with(directory, "/"));
}

char *path_real(const char *path)
{
    char real[PATH_MAX];
    return path && realpath(path, real) ? copy_part(real, sizeof real) : NULL;
}

char *path_real_in(const char *root, const char *path)
{
    if (equal(root, "/"))
        return path_real(path);
    const char *inside = "/";
    for (unsigned links = 0; *(path += strspn(path, "/"));) {
        const char *name = copy_part(path, strcspn(path, "/"));
        path += strlen(name);
        if (equal(name, "."))
            continue;
        const char *next = equal(name, "..") ? path_parent(inside) : path_join(inside, name);
        char target[PATH_MAX] = "";
        if (readlink(path_join(root, next), target, sizeof target - 1) < 0) {
            if (errno != EINVAL)
                return NULL;
            inside = next;
        } else if (++links > MOST_LINKS) {
            return NULL;
        } else {
            inside = *target == '/' ? "/" : inside;
            path = format("%s/%s", target, path);
        }
    }
    return path_join(root, inside);
}
