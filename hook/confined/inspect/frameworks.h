/* Inspects the Python frameworks of known_packages.c. Their version and build files tell more than their binaries
 * do. */
#pragma once

#include "confined/inspect/environment.h"

bool frameworks_present(const struct python *python);
/* Adds a component for each framework of the environment, and sets `environment->torch`. */
void frameworks_inspect(const struct reading *reading, struct environment *environment);
/* The component of that framework in that Python, or NULL. The pointer is valid until a component is added. */
const struct component *frameworks_found(const struct inspection *inspection, const char *kind,
                                         const struct python *python);
