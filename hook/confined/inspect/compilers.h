/* Python packages that compile kernels as they run. Each gets a component that says which compiler it would find. */
#pragma once

#include "confined/inspect/environment.h"

/* For the package of that membership, if it cannot do without Triton or nvcc. */
void compilers_inspect(const struct reading *reading, struct membership membership);
/* For the compilers that the command's own sources use, and the .ptx files that they name. */
void compilers_inspect_imported(const struct reading *reading, const struct environment *environment);
