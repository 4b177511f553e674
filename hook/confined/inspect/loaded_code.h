/* Programs and libraries that get kernels as they run: from NVRTC, from PTX that is held as text, or through OpenCL.
 * Only `check` and `inspect` look for these. */
#pragma once

#include "confined/inspect/binary.h"

/* For a file of the process that links CUDA's or ROCm's libraries. */
void loaded_code_read(const struct reading *reading, const struct loaded *file, struct component *component);
/* For a file that links none, and that the command uses: the program itself, or a package's module. Adds a component if
 * the file opens libcuda or NVRTC by name, or uses OpenCL, and gives whether it has. */
bool loaded_code_inspect(const struct reading *outer, const char *path, struct membership membership);
/* The same for the command's program, which the process has loaded, or else for a library of its own. */
void loaded_code_inspect_program(const struct reading *reading, struct membership membership);
/* Adds the PTX of the .ptx files that a text names. False unless there are some, and all of them are found. */
bool loaded_code_add_files(const struct entry *entry, const char *text, const char *folder,
                           struct component *component);
