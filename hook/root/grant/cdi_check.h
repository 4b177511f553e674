/* An engine makes a CDI device's nodes from the spec, by path, before the hook runs. If the GPUs have changed their
 * minors since the spec was written, those paths lead to another GPU. */
#pragma once

#include "model/grant.h"
#include "model/request.h"

/* Refuses such a container, even if it does not select the device that has moved. */
void cdi_check(const struct request *request, const struct host *host, struct grant *grant);
