/* Whether the packages that the command reaches are as their managers' records say: with their files, and with what
 * they require. Code may ask for any of that as it runs, so whatever is lacking is an open obligation.
 * "/" is the image. */
#pragma once

#include "confined/inspect/trail.h"

/* `loaded` has the files that the command is seen to load, and `uid` is its user. It reads every record, so a start
 * does not ask. */
void intact_inspect(const struct reading *reading, const struct trail *trail, struct strings loaded, uid_t uid);
