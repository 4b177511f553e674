/* The dry runs of `check` and `inspect`: a start up to its first write, for one target on each host of a fleet. */
#pragma once

#include "root/start/assess.h"
#include "tools/fleet/fleet_host.h"
#include "tools/target/target.h"

struct dry_run {
    const char *target; /* as the user named it */
    const struct fleet_host *host;
    const char *error;             /* why the target could not be read, or NULL */
    struct assessment *assessment; /* never NULL; equal hosts share one */
};

/* Row by row: each target against every host. */
struct dry_runs {
    struct dry_run *items;
    size_t count;
};

/* Adds a row. The target is read once; or, if it is for several platforms, once for each that the fleet has. */
void dry_run_target(const struct target_options *options, const char *name, const struct settings *settings,
                    const struct fleet *fleet, struct dry_runs *runs);
/* As dry_run_target, for a target that is already open. Returns the description of confined/describe.h, or NULL after a
 * failure. */
json_t *dry_run_described(struct target *target, const char *name, const struct settings *settings,
                          const struct fleet *fleet, struct dry_runs *runs, struct error *error);

/* What a cell means for the exit status and the reports. */
enum standing {
    STANDING_RUNS,       /* natively or through PTX */
    STANDING_UNDECIDED,  /* unknown, running in part, or asking for no GPU: only --strict fails it */
    STANDING_FAILS,      /* refused, or cannot run */
    STANDING_UNREADABLE, /* the target could not be read */
};

enum standing dry_run_standing(const struct dry_run *run);
/* "refused", "served", "untouched", "error", or "unknown" for a host whose GPUs are unknown. */
const char *dry_run_verdict(const struct dry_run *run);
/* A word or three for a table. */
const char *dry_run_cell(const struct dry_run *run);
/* Why the target's code was not judged; NULL when it was, or when a refusal or an error says all. */
const char *dry_run_why_undecided(const struct dry_run *run);
