/* Paths as text. Nothing here looks at a file. */
#pragma once

#include <stdbool.h>

char *path_join(const char *directory, const char *name);
const char *path_name(const char *path);
char *path_parent(const char *path);
/* Whether `path` is `directory` or lies beneath it, by spelling alone. */
bool path_within(const char *path, const char *directory);
/* Absolute, short enough for the kernel, and with no empty, "." or ".." part. */
bool path_is_plain(const char *path);
/* Whether the path, by its spelling alone, lies in /dev, /proc or /sys. */
bool path_is_kernels(const char *path);
