/* One judge for each kind of component. A judge gives a ruling on every path, and does no I/O. */
#pragma once

#include "confined/verdict/judges/context.h"

/* Has the judge of its kind rule on a component. A kind with no judge stays open. */
struct ruling judges_rule(struct judge_context *context, const struct component *component);
