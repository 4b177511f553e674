/* The Python packages that have GPU code and are no framework: PyTorch's extensions, and any other. */
#pragma once

#include "confined/inspect/environment.h"

/* Adds a component for each such package of the environment. A search of the whole image finds them all. A start
 * looks only at the packages that the command imports, those that require PyTorch, and the known ones. */
void extensions_inspect(const struct reading *reading, struct environment *environment);
