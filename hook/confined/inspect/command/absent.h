/* Reports a program or script that the command names and the image lacks. That always leaves a gap in the
 * inspection. For `check` it is also an obstacle, if the command is sure to fail and nothing suggests that a volume
 * will bring the file. */
#pragma once

#include "confined/inspect/command/shell.h"

/* `name` is as the command has it, and is looked for on PATH unless it has a slash. */
void absent_program(const struct shell *shell, const char *name, enum truth reached);
/* For a script that a shell is to read. Call it before follower_miss or follower_lose, since anything already lost
 * makes the failure uncertain. */
void absent_script(const struct shell *shell, const char *name, enum truth reached);
