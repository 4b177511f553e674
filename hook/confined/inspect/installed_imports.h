/* What installed packages import in their turn, from the imports that a command is sure to run. "/" is the image. */
#pragma once

#include "confined/inspect/distributions.h"

/* A module that is sure to be imported, and is not there. */
struct unmet_import {
    struct import import; /* with the module's whole name */
    const char *gone;     /* its file, which the package's record lists; NULL for a package that is not installed */
    bool doubtful;        /* the package that imports it may have a way of its own to find it */
};

struct installed_imports {
    struct strings packages; /* the top-level names that are reached */
    struct strings modules;  /* those that one package imports of another, with their dots */
    struct strings compiled; /* the files of the compiled modules among all that is imported */
    LIST(struct unmet_import) unmet;
    bool cut_short;
};

/* Follows only statements at the top level of a module. That takes some thousands of reads, so a start does not ask. */
struct installed_imports installed_imports_follow(const struct python *python, const struct imports *imports,
                                                  const struct installation *installation);
