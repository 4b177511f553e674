/* The checks that every framework, extension, program and library gets. */
#pragma once

#include "confined/verdict/judges/context.h"

/* The build, the driver, the kernels, the libraries and cuDNN. */
struct ruling common_judge(struct judge_context *context);
/* For a component that is built for one vendor, in a container that has only other vendors' GPUs. */
struct ruling common_judge_vendor(struct judge_context *context, const char *built_for);
/* Takes the place of every other check when the container gets no libcuda. */
struct ruling common_judge_without_compute(struct judge_context *context);
