/* Checks that the compiled modules which a Python is sure to import would load, including those with no GPU code. */
#pragma once

#include "confined/inspect/environment.h"

/* Adds a component for each module that would not load. `first` is the index of the environment's first component. */
void compiled_modules_inspect(const struct reading *reading, const struct environment *environment, size_t first);
