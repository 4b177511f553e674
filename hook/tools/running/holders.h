/* The running containers that we serve, from the entries that their starts left (root/start/register.h), or
 * else from their mounts. */
#pragma once

#include "base/json.h"
#include "model/host.h"
#include "tools/running/shares.h"

struct holders {
    json_t *list;          /* as `ps --json` prints it, oldest first; every text is printable */
    struct strings unread; /* folders that this user may not read */
    struct omissions omissions;
};

/* `newest` is the driver version that a container would get after a reboot, or NULL when that is not known. */
struct holders holders_list(const char *newest);
/* The same with a host that was probed, so that mounts also show MIG instances and other vendors' GPUs. */
struct holders holders_on(const struct host *host, const char *newest);
/* The value for `newest`, from the driver of a host that was probed. */
const char *newest_driver(const struct driver *driver);

/* These also take a record of the log. */
/* "web (0123456789ab)", "team/job/main (0123456789ab)", or less where less is known. */
const char *holder_label(json_t *holder);
/* Whether a word is the start of its id. */
bool holder_has_id(json_t *holder, const char *word);
/* Whether a word is its whole id, its name, its pod, NAMESPACE/POD or NAMESPACE/POD/NAME. */
bool holder_has_name(json_t *holder, const char *word);
/* Whether a word is part of one of those, in any letter case. */
bool holder_has_similar_name(json_t *holder, const char *word);
/* Its GPUs in short: "0", "0:1" for a MIG instance, "amd0". */
struct strings holder_gpus(json_t *holder);
