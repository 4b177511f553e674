#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>
#include <unistd.h>

enum {
    MOST_LINKS = 40
};

void close_fd(const int *fd)
{
    const int saved = errno;
    if (*fd >= 0)
        close(*fd);
    errno = saved;
}

static int open_to_read(const char *path)
{
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

static int status_in(DIR *directory, const char *name, struct stat *status)
{
    return fstatat(dirfd(directory), name, status, AT_SYMLINK_NOFOLLOW);
}

static ssize_t peek_in(DIR *directory, const char *name, void *head, size_t size)
{
    scoped_fd const int fd = openat(dirfd(directory), name, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | O_NOFOLLOW);
    return fd < 0 ? -1 : pread(fd, head, size, 0);
}

static void *map_to_read(int fd, off_t offset, size_t size)
{
    return mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, offset);
}

const struct file_calls *file_calls = &(const struct file_calls){.open = open_to_read,
                                                                 .stat = stat,
                                                                 .lstat = lstat,
                                                                 .readlink = readlink,
                                                                 .realpath = realpath,
                                                                 .opendir = opendir,
                                                                 .readdir = readdir,
                                                                 .closedir = closedir,
                                                                 .status_in = status_in,
                                                                 .peek_in = peek_in,
                                                                 .read = read,
                                                                 .pread = pread,
                                                                 .fstat = fstat,
                                                                 .map = map_to_read};

static struct error first_fault;
static bool kept_to_image;

void file_note_fault(const char *what)
{
    const int cause = errno;
    if (!first_fault.message)
        error_set(&first_fault, true, "cannot read %s", what);
    errno = cause;
}

static void note_failure(const char *path)
{
    const int cause = errno;
    const bool is_fault = cause == EIO || cause == ENOMEM || cause == EMFILE || cause == ENFILE || cause == ESTALE;
    /* A GPU that has failed answers so in its own files, and must not stop the others. */
    if (is_fault && !path_within(path, "/sys") && !path_within(path, "/proc/driver/nvidia/gpus"))
        file_note_fault(path);
}

bool file_reads_were_sound(struct error *error)
{
    if (first_fault.message)
        *error = first_fault;
    return !first_fault.message;
}

void file_keep_to_image(void)
{
    kept_to_image = true;
}

static bool is_of_image(int fd)
{
    const long inert = ST_RDONLY | ST_NOSUID | ST_NODEV | ST_NOEXEC;
    struct statfs system;
    if (fstatfs(fd, &system) < 0)
        return false;
    errno = EXDEV;
    return (system.f_flags & inert) == inert && system.f_type != PROC_SUPER_MAGIC && system.f_type != SYSFS_MAGIC;
}

int file_open_regular(const char *path, struct error *error)
{
    const int fd = file_calls->open(path);
    struct stat status;
    if (fd < 0 || file_calls->fstat(fd, &status) < 0 || (kept_to_image && !is_of_image(fd))) {
        note_failure(path);
        error_set(error, true, "cannot read %s", path);
    } else if (!S_ISREG(status.st_mode)) {
        error_set(error, false, "%s is not a regular file", path);
    } else {
        return fd;
    }
    close_fd(&fd);
    return -1;
}

ssize_t file_read_at(int fd, uint64_t offset, void *data, size_t size)
{
    if (offset > INT64_MAX)
        return 0;
    const ssize_t count = file_calls->pread(fd, data, size, (off_t)offset);
    if (count < 0)
        note_failure("a part of a file");
    return count;
}

uint64_t file_size(int fd)
{
    struct stat status;
    return file_calls->fstat(fd, &status) == 0 ? (uint64_t)status.st_size : 0;
}

void *file_map(int fd, uint64_t offset, size_t size)
{
    void *mapped = file_calls->map(fd, (off_t)offset, size);
    if (mapped != MAP_FAILED)
        return mapped;
    note_failure("a part of a file");
    return NULL;
}

bool file_read_fd(int fd, size_t most, struct bytes *content, struct error *error)
{
    const size_t expected = file_size(fd);
    size_t room = expected && expected <= most ? expected + 1 : 2 * KIB;
    struct bytes got = {.data = reallocate(NULL, room + 1, 1)};
    while (expected <= most && got.size <= most) {
        const ssize_t count = TEMP_FAILURE_RETRY(file_calls->read(fd, got.data + got.size, room - got.size));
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
    if (fd < 0)
        return false;
    if (file_read_fd(fd, most, content, error))
        return true;
    errno = error->code;
    note_failure(path);
    return fail_within(error, "%s", path);
}

char *file_text(const char *path, size_t most)
{
    struct bytes content;
    return file_read(path, most, &content, &(struct error){0}) ? content.data : NULL;
}

char *file_text_after(const char *path, const char *marker, size_t most)
{
    return file_part_after(path, 0, UINT64_MAX, marker, most);
}

char *file_part_after(const char *path, uint64_t start, uint64_t size, const char *marker, size_t most)
{
    scoped_fd const int fd = file_open_regular(path, &(struct error){0});
    const size_t length = strlen(marker);
    char block[64 * KIB];
    ssize_t count;
    for (uint64_t at = start;
         fd >= 0 && at - start < size && (count = file_read_at(fd, at, block, sizeof block)) > (ssize_t)length;) {
        const char *found = memmem(block, (size_t)count, marker, length);
        if (found) {
            char *text = allocate(most + 1, 1);
            return file_read_at(fd, at + (size_t)(found - block) + length, text, most) < 0 ? NULL : text;
        }
        at += (size_t)count - length;
    }
    return NULL;
}

struct strings directory_names(const char *path)
{
    struct strings names = {0};
    DIR *directory = file_calls->opendir(path);
    for (const struct dirent *entry; directory && (errno = 0, entry = file_calls->readdir(directory));)
        if (!equal(entry->d_name, ".") && !equal(entry->d_name, ".."))
            PUSH(names, copy_part(entry->d_name, NAME_MAX));
    const int cause = errno;
    if (directory)
        file_calls->closedir(directory);
    strings_sort(names);
    errno = cause;
    note_failure(path);
    return cause ? (struct strings){0} : names; /* part of a listing would pass for all of it */
}

bool listing_open(const char *path, struct listing *listing)
{
    DIR *directory = file_calls->opendir(path);
    if (directory && kept_to_image && !is_of_image(dirfd(directory))) {
        file_calls->closedir(directory);
        directory = NULL;
        errno = EXDEV;
    }
    if (!directory)
        note_failure(path);
    listing->directory = directory;
    return directory != NULL;
}

bool listing_next(const struct listing *listing, struct listed *item)
{
    for (const struct dirent *entry; (errno = 0, entry = file_calls->readdir(listing->directory));) {
        if (equal(entry->d_name, ".") || equal(entry->d_name, ".."))
            continue;
        /* Some file systems do not give the type with the name. */
        struct stat status = {.st_mode = (mode_t)DTTOIF(entry->d_type)};
        if (entry->d_type == DT_UNKNOWN)
            listing_status(listing, entry->d_name, &status);
        *item = (struct listed){.name = entry->d_name, .type = status.st_mode & S_IFMT};
        return true;
    }
    note_failure("a folder's names");
    return false;
}

bool listing_status(const struct listing *listing, const char *name, struct stat *status)
{
    if (file_calls->status_in(listing->directory, name, status) == 0)
        return true;
    note_failure(name);
    return false;
}

ssize_t listing_peek(const struct listing *listing, const char *name, void *head, size_t size)
{
    const ssize_t count = file_calls->peek_in(listing->directory, name, head, size);
    if (count < 0)
        note_failure(name);
    return count;
}

void listing_close(const struct listing *listing)
{
    file_calls->closedir(listing->directory);
}

bool file_link_status(const char *path, struct stat *status)
{
    if (file_calls->lstat(path, status) == 0)
        return true;
    note_failure(path);
    return false;
}

char *file_link_target(const char *path)
{
    char target[PATH_MAX];
    const ssize_t length = file_calls->readlink(path, target, sizeof target);
    if (length < 0) {
        note_failure(path);
        return NULL;
    }
    return copy_part(target, (size_t)length);
}

uint64_t file_system_size(const char *folder)
{
    scoped_fd const int fd = open(folder, O_RDONLY | O_CLOEXEC | O_DIRECTORY);
    struct statfs system;
    return fd >= 0 && fstatfs(fd, &system) == 0 ? system.f_blocks * (uint64_t)system.f_bsize : 0;
}

bool file_status(const char *path, struct stat *status)
{
    if (!path)
        return false;
    if (file_calls->stat(path, status) == 0)
        return true;
    note_failure(path);
    return false;
}

/* glob passes over most errors, so it gets calls that note them. */
static void *noting_opendir(const char *path)
{
    DIR *directory = file_calls->opendir(path);
    if (!directory)
        note_failure(path);
    return directory;
}

static struct dirent *noting_readdir(void *directory)
{
    errno = 0;
    struct dirent *entry = file_calls->readdir(directory);
    note_failure("a folder's names");
    return entry;
}

static void close_directory(void *directory)
{
    file_calls->closedir(directory);
}

static int noting_stat(const char *path, struct stat *status)
{
    return file_status(path, status) ? 0 : -1;
}

static int noting_lstat(const char *path, struct stat *status)
{
    return file_link_status(path, status) ? 0 : -1;
}

struct strings paths_matching(const char *pattern)
{
    struct strings paths = {0};
    glob_t found = {.gl_opendir = noting_opendir,
                    .gl_readdir = noting_readdir,
                    .gl_closedir = close_directory,
                    .gl_stat = noting_stat,
                    .gl_lstat = noting_lstat};
    if (glob(pattern, GLOB_ALTDIRFUNC, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            PUSH(paths, found.gl_pathv[i]);
    return paths;
}

bool is_regular_file(const char *path)
{
    struct stat status;
    return file_status(path, &status) && S_ISREG(status.st_mode);
}

bool is_directory(const char *path)
{
    struct stat status;
    return file_status(path, &status) && S_ISDIR(status.st_mode);
}

char *path_real(const char *path)
{
    if (!path)
        return NULL;
    char real[PATH_MAX];
    if (file_calls->realpath(path, real))
        return copy_part(real, sizeof real);
    note_failure(path);
    return NULL;
}

static char *follow_links(const char *root, const char *path, bool must_exist)
{
    const char *inside = "/";
    for (unsigned links = 0; *(path += strspn(path, "/"));) {
        const char *name = copy_part(path, strcspn(path, "/"));
        path += strlen(name);
        if (equal(name, "."))
            continue;
        const char *next = equal(name, "..") ? path_parent(inside) : path_join(inside, name);
        char target[PATH_MAX] = "";
        if (file_calls->readlink(path_join(root, next), target, sizeof target - 1) < 0) {
            note_failure(next);
            if (errno != EINVAL && must_exist)
                return NULL;
            inside = next;
        } else if (++links > MOST_LINKS) {
            return NULL;
        } else {
            if (*target == '/')
                inside = "/";
            path = format("%s/%s", target, path);
        }
    }
    return path_join(root, inside);
}

char *path_real_in(const char *root, const char *path)
{
    return equal(root, "/") ? path_real(path) : follow_links(root, path, true);
}

char *path_reached(const char *path)
{
    return follow_links("/", path, false);
}

const char *path_absolute(const char *path)
{
    if (!path || *path == '/')
        return path;
    return path_join(or_else(path_real("."), "."), path);
}
