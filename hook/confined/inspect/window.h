/* A small read buffer, which serves nearby reads of a file from one system call. The descriptor stays the caller's. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    WINDOW_BYTES = 2048
};

struct window {
    int fd;
    uint64_t offset;
    size_t size;
    char data[WINDOW_BYTES];
};

void window_open(struct window *window, int fd);
/* All of `size` bytes, or false. */
bool window_read(struct window *window, uint64_t offset, void *data, size_t size);
/* Copies the string that lies there, cut to fit. False when the file ends before it begins. */
bool window_string(struct window *window, uint64_t offset, char *text, size_t size);
/* As window_read, straight from the file. */
bool read_exactly(int fd, uint64_t offset, void *data, size_t size);
