/* Kernels that are compiled as the code runs: the compiler is there, knows the GPU, and makes what the driver takes. */
#pragma once

#include "confined/verdict/judges/context.h"

/* The compiler that the component would use for that GPU. The host's toolkit stands in for one that the image lacks. */
struct compiler compiler_for(const struct judge_context *context, unsigned sm);
/* For a component that has compilers. It leaves what the image lacks to compiler_judge. */
struct ruling compilers_judge_gpu(struct judge_context *context, const struct device *gpu);
