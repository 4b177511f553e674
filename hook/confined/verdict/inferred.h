/* Needs that the image does not declare, as far as inspection found them. */
#pragma once

#include "confined/verdict/situation.h"

enum policy inferred_policy(const struct request *request);
/* Tells inspection when to stop reading a file: as soon as it has found a cubin for each granted GPU. */
struct kernel_goal inferred_goal(const struct request *request, const struct grant *grant);

/* Adds the findings, and sets the outcome. */
void inferred_judge(const struct situation *situation, struct verdict *verdict);
