/* AMD and Intel GPUs. Their user space lives in the image, so a GPU is little more than its nodes, whose names can
 * change at any boot and are looked up at each start. */
#pragma once

#include "model/host.h"

void other_gpus_find(struct host *host);
