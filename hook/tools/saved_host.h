/* The saved-host format: what `info --json` prints and `check --host` reads. docs/reference/json.md describes it.
 * Members may be added; a reader passes over those it does not know. */
#pragma once

#include "base/json.h"
#include "model/host.h"

/* `host` is this machine. */
json_t *saved_host_write(const struct host *host);
bool saved_host_read(json_t *object, struct host *host, struct error *error);
