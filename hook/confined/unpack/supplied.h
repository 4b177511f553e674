/* The unpacking child's side of the layer cache: it asks its parent for layers, as protocol.h says. Each call adds what
 * the layer took to the budget. */
#pragma once

#include "confined/unpack/layer_file.h"

/* A blob that has been read as a layer. */
struct unpacked {
    bool sound;
    struct error fault; /* when it is not */
    const char *digest; /* of the blob as it is stored */
    uint64_t size;
    struct content_file content;
    struct layer_summary summary;
};

/* NULL unless the parent has that layer, at that size (-1 for any), and the budget allows it. After NULL the caller
 * reads the blob, and so gets the same error as it would with no cache. */
struct unpacked *supplied_find(int channel, const char *digest, int64_t size, struct budget *budget);
/* Has the parent unpack the blob. `*result` is NULL if it declined, and has read nothing. */
bool supplied_read(int channel, const char *digest, struct extent blob, struct budget *budget, struct unpacked **result,
                   struct error *error);
