/* Finds the containers that we serve by their mounts, which any user may list. That finds other users' containers, and
 * those whose start could leave no entry, as in an unprivileged LXC container, or whose entry has gone. */
#pragma once

#include "base/json.h"
#include "model/host.h"
#include "root/sharing/owners.h"

/* `holders` is an array of containers, each with a "pid". This adds the containers that it lacks, each with the pid of
 * its oldest process and the GPUs that its mounts show. Returns the users whose mounts were not all read, because their
 * share of the time or of the lines ran out. */
struct uids mounted_add(json_t *holders, const struct host *host);
