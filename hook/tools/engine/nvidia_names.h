/* The links through which this program answers to the names of NVIDIA's. None replaces a file of NVIDIA's. */
#pragma once

#include "tools/engine/engine.h"

/* The first program of that name on the services' PATH that is not us, or NULL. Our links in `changes` are us. */
const char *nvidia_name_rival(const struct changes *changes, const char *name);
/* Plans one link among the shared files. `path` receives NULL when the name stays with NVIDIA's program. */
bool nvidia_name_link(struct wiring *wiring, const char *name, const char **path, struct error *error);
bool nvidia_names_plan(struct wiring *wiring, struct error *error);

/* Whether we may write the engine's runtime "nvidia". `holder` is the program of the one that it has, in the file
 * `path`, or NULL. Otherwise says why. */
bool nvidia_runtime_is_free(struct wiring *wiring, const char *holder, bool is_default, const char *path);
/* Whether an undo takes away `program` (which may be NULL), because it exists only as our link. The link may in fact
 * stay until the last engine is undone, but that undo no longer knows of this engine. */
bool nvidia_runtime_goes(const struct wiring *wiring, const char *program);
