/* The compilers of CUDA's toolkit that an image holds. "/" is the image, and nothing is run. */
#pragma once

#include "confined/inspect/binary.h"

/* The CUDA release of a ptxas, nvcc, libnvvm or NVRTC, such as "12.9". Only the major, or NULL, when it does not say.
 */
const char *toolkit_release(const struct reading *reading, const char *path);
/* The library of built-ins that this NVRTC opens by name, if the image lacks it; otherwise NULL. A start does not look.
 */
const char *toolkit_absent_builtins(const struct reading *reading, const char *nvrtc);
/* The NVRTC that the process has loaded. Its path is NULL when there is none. */
struct compiler toolkit_nvrtc(const struct reading *reading, enum compiler_output output, enum newer_gpu newer);
/* Adds an nvcc that makes cubins for the GPU that it finds, and notes what it lacks. `path` may be NULL. */
void toolkit_add_nvcc(const struct reading *reading, const char *path, struct component *component);
/* For a command whose program is nvcc and that compiles a .cu file. False for any other. */
bool toolkit_inspect_nvcc(const struct reading *reading, struct membership membership);
/* The program that such a command writes, by the name that it gives; or NULL. */
const char *toolkit_nvcc_output(const struct entry *entry);
