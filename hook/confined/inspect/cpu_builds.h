/* Finds CPU-only builds of packages that also have a GPU build, from conda's, pip's and npm's records. "/" is the
 * image. */
#pragma once

#include "confined/inspect/command/command.h"
#include "confined/inspect/trail.h"

/* Adds a component of the kind "package" for each such build that the command uses, unless the image has other GPU
 * code that counts. Call it after scan_image and trail_settle. */
void cpu_builds_inspect(const struct reading *reading, const struct command *command, const struct trail *trail);
