/* What is wrong with a host, whatever a container asks of it. Give these a probe of everything. */
#pragma once

#include "model/capability.h"
#include "model/finding.h"
#include "model/host.h"
#include "model/settings.h"

/* A host is warned of when it lacks one of these. Most driver installations leave the others out. */
#define USUAL_CAPABILITIES (CAN_DEFAULT | CAN_GRAPHICS | CAN_VIDEO)

/* False, with a finding that names the cause, unless NVIDIA's driver is ready or the host has only other vendors' GPUs.
 */
bool host_can_serve(const struct host *host, struct findings *findings);
/* False while a fault of the driver hides GPUs that are there, so that no list of them should be saved. */
bool host_lists_its_gpus(const struct host *host);
void host_problems(const struct host *host, const struct settings *settings, struct findings *findings);
