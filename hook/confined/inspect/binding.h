/* Checks symbol binding: whether the libraries of a process define the symbols that a file needs. */
#pragma once

#include "confined/inspect/process.h"

/* Whether the file calls a function that loads or compiles kernels at run time. Such kernels are in none of its
 * sections. */
bool binding_loads_kernels(const struct loaded *file);
/* Adds the faults of the file at that index: symbol versions that a library lacks, symbols that one of CUDA's or
 * ROCm's libraries lacks and, if the file extends PyTorch, symbols that PyTorch lacks. */
void binding_check(const struct process *process, size_t index, bool extension, struct link_faults *faults);
