/* How well each granted GPU suits the container, for a pick. Each is judged as if the container had it alone. */
#pragma once

#include "confined/verdict/situation.h"

/* For a grant that has `to_pick`. One rating for each of its devices. */
struct rating *ratings_reach(const struct situation *situation, const struct grant *grant);
/* The grant that a start on an idle host would get. This is for `check`, which reserves no GPU and assumes that each is
 * free. A grant with nothing to pick is returned as it is. */
const struct grant *ratings_best_grant(const struct situation *situation, const struct grant *grant);
