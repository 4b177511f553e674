/* Whether the compiled modules that a Python is sure to import would load, also those with no GPU code. */
#pragma once

#include "confined/inspect/environment.h"

/* Adds a component for a module that would not. `first` is the place of the environment's first component. */
void compiled_modules_inspect(const struct reading *reading, const struct environment *environment, size_t first);
