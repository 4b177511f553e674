/* Imported modules that have been deleted from their package, as its record shows. "/" is the image. */
#pragma once

#include "confined/inspect/distributions.h"

/* A module that is sure to be imported, and is not there. */
struct unmet_import {
    struct import import; /* with the module's whole name */
    const char *gone;     /* its file, which the package's record lists; NULL for a package that is not installed */
    bool doubtful;        /* some package may have a way of its own to provide it */
};

struct unmet_imports {
    struct unmet_import *items;
    size_t count;
};

/* `name` is a top-level package in `site`. `absent` maps each of its modules that has no file, as "torch/testing", to
 * the struct import that asks for it. */
struct unmet_imports deleted_modules(const struct installation *installation, const char *site, const char *name,
                                     void **absent);
