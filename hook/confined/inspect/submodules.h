/* Which of a Python package's binary modules it can do without, by what its own sources do with them. "/" is the image.
 */
#pragma once

#include "base/text.h"

/* The `files` that the package imports only within a `try`, as it does a module that is for some GPUs only. Gives
 * none unless the sources also use one of the other files. This reads every source, so a start does not call it. */
struct strings submodules_optional(const char *package, struct strings files);
/* "vllm.attention._ops" for a file within the package's folder. */
const char *submodule_name(const char *package, const char *path);
