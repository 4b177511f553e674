/* Internal: opens the host's files and nodes. Each is opened once, before anything is written, and checked for its
 * type. It is then mounted by that descriptor, so nothing that happens to its path afterwards matters. */
#pragma once

#include "session.h"

struct source {
    int fd; /* O_PATH; -1 for a step that has no source, and for a node that is yet to be made */
    struct stat status;
};

/* Fills one source for each step. They start zeroed, and are closed whatever the result. */
bool graft_open_sources(struct session *session, const struct graft_step *steps, size_t count, struct source *sources);
void graft_close_sources(const struct source *sources, size_t count);
