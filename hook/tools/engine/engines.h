/* Every engine, and the whole of a wiring. */
#pragma once

#include "tools/engine/engine.h"

/* Ends with NULL. */
extern const struct engine *const engines[];

/* In any letter case, and with or without hyphens. NULL for an unknown name. */
const struct engine *engine_by_name(const char *name);
/* `setup containerd` on a node whose containerd belongs to a distribution means that distribution, and so does a
 * `file` in one of its folders, which is then replaced by what that engine takes. NULL when there are several.
 * `setup docker` by a user who has a rootless daemon means that daemon. */
const struct engine *engine_meant(const struct engine *engine, const char **file, bool undo, struct error *error);

/* Starts from the files as they would be without us, and from the options of the last set-up. */
bool wiring_open(const struct engine *engine, enum wiring_purpose purpose, struct wiring *wiring, struct error *error);
/* Whether the engine's daemon, if it has one, reads that file only when it starts. */
bool wiring_read_at_start(const struct wiring *wiring, const struct change *file);
bool wiring_needs_restart(const struct wiring *wiring);
/* Says what the engine's files and the shared ones should be, for the wiring's purpose. */
bool wiring_plan(struct wiring *wiring, struct error *error);
