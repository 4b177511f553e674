/* The child that unpacks one layer for the cache. It sees the bytes of that layer and nothing else of the image, and
 * can write only that layer's scratch file. So a hostile layer that takes control of the child can falsify only its own
 * cache entry. */
#pragma once

#include "base/child.h"
#include "confined/unpack/budget.h"

struct one_layer_input {
    int blob;    /* a socket, down which the layer comes */
    int scratch; /* empty; becomes a layer_file.h that begins with its summary */
    uint64_t most_bytes;
    struct budget_counts before; /* of the layers below */
};

/* Takes a one_layer_input. It reads the blob to its end, unless a limit is passed. Its first answer is empty, and says
 * that the file is complete. Its second is an array of the ranges that foresight.h names. */
child_work unpack_one_layer;
