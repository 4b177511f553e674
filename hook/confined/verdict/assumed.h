/* A host that `check` assumes from a driver's version and some GPUs. Unlike a real one, it may be impossible, or newer
 * than our tables. */
#pragma once

#include "confined/verdict/situation.h"

#define ASSUMED_UNKNOWN_FIX                                                                                            \
    "run `gpu-hook info --json >host.json` on the real host and check with `--host host.json`, or upgrade gpu-hook"

/* Refuses a GPU that the driver does not drive, and warns of what the tables lack. */
void assumed_judge(const struct host *host, struct verdict *verdict);
/* Whether the assumed driver is newer than our tables. Its CUDA version is then only a lower bound. */
bool assumed_driver_is_unknown(const struct host *host);
