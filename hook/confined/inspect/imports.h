/* The modules that a Python command imports, as far as the application's own sources say. */
#pragma once

#include "confined/inspect/import_parser.h"
#include "confined/inspect/python.h"

/* Adds what `python -m`, `-c` or a script imports, and what the application's own modules do. */
void imports_read(const struct entry *entry, const struct python *python, struct imports *imports);
/* Whether the import is sure, or is in the main part of the command's script. A start uses only `import->sure`. */
bool import_will_run(const struct imports *imports, const struct import *import);
/* Whether that module, such as "numba.cuda", or one within it is imported. */
bool imports_have(const struct imports *imports, const char *module);
/* Whether a source has a string that ends in that file name, as one does that starts a program or opens a library. */
bool imports_name_file(const struct imports *imports, const char *name);
/* Whether a source contains one of the phrases, which are separated by "|". */
bool imports_say(const struct imports *imports, const char *phrases);
/* Whether the sources import modules by computed names, or start programs. */
bool imports_are_dynamic(const struct imports *imports);
/* Whether the sources change where Python looks for modules, or install some. */
bool imports_change_path(const struct imports *imports);
