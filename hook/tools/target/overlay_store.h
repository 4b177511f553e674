/* Reads an image where it lies, in Docker's or Podman's overlay store. */
#pragma once

#include "tools/target/image_server.h"

/* `description` is what `ENGINE image inspect` says. False when the image lies in another kind of store, on another
 * machine, or where this user may not read it; it can then still be copied. */
bool overlay_store_serve(const char *engine, json_t *description, struct image_server *server);
/* Likewise for Docker's containerd store, which tells an image's folders only for a container of it, and only through
 * containerd's `ctr`. The container can be removed afterwards. */
bool overlay_store_serve_through(const char *engine, json_t *description, const char *container_id,
                                 struct image_server *server);
