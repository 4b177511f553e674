/* WSL2: one node, /dev/dxg, and a driver that Windows lends through two folders. */
#pragma once

#include "root/host/cache.h"
#include "root/host/options.h"

/* Through this library ROCm reaches Windows. */
#define WSL_ROCDXG "/opt/rocm/lib/librocdxg.so"
#define WSL_TOOLKITS "/mnt/?/Program Files/NVIDIA GPU Computing Toolkit/CUDA/v*"

/* A text that changes with each boot, or NULL when this is not WSL2. */
const char *wsl_identity(void);
/* Fills the files and returns NVIDIA's and AMD's GPUs, or sets the state with the step that failed. */
struct devices wsl_find(const struct host_options *options, struct driver *driver, struct watch *watch);
