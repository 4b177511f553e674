/* Signs that the command uses Vulkan, OpenGL or VA-API. These fall back to the CPU in silence when they find no driver.
 */
#pragma once

#include "confined/inspect/command/follow.h"
#include "confined/inspect/trail.h"

/* Fills in `inspection->graphics`. Call it after the components have been added. It reads files only once it has
 * found a sign. */
void graphics_inspect(const struct reading *reading, const struct command *command, const struct trail *trail);
