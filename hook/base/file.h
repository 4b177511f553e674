/* All reading of the file system: bounded reads, directory listings and the resolving of links. A returned descriptor
 * belongs to the caller. */
#pragma once

#include <dirent.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/path.h"
#include "base/text.h"

/* `scoped_fd int fd = ...` closes the descriptor when it leaves scope. */
#define scoped_fd __attribute__((cleanup(close_fd)))
void close_fd(const int *fd);

/* Several functions here treat an unreadable file as an absent one. This returns false if the system itself has failed
 * any read in this process (an I/O error, no memory), in which case what was found may be incomplete. */
bool file_reads_were_sound(struct error *error);
/* Makes file_reads_were_sound false from now on. errno is the cause. */
void file_note_fault(const char *what);
/* For the sandbox: from now on, a file opens only if its mount is ro,nosuid,nodev,noexec, as the sandbox's own are, and
 * is neither procfs nor sysfs. The runtime has yet to mask parts of those two, and procfs's links can lead to the
 * host. */
void file_keep_to_image(void);

/* Every read in this module goes through these calls, which are the C library's. A sandbox that has no chroot puts its
 * own in their place (confined/tree/client.h), so confined code must not call the C library with a path itself, nor
 * with a file that it has opened. */
extern const struct file_calls {
    int (*open)(const char *path);
    int (*stat)(const char *path, struct stat *status);
    int (*lstat)(const char *path, struct stat *status);
    ssize_t (*readlink)(const char *path, char *target, size_t size);
    char *(*realpath)(const char *path, char *real);
    DIR *(*opendir)(const char *path);
    struct dirent *(*readdir)(DIR *directory);
    int (*closedir)(DIR *directory);
    int (*status_in)(DIR *directory, const char *name, struct stat *status);
    ssize_t (*peek_in)(DIR *directory, const char *name, void *head, size_t size);
    ssize_t (*read)(int fd, void *data, size_t size);
    ssize_t (*pread)(int fd, void *data, size_t size, off_t offset);
    int (*fstat)(int fd, struct stat *status);
    void *(*map)(int fd, off_t offset, size_t size);
} * file_calls;

/* From this number on, a "descriptor" is a handle that only those calls know. No real descriptor is so high. */
enum {
    FILE_FIRST_HANDLE = 1 << 30
};

/* Opens a regular file for reading. Never waits on a FIFO. */
int file_open_regular(const char *path, struct error *error);
/* pread. A failure of the system is noted for file_reads_were_sound, and so is content that was not unpacked. */
ssize_t file_read_at(int fd, uint64_t offset, void *data, size_t size);
/* 0 when it is not known. */
uint64_t file_size(int fd);
/* Maps a part to read, from a multiple of the page size, or gives NULL. It outlives the descriptor, until munmap. */
void *file_map(int fd, uint64_t offset, size_t size);
/* Reads to the end. More than `most` bytes is an error. A NUL follows the data. */
bool file_read_fd(int fd, size_t most, struct bytes *content, struct error *error);
bool file_read(const char *path, size_t most, struct bytes *content, struct error *error);
/* As file_read, for a file that may well be absent: NULL on any failure. */
char *file_text(const char *path, size_t most);
/* The text that follows the first `marker` in a file of any size, up to `most` bytes, or NULL. */
char *file_text_after(const char *path, const char *marker, size_t most);
/* The same, searching only about `size` bytes from `start` on. */
char *file_part_after(const char *path, uint64_t start, uint64_t size, const char *marker, size_t most);

/* The names in a directory, sorted. None when it cannot be read, and errno is then not 0. */
struct strings directory_names(const char *path);

/* A folder that is read one name at a time, in no order, with no memory kept. */
struct listing {
    void *directory;
};

struct listed {
    const char *name; /* valid until the next call; never "." or ".." */
    mode_t type;      /* S_IFREG, S_IFDIR, S_IFLNK and so on */
};

/* On failure, errno says why. */
bool listing_open(const char *path, struct listing *listing);
/* False at the end, and errno is then 0 unless the folder could not be read to it. */
bool listing_next(const struct listing *listing, struct listed *item);
/* These take a name in the folder, and follow no link. They save the lookup of a whole path for each file. */
bool listing_status(const struct listing *listing, const char *name, struct stat *status);
/* Reads the first bytes of a regular file, and gives their number or -1. */
ssize_t listing_peek(const struct listing *listing, const char *name, void *head, size_t size);
void listing_close(const struct listing *listing);

/* The paths that match a shell pattern, sorted. */
struct strings paths_matching(const char *pattern);
/* stat. False for a NULL path. */
bool file_status(const char *path, struct stat *status);
/* lstat. */
bool file_link_status(const char *path, struct stat *status);
/* What a link holds, or NULL when the path is no link. */
char *file_link_target(const char *path);
/* The size in bytes of the file system that a folder lies on, or 0. */
uint64_t file_system_size(const char *folder);
bool is_regular_file(const char *path);
bool is_directory(const char *path);

/* realpath: NULL when the path does not resolve. */
char *path_real(const char *path);
/* As path_real with `root` standing for "/"; the result includes `root`. For trusted trees: it can be raced. */
char *path_real_in(const char *root, const char *path);
/* Where a path leads, whether or not anything is there yet. NULL when its links loop. */
char *path_reached(const char *path);
/* A relative path, from the working directory. NULL stays NULL. */
const char *path_absolute(const char *path);
