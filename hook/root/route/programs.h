/* The names under which engines know this program, and where programs are on this host. */
#pragma once

#include "base/text.h"
#include "model/places.h"

/* The names of NVIDIA's programs, beside NVIDIA_HOOK, that gpu-hook replaces through a link of that name. */
#define NVIDIA_PREFIX "nvidia-"
#define NVIDIA_RUNTIME "nvidia-container-runtime"
#define NVIDIA_CLI "nvidia-container-cli"
#define NVIDIA_CDI_HOOK "nvidia-cdi-hook"
#define NVIDIA_CTK "nvidia-ctk"
/* gpu-hook-runc and gpu-hook-crun are links to this program that act as `gpu-hook runtime`. */
#define WRAPPER_PREFIX "gpu-hook-"
/* Likewise for gVisor, but it steps in only for Docker's --gpus. */
#define GVISOR_PROGRAM "runsc"
#define GVISOR_WRAPPER WRAPPER_PREFIX GVISOR_PROGRAM
/* What systemd gives a service. */
#define SYSTEM_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

/* "Self" is `gpu-hook`, in `gpu-hook-tools` too. */
const char *program_self(void);
const char *program_beside_self(const char *name);
bool program_is_self(const char *path);
/* Every executable of that name in the absolute folders of `search`, in order. */
struct strings programs_in(const char *search, const char *name);
/* The first on PATH, on SYSTEM_PATH, or among the runtimes that CRI-O ships; NULL when there is none. */
const char *program_find(const char *name);
