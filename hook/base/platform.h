/* What depends on the processor, and the places that several modules must agree on. */
#pragma once

#include <elf.h>

#if defined(__x86_64__)
#define PLATFORM_CPU "x86_64"
#define PLATFORM_ELF_MACHINE EM_X86_64
#define PLATFORM_LDCACHE_FLAGS 0x0303
#elif defined(__aarch64__)
#define PLATFORM_CPU "aarch64"
#define PLATFORM_ELF_MACHINE EM_AARCH64
#define PLATFORM_LDCACHE_FLAGS 0x0a03
#else
#error "gpu-hook supports x86-64 and arm64"
#endif

#define PLATFORM_TRIPLET PLATFORM_CPU "-linux-gnu"

/* In a container: the tmpfs that holds everything from the host, and the list of links that point into it. */
#define PRIVATE_DIR "/usr/lib/gpu-hook"
#define LINK_RECORD PRIVATE_DIR ".links"
/* How a script that stands for one of the host's programs begins. */
#define LAUNCHER_START "#!/bin/sh\nexec " PRIVATE_DIR "/"
#define CUDA_HOME_DIR "/usr/local/cuda"
#define COMPAT_DIR CUDA_HOME_DIR "/compat"
#define MUSL_PATH_FILE "/etc/ld-musl-" PLATFORM_CPU ".path"
#define PROC_DRIVER_DIR "/proc/driver/nvidia"
