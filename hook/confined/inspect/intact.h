/* Checks that the packages which the command reaches still have the files and the requirements that their records
 * list. Code may ask for any of those at run time, so each missing one is a gap. "/" is the image. */
#pragma once

#include "confined/inspect/trail.h"

/* `loaded` has the files that the command is seen to load, and `uid` is its user. It reads every record, so a start
 * does not ask. */
void intact_inspect(const struct reading *reading, const struct trail *trail, struct strings loaded, uid_t uid);
