/* What a wrapper or a launcher goes on to start. */
#pragma once

#include "confined/inspect/command/scope.h"

struct launch {
    struct strings words; /* the command that it starts; none when it starts none, or that cannot be told */
    bool opaque;          /* it has rules of its own, of which only the usual cases are followed */
    bool exact;           /* `words` and PATH are certain, even though the launcher is opaque */
    bool installs;
    bool syncs; /* it first installs the packages that its project lacks */
    bool activates;
    const char *prefix; /* the environment that it activates; NULL when the image has no such one */
};
