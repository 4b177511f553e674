/* What the dynamic loader would read from an ELF file. */
#pragma once

#include "base/text.h"

struct elf_file {
    bool native;   /* 64-bit, for this processor */
    bool compat32; /* 32-bit x86 */
    bool shared;   /* ET_DYN */
    bool whole;    /* not truncated: the section table, which comes last, is complete */
    const char *soname;
    struct strings needed;
};

/* False when `path` is no regular ELF file. */
bool elf_file_read(const char *path, struct elf_file *file);
/* A descriptor stays the caller's, and any bytes in the file are safe to pass. */
bool elf_file_read_fd(int fd, struct elf_file *file);
/* Copies the first `size` bytes of an exported variable. */
bool elf_file_variable(int fd, const char *name, void *value, size_t size);
