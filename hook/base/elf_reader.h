/* Opens a file from base/file.h with libelf, whether the file is a real descriptor or a handle. */
#pragma once

#include <libelf.h>

#include "base/memory.h"

struct elf_reader {
    Elf *elf;            /* NULL after a failure, which libelf's functions accept */
    struct bytes mapped; /* our own mapping of a handle, which libelf cannot read by itself */
};

/* `how` is ELF_C_READ or ELF_C_READ_MMAP. The descriptor stays the caller's. */
struct elf_reader elf_reader_open(int fd, Elf_Cmd how);
void elf_reader_close(const struct elf_reader *reader);
