/* Whole writes, atomic replacement, folders and locks. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

bool file_write_fd(int fd, const void *data, size_t size);
/* Writes beside `path` and renames, so that a reader sees the old content or the new. */
bool file_replace(const char *path, const void *data, size_t size, mode_t mode, struct error *error);
bool directory_make(const char *path, mode_t mode, struct error *error);

/* Whoever can open a file can lock it, and so hold up everyone who waits for that lock. The functions below therefore
 * lock only what we own and nobody else may open, and fail at once with EPERM on anything else. Closing the descriptor
 * unlocks. */

/* Opens an empty file that is there only to be locked, and makes it if need be. On failure, errno says why. */
int lock_file_open(const char *path);
/* Takes an exclusive lock, or gives up after `timeout_ms`. */
bool file_lock(int fd, unsigned timeout_ms);
/* The same for one of many locks in one lock file. */
bool file_lock_slot(int fd, uint32_t slot, unsigned timeout_ms);
