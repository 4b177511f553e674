/* A host that `check` judges against. */
#pragma once

#include "base/platform.h"
#include "model/host.h"

struct fleet_host {
    const char *name;
    const struct host *host;           /* NULL for the live one, and when `unknown` is set. Equal ones may be shared */
    const struct processor *processor; /* NULL when it is not known */
    const char *unknown;               /* why nothing can be said of its GPUs, or NULL */
    const char *product;               /* with `unknown`: the GPU's name, machine type or label; or NULL */
};

struct fleet {
    LIST(struct fleet_host) hosts;
    size_t without_gpu; /* nodes that were left out */
    bool from_files;    /* and not from the command line, so the hosts have names of their own */
    bool open_ended;    /* a folder or a cluster gave them, so their number may vary */
};
