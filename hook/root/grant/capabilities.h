/* Which parts of the GPU stack a request gets. */
#pragma once

#include "model/grant.h"
#include "model/request.h"

/* Returns the capabilities that were asked for, and those that they imply. A name that is unknown or barred adds a
 * denial. */
unsigned capabilities_grant(const struct request *request, struct grant *grant);
