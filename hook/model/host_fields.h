/* Tables (model/record.h) that describe the parts of a host, for the saved-host format and the host cache. Users' saved
 * hosts hold these member names: add to a table, and never rename or remove. */
#pragma once

#include "model/record.h"

extern const struct field driver_file_fields[], compat_fields[], manifest_fields[], shared_library_fields[],
    toolkit_fields[], node_fields[];
/* The names of `enum driver_state`, ending with NULL. */
extern const char *const driver_state_names[];
