/* Names and constants that differ between x86-64 and arm64. */
#pragma once

#include <elf.h>

/* Of this machine. */
#if defined(__x86_64__)
#define PLATFORM_CPU "x86_64"
#define PLATFORM_ELF_MACHINE EM_X86_64
#elif defined(__aarch64__)
#define PLATFORM_CPU "aarch64"
#define PLATFORM_ELF_MACHINE EM_AARCH64
#else
#error "gpu-hook supports x86-64 and arm64"
#endif

#define PLATFORM_TRIPLET PLATFORM_CPU "-linux-gnu"

struct processor {
    const char *name, *oci_name; /* "x86_64" and "amd64" */
    const char *triplet;
    uint16_t elf_machine;
    uint32_t ldcache_flags;
};

/* The processor that an image's files are assumed to be built for. It is this machine's, except in the child that
 * `check` or `inspect` starts for an image of another platform. */
extern const struct processor *image_processor;
#define PLATFORM_LDCACHE_FLAGS (image_processor->ldcache_flags)

/* By either name, in any letter case. NULL for any other, and for NULL. */
const struct processor *processor_named(const char *name);
const struct processor *processor_of_machine(unsigned elf_machine);
