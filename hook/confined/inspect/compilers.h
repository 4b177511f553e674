/* Python packages that compile kernels as they run. Each gets a component that says which compiler it would find. */
#pragma once

#include "confined/inspect/environment.h"

/* Adds the compiler of the package that `membership` names, if that package requires Triton or nvcc. */
void compilers_inspect(const struct reading *reading, struct membership membership);
/* For the compilers that the command's own sources use, and the .ptx files that they name. */
void compilers_inspect_imported(const struct reading *reading, const struct environment *environment);
