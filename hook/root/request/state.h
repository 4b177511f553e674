/* Reads the OCI state that a runtime gives a hook. */
#pragma once

#include "base/error.h"
#include "model/container.h"

struct state {
    const char *id; /* may be NULL */
    pid_t pid;
    const char *bundle;
    bool from_crun;
};

/* A `pid` that the caller has already set stays. */
bool state_read(int fd, struct state *state, struct error *error);
/* The container that it names, from its bundle. */
bool state_container(const struct state *state, struct container *container, struct error *error);
/* "gVisor" or "Kata Containers" when the process is that runtime's sandbox or file server, or NULL. */
const char *sandbox_of_process(pid_t pid);
