/* The command that installs a published build of a framework, for the environment's own installer and Python. */
#pragma once

#include "confined/verdict/judges/context.h"

/* "run `pip install cupy-cuda11x`", in the environment of the context's component. NULL when no build serves them all.
 */
const char *install_advise(const struct judge_context *context, const char *kind, struct fleet_gpus gpus);
