/* The child that unpacks an image. Under seccomp, it reads the manifests, gets each layer from its parent or unpacks
 * it itself, and builds a tree in memory. Then it serves that tree (confined/tree/server.h) on the same channel. */
#pragma once

#include "base/child.h"
#include "confined/unpack/protocol.h"

#include <stdint.h>

struct unpack_input {
    int channel;
    enum unpack_source source;
    const char *reference;    /* which image of several; may be NULL */
    const char *architecture; /* which platform of several, as OCI spells it */
    bool no_other;            /* read no layer of an image for another architecture */
    uint64_t most_bytes;      /* from --max-size, or 0 */
    bool cached;              /* the parent answers the questions about layers */
};

/* Takes an unpack_input, and talks as protocol.h says. Its own answer is only ever an error. */
child_work unpack_and_serve;
