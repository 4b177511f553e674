/* Variables, options and statements that hold a framework to the CPU, or hide every GPU from it. Only `check` and
 * `inspect` look. */
#pragma once

#include "confined/inspect/command/command.h"
#include "confined/inspect/trail.h"

/* Adds a component of the kind "switch" for one that is certain. Any other leaves a gap: the program may undo it, or
 * use the GPU through something else. */
void cpu_switches_inspect(struct inspection *inspection, const struct command *command, const struct trail *trail);
