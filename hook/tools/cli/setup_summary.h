/* What `setup` prints. */
#pragma once

#include "tools/engine/engine.h"

/* The files that change, what the engine says, and what follows. `verbose` adds each changed line. */
void setup_summarize(const struct wiring *wiring, struct engine_opinion opinion, bool dry_run, bool verbose);
/* The findings and, as the last line, what to do next. */
void setup_conclude(const struct wiring *wiring, bool dry_run);
void setup_print_findings(struct findings findings);
