/* Needs that the image does not declare, as far as inspection found them. */
#pragma once

#include "verdict/verdict.h"

void inferred_judge(const struct situation *situation, struct verdict *verdict);
