/* An image outside any engine: an archive, an OCI layout or a registry's, named by a path or as skopeo names it. */
#pragma once

#include "tools/target/image_server.h"

struct stored_image {
    enum unpack_source source;
    const char *path;      /* "-" for standard input; for a registry, the whole name */
    const char *reference; /* which of several images; may be NULL */
};

/* False when the name is of something else. */
bool stored_image_named(const char *name, struct stored_image *image);
/* Returns as image_server_from_layers does, with "Piped" too. */
json_t *stored_image_read(const struct stored_image *image, struct unpack_input input, struct image_server *server,
                          struct error *error);
