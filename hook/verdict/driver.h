/* Whether the host's driver can serve at all, and has the parts that a request needs. */
#pragma once

#include "verdict/verdict.h"

/* False, with a refusal that names the cause, unless the driver is ready. */
bool driver_judge(const struct host *host, struct findings *findings);
/* Libraries and nodes for the verdict's capabilities and GPUs. */
void driver_judge_parts(const struct host *host, struct verdict *verdict);
