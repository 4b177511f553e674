/* Python packages that choose their back end by a setting as they are imported. "/" is the image. */
#pragma once

#include "confined/inspect/entry.h"
#include "confined/inspect/import_parser.h"

/* The back end that the package will choose; NULL when that cannot be told. `own` is the application's imports. */
char *back_end_of(const char *package, const struct entry *entry, const struct imports *own);
/* Adds each other package whose variable a source of `package` names, and so may set. */
void back_ends_note_overridden(const char *package, const char *text, struct strings *overridden);
