/* What installed packages import in their turn, from the imports that a command is sure to run. "/" is the image. */
#pragma once

#include "confined/inspect/deleted_modules.h"

struct installed_imports {
    struct strings packages; /* the top-level names that are reached */
    struct strings modules;  /* those that one package imports of another, with their dots */
    struct strings compiled; /* the files of the compiled modules among all that is imported */
    struct unmet_imports unmet;
    struct strings decided; /* the packages whose choice of a back end is known, and was followed */
    struct strings open;    /* in words: the choices that are not known, and that may fail */
    bool cut_short;
};

/* Follows only statements at the top level of a module, and those in the arms of a switch there. That takes some
 * thousands of reads, so a start does not ask. */
struct installed_imports installed_imports_follow(const struct entry *entry, const struct python *python,
                                                  const struct imports *imports,
                                                  const struct installation *installation);
