/* The modules that a Python command imports, as far as the application's own sources say. */
#pragma once

#include "confined/inspect/python.h"

struct import {
    const char *module; /* with its dots */
    const char *folder; /* that a relative import starts from; NULL for any other */
    const char *source; /* that has the statement */
    bool sure;          /* it runs whatever happens, and not inside a function, an `if` or a `try` */
    bool guarded;       /* it is within a `try`, so its failure may be caught */
    bool plain;         /* it is within a function or `if __name__`, and under no other condition */
    bool in_main;       /* and that is `if __name__` or a function named main, before any `return` */
    bool member;        /* it is a name after `from`'s `import`, and so may be no module */
    bool followed;
};

/* Starts zeroed. */
struct imports {
    LIST(struct import) all;
    void *seen;
    struct strings sure, possible; /* top-level names; `possible` has those of `sure` too */
    struct strings own, foreign;   /* those of them that are among the application's own modules, and that are not */
    struct strings folders;        /* where its own modules lie */
    struct strings sources, texts; /* the files that were read, and what they and `-c` hold */
    struct strings roots, scripts; /* the sources that the command names, and those of them that run as __main__ */
    size_t bytes;
    struct strings absent;  /* the scripts that the command names, and that are not in the image */
    struct strings modules; /* that `-m` runs */
    bool only_sure;         /* set by the caller: no other import is wanted, nor any list but `all` */
    bool interactive;       /* a person types the program */
    bool hosted;            /* the program is an installed tool with no script, which may run anything */
    bool cut_short;         /* there are more sources, or larger ones, than are read */
};

/* Adds what `python -m`, `-c` or a script imports, and what the application's own modules do. */
void imports_read(const struct entry *entry, const struct python *python, struct imports *imports);
/* Adds the imports of one source. Any text is safe to pass. */
void imports_parse(const char *text, const char *source, bool sure, struct imports *imports);

/* Whether it is sure, or in the main part of the command's script. Only `check` and `inspect` go by the latter. */
bool import_will_run(const struct imports *imports, const struct import *import);
/* Whether that module, such as "numba.cuda", or one within it is imported. */
bool imports_have(const struct imports *imports, const char *module);
/* Whether a source has a string that ends in that file name, as one does that starts a program or opens a library. */
bool imports_name_file(const struct imports *imports, const char *name);
/* Whether a source holds one of the phrases, which bars separate. */
bool imports_say(const struct imports *imports, const char *phrases);
/* Whether the sources import modules by computed names, or start programs. */
bool imports_are_dynamic(const struct imports *imports);
/* Whether the sources change where Python looks for modules, or install some. */
bool imports_change_path(const struct imports *imports);
