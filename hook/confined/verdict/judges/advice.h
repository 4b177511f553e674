/* Fixes for CUDA code. Each is offered only if the code would then run on these GPUs, and on the rest of the fleet. */
#pragma once

#include "confined/verdict/judges/context.h"

/* The GPUs that a fix has to serve. */
struct fleet_gpus advice_gpus(const struct judge_context *context);
/* "run `pip install cupy-cuda11x`": a build of that framework. `title` names it. */
const char *advice_install(const struct judge_context *context, const char *kind, const char *title);
/* The same for the component, whatever it is. */
const char *advice_replace(const struct judge_context *context);
/* A clause to append to one of those fixes: ", or install driver 550.54.14 or later", or "; a newer driver alone would
 * not help" and why. It is empty when no host's driver is at fault. */
const char *advice_or_driver(const struct judge_context *context);
/* The fix of another host, if that one needs another build of the framework. Mending the present build's libraries is
 * then wasted work. Otherwise NULL. */
const char *advice_of_other_host(const struct judge_context *context);
