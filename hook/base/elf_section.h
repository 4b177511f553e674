/* ELF data that lies in named sections. */
#pragma once

#include "base/memory.h"

/* A copy of the section with a NUL after it; empty when the file has none, or it is larger than `most`. */
struct bytes elf_section(const char *path, const char *name, size_t most);
/* The newest GLIBC_ version that a file names: for a library the version that it needs, and for libc itself the version
 * that it provides. NULL when it names none. */
const char *elf_glibc_version(const char *path);
