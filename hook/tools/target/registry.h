/* Reads an image from a registry through the user's skopeo, and so with their credentials, mirrors and certificates.
 * skopeo's image proxy passes each layer down a pipe, so that no layer is stored. */
#pragma once

#include "tools/target/image_server.h"

/* `name` starts with "docker://". Returns as image_server_from_layers does. */
json_t *registry_read(const char *name, struct unpack_input input, struct image_server *server, struct error *error);
