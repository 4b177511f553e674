/* Edits a container's OCI spec before the container is created. `runtime` and `precreate` both do this. */
#pragma once

#include "base/error.h"
#include "base/memory.h"

/* `*edited` is the spec with what a GPU request needs added, or NULL when it asks for nothing and must stay as it is.
 * Judging is left to the hook, which sees the container's mounts and can report to the user. `option` is added to the
 * hook's arguments, unless NULL. */
bool spec_edit(struct bytes text, const char *bundle, const char *option, const char **edited, struct error *error);
