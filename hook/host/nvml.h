/* Asks NVML what /proc does not show. The library is loaded only in a child, under a deadline. */
#pragma once

#include "host/host.h"

/* Fills the CUDA version and the GPUs, or sets the state. `host->files` must hold libnvidia-ml. */
void nvml_query(struct host *host, unsigned timeout_ms);
