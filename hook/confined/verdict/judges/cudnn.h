/* cuDNN: whether the one that a component needs is there, is new enough, and still supports the GPU. */
#pragma once

#include "confined/verdict/judges/context.h"

struct ruling cudnn_judge(struct judge_context *context);
