/* gVisor under Docker. Without its flag --nvproxy it skips the hook that --gpus adds, and the container starts with no
 * GPU and no message. With the wrapper in front of it, that container is refused. */
#pragma once

#include "tools/engine/engine.h"

/* `runtimes` is that member of the daemon's settings, which are the content of `file`. */
void gvisor_wrap(struct wiring *wiring, struct change *file, json_t *runtimes);
