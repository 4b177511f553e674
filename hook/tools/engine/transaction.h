/* One run of `setup` as a transaction: all of its changes are made and accepted by the engine, or none is.
 *
 * The records are written first, and marked unfinished. They then let each file be reverted both as it was and as it
 * will be, so after a kill at any point the next set-up or undo starts from the admin's own values. Our settings are
 * written before the engine's files and reverted after them, so an engine never runs the hook without the restrictions
 * that those settings hold. */
#pragma once

#include "tools/engine/engine.h"

/* Takes the lock that keeps runs apart. Returns its descriptor, which the caller closes, or -1. */
int transaction_lock(const struct engine *engine, struct error *error);
/* Writes a planned wiring. `opinion` receives what the engine says of the result. */
bool transaction_run(struct wiring *wiring, struct engine_opinion *opinion, struct error *error);

/* Asks the engine about the files as they are, and adds what follows to the wiring's findings. True if it accepts. */
bool wiring_verify(struct wiring *wiring);
/* The same for files that are not written yet, without the engine. */
void wiring_foresee(struct wiring *wiring);
