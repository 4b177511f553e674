/* Device nodes. Their numbers and names can change at any boot or module load, so they are never cached. */
#pragma once

#include "host/host.h"

#define NODE_CONTROL "/dev/nvidiactl"
#define NODE_MODESET "/dev/nvidia-modeset"
#define NODE_UVM "/dev/nvidia-uvm"
#define NODE_UVM_TOOLS "/dev/nvidia-uvm-tools"

/* Adds the control nodes and those of `host`'s GPUs that exist with the numbers that the kernel now uses. */
void nodes_find(const char *root, struct host *host);
const char *node_of_gpu(const struct gpu *gpu);
/* A character driver's major from the text of /proc/devices, or 0. */
unsigned device_major(const char *devices, const char *driver);
