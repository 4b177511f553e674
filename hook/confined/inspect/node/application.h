/* What one run of Node reaches: the application's own sources, and npm's packages. Only `check` and `inspect` look. */
#pragma once

#include "confined/inspect/binary.h"
#include "confined/inspect/node/npm.h"

struct node_application {
    struct strings files, texts; /* its own files that are imported, and what the sources among them hold */
    struct npm_reach packages;
    bool followed; /* every source and package that it runs was found */
    bool hosted;   /* it is an installed tool with no script, or a prompt, and so may run anything */
    bool dynamic;  /* its sources import by computed names, or start programs */
};

bool entry_is_node(const struct entry *entry);
/* Of `reading->entry`. It adds a component of the kind "import" for each package that is sure to be imported and is not
 * installed, and a gap for what it cannot follow. */
struct node_application node_application_read(const struct reading *reading);
/* Whether one of its sources has that text. */
bool node_application_says(const struct node_application *application, const char *text);
