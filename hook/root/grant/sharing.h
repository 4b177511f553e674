/* Narrows the selected devices on a host that several people share: to a Slurm job's, and to a pick's candidates. */
#pragma once

#include "model/grant.h"
#include "model/request.h"

/* Whether the device belongs to the container's Slurm job. True outside a job, and for a vendor that Slurm's numbers do
 * not refer to. */
bool job_has(const struct request *request, const struct host *host, const struct device *device);
/* Whether the request's pick is one that a start will make. */
bool pick_applies(const struct request *request);
/* After the selection. Sets `to_pick`, and refuses a container that could open GPUs which are not its own.
 * False when it refuses. */
bool sharing_grant(const struct request *request, const struct host *host, struct grant *grant);
