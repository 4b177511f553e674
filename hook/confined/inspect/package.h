/* Helpers for the code that reads a Python package's files. */
#pragma once

#include "confined/inspect/binary.h"

/* A small file in the package's folder, or NULL. */
const char *package_text(const struct component *component, const char *relative);
/* The first file in a folder of the package whose name starts so and ends in ".so", or NULL. */
const char *package_module(const char *folder, const char *prefix);
/* Notes cuDNN and the libraries, such as "cudart cufft", that a framework loads by name and cannot use a GPU without.
 */
void package_add_runtime(const struct reading *reading, const char *stems, struct component *component);
