/* The host's Vulkan drivers for AMD, Intel and the processor, with every library that they load. */
#pragma once

#include "model/host.h"
#include "root/host/cache.h"

/* The libraries that the host's manifests name, as written. */
struct strings vulkan_drivers_named(const struct host *host, bool other_vendors);
/* Adds the drivers and their dependencies to `mesa`. The C library is left out: an image can only use its own. */
void vulkan_drivers_find(struct strings drivers, struct mesa *mesa, struct watch *watch);
