/* pip's records: which distribution owns a module, and which distributions the imports of a command lead to.
 * "/" is the image. */
#pragma once

#include "confined/inspect/imports.h"

struct installed {
    struct distribution id;
    const char *record;     /* its .dist-info or .egg-info */
    struct strings modules; /* its top-level modules; a start does not read them, and goes by the distribution's name */
    bool reached;
};

struct installation {
    LIST(struct installed) all;
    bool complete; /* each package that is reached has a record of what it requires */
};

/* A distribution is reached when it is imported, when an imported one has it as an extra, or when a reached one
 * requires it. */
struct installation installation_read(const struct python *python, const struct imports *imports, bool whole);
/* A distribution that owns the module, and a reached one if there is any; or NULL. */
const struct installed *installation_owner(const struct installation *installation, const char *module);
/* The name with which a requirement begins, as metadata_distribution spells it. */
const char *distribution_name(const char *text);
