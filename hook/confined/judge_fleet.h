/* The confined part of `check` and `inspect`: reads one target once, and judges it against any number of hosts. */
#pragma once

#include "base/child.h"
#include "base/platform.h"
#include "confined/judge_input.h"

struct fleet_input {
    const struct request *request;
    LIST(struct judge_input) hosts;    /* their descriptors are not used */
    int fd;                            /* the root, a tree server's channel or the lone file; -1 to read nothing */
    const char *lone_file;             /* its name, or NULL */
    const struct processor *processor; /* of the image; NULL for this machine's */
    bool describe;
};

/* Takes a fleet_input. Gives each host's first answer in order, then the second answer of each host whose first
 * announced one, and last the description (describe.h), which is empty unless it was asked for. */
child_work judge_fleet;
