/* A container start, from the runtime's state to the report. */
#pragma once

#include "root/request/state.h"
#include "root/start/report.h"

struct start_options {
    const char *settings_path; /* NULL for the usual place */
    const char *cdi_device;    /* of the hook entry that is running, or NULL */
    const char *relay;         /* as in `struct audience` */
    pid_t caller;
    const char *cdi_hook;    /* the arguments, between spaces, when we run as nvidia-cdi-hook; else NULL */
    const char *driver_root; /* in place of the setting, unless NULL */
};

enum status start_container(int state_fd, const struct start_options *options);
/* The same for a container that is already described. `state` is all zero when no OCI runtime gave one. */
enum status start_described(struct container *container, const struct state *state,
                            const struct start_options *options);
