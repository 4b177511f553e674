/* Keeps a probe's result in the user's runtime directory, for as long as nothing that it read has changed. */
#pragma once

#include <time.h>

#include "model/record.h"

/* A text that changes with each boot, for keys. */
const char *boot_id(void);

/* The paths that a probe depends on. */
struct watch {
    struct strings paths;
    uint64_t stamp;
    time_t newest; /* the time of the latest change to any of them */
};

/* Call it before reading `path`, which need not exist. Returns `path`. */
const char *watch_path(struct watch *watch, const char *path);

/* Fills `result`, and says whether it is healthy. `earlier` is an outdated result for the same key, or NULL. */
typedef bool cache_prober(const void *input, const void *earlier, void *result, struct watch *watch);

struct cached {
    const char *name; /* of the file */
    const char *key;  /* what, beside the watched paths, the result depends on */
    const struct field *fields;
    size_t size; /* of the result */
    cache_prober *probe;
    const void *input;
    bool only_faults; /* for what can change unseen: a healthy result is never kept, and callers do not take turns */
};

/* The result from the cache if that still holds, or else from a probe. Simultaneous callers wait up to `wait_ms`, and
 * share one probe. A fault may pass, so an unhealthy result serves only the callers that were waiting for it.
 * A cache that cannot be read, written or trusted only costs a probe. */
typedef void *cache_getter(const struct cached *cached, unsigned wait_ms);
cache_getter cache_get;
/* Always probes, and holds up no start. It stores nothing, but drops a cached result that the probe contradicts. */
cache_getter cache_bypass;

/* A start may probe in several processes: Podman's precreate stage, the runtime wrapper and the hook. A driver that
 * hangs would cost each of them the whole deadline. So a process that has met a fault passes on a mark, which is the
 * time at which its lookup began. The next process resumes from that mark, and gets the same fault from the cache. The
 * mark is NULL while there has been no fault. */
#define OPTION_FAULT_MARK "fault-mark"
const char *cache_fault_mark(void);
void cache_resume_from(const char *mark);

/* Looking at every watched path takes a while, and a start has time for it later, when it waits for the confined child.
 * Between these two calls, cache_get hands out results unchecked. If the second returns false, one of them was
 * outdated, and whatever was built on them must be thrown away. */
void cache_postpone_checks(void);
bool cache_catch_up(void);

/* For a process in a container's cgroup, which may see only some of the GPUs. What it finds would push out the result
 * that serves every other start, so from now on nothing is stored. */
void cache_only_read(void);
