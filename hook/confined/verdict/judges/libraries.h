/* What would stop the loader: a library that is missing, or that lacks a symbol. */
#pragma once

#include "confined/verdict/judges/context.h"

struct ruling libraries_judge(struct judge_context *context);
/* Whether the container gets a library of NVIDIA's driver: it needs the capability, and the host needs the file. */
struct ruling libraries_judge_drivers(struct judge_context *context, const char *soname, const char *user);
/* "nvidia-cublas-cu12": the pip package of one of CUDA's libraries, or NULL for a CUDA that has none. */
const char *libraries_wheel(const char *soname, const char *cuda);
/* ", and then add FOLDERS to LD_LIBRARY_PATH" for a package that does not look in those libraries' wheels; else "". */
const char *libraries_after_pip(const struct component *component, struct strings sonames);
