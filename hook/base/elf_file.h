/* What the dynamic loader would read from an ELF file. */
#pragma once

#include "base/text.h"

struct elf_file {
    bool native;   /* 64-bit, for this processor */
    bool compat32; /* 32-bit x86 */
    bool shared;   /* ET_DYN */
    const char *soname;
    struct strings needed;
};

/* False when `path` is no regular ELF file. */
bool elf_file_read(const char *path, struct elf_file *file);
