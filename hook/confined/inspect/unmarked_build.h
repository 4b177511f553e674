/* Finds a CPU build that no record marks as one: the sources unconditionally ask a compiled Python package for CUDA,
 * and nothing in the image can start CUDA's driver. */
#pragma once

#include "confined/inspect/trail.h"

/* The package's module, or NULL. It may read every program, library and Python source under `folder`. */
const char *unmarked_build_in(const struct environment *environment, const struct scan *scan, const char *folder);
