/* Keeps a probe's result in the user's runtime directory, for as long as nothing that it read has changed. */
#pragma once

#include "host/host.h"

/* The paths that a probe depends on. */
struct watch {
    struct strings paths;
    uint64_t stamp;
};

/* Call it before reading `path`, which need not exist. Returns `path`. */
const char *watch_path(struct watch *watch, const char *path);

/* Adds to `host`, and says whether the result may be kept. */
typedef bool host_prober(const struct host_options *options, struct host *host, struct watch *watch);

/* Fills `host` from the cache file `name` if that was made for `key` and still holds; otherwise probes. Simultaneous
 * callers wait for one probe. A cache that cannot be read, written or trusted only costs a probe. */
void cache_fill(const char *name, const char *key, host_prober *probe, const struct host_options *options,
                struct host *host);
