/* Whether compiled CUDA code runs on one GPU under one driver. Verdicts, fixes and declarations all use this module, so
 * they cannot disagree. */
#pragma once

#include "confined/verdict/sm.h"

struct fit {
    enum sm_fit best;
    /* Why code for this GPU cannot be used, although it is there. */
    const char *too_new;  /* the lowest such version of PTX */
    bool compressed;      /* with zstd */
    const char *disabled; /* the variable that hides it */
};

/* `cuda` is the driver's, and `env` the program's. */
struct fit fit_of(const struct kernels *kernels, unsigned sm, const char *cuda, struct strings env);
/* Whether that driver runs programs of the CUDA that the component was built with. */
bool fit_driver(const struct component *component, const char *cuda);
/* What comes of compiling for one GPU under one driver. */
enum compiled {
    COMPILED_FOR_GPU,
    COMPILED_FOR_OLDER, /* PTX for an older GPU, which the driver compiles again */
    COMPILED_UNKNOWN,
    COMPILED_NO_TARGET,
    COMPILED_TOO_NEW, /* its CUDA major is above the driver's */
    COMPILED_PTX_TOO_NEW,
};

/* The one of its compilers that a component uses for that GPU, or NULL. */
const struct compiler *fit_compiler_for(const struct component *component, unsigned sm);
enum compiled fit_compiler(const struct compiler *compiler, unsigned sm, const char *cuda);
/* Whether every component passes all the checks above. What cannot be judged counts as passing. */
bool fit_all(struct components components, unsigned sm, const char *cuda, struct strings env);

struct sm_target kernels_target(const struct kernel_target *target);
/* "sm_80 sm_90a compute_90" */
const char *kernels_names(const struct kernels *kernels);
