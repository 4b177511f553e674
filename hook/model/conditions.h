/* Facts about a starting container that neither its config nor the host's GPU stack shows. Root finds them out for the
 * confined child. */
#pragma once

#include <stdbool.h>

struct conditions {
    bool root_read_only; /* the root file system itself, and not the engine's option, which takes effect later */
    bool root_shared;    /* another container that we serve may be running on the same root */
    bool rules_pinned;   /* crun has fixed the device rules in systemd, where a hook cannot add to them */
};
