/* A program that the command starts: what it links, and the back ends that it loads from beside itself. */
#pragma once

#include "confined/inspect/binary.h"

/* Inspects `outer->entry->program`, with its libraries and back ends. */
void programs_inspect(const struct reading *outer);
/* Inspects only the program's file and what it links. That is enough for a Python or a small tool. */
void programs_inspect_linked(const struct reading *reading);
