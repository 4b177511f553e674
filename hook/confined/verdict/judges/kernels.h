/* Whether a component's CUDA code runs on each of the GPUs. */
#pragma once

#include "confined/verdict/judges/context.h"

struct ruling kernels_judge(struct judge_context *context);
