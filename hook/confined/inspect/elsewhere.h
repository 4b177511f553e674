/* Adds the GPU code that the search of the whole image found, and that the command was not seen to reach. */
#pragma once

#include "confined/inspect/trail.h"

void elsewhere_inspect(const struct reading *reading, const struct trail *trail);
