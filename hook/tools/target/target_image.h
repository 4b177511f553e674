/* An image of Docker's or Podman's. It is read in place where its store allows that, and otherwise exported from a
 * container that is created but never started. */
#pragma once

#include "tools/target/image_server.h"

/* "docker" or "podman" for that word in any letter case, else NULL. */
const char *engine_named(const char *word);
/* A NULL `engine` is whichever has the image. Nothing is pulled. Returns what `ENGINE image inspect` says of it. */
json_t *engine_image_read(const char *name, const char *engine, struct unpack_input input, struct image_server *server,
                          struct error *error);
