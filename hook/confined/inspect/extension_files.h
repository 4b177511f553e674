/* Inspects the binaries of one Python package that extensions.c has found, and decides which of them must work. */
#pragma once

#include "confined/inspect/binary.h"
#include "confined/inspect/environment.h"

/* One folder of packages. */
struct site {
    struct reading reading;
    struct environment *environment;
    struct distributions distributions;
    struct strings names; /* folders and files at its top that may have GPU code */
    bool full;
};

/* Whether a file name is that of a shared library or a compiled module. */
bool is_binary_name(const char *name);
/* Adds the components of the package or module `name`, which lies at the top of the site. */
void extension_files_inspect(const struct site *site, const char *name);
