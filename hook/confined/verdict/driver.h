/* Whether the host's driver can serve at all, and has the parts that a request needs. */
#pragma once

#include "confined/verdict/situation.h"

/* Why a driver that is not ready cannot serve. */
struct finding driver_fault(const struct host *host);
struct finding gpu_lost(const struct device *gpu);

/* NVIDIA's libraries and nodes for the granted capabilities and devices. */
void driver_judge_parts(const struct situation *situation, struct verdict *verdict);
/* The same for all of the host's devices and capabilities. A missing library is reported only for the `expected`
 * capabilities. */
void driver_judge_all_parts(const struct host *host, unsigned expected, struct findings *findings);
