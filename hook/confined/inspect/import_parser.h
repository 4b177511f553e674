/* Finds the import statements in the text of a Python source. It reads no file. */
#pragma once

#include "base/text.h"

struct import {
    const char *module; /* with its dots */
    const char *folder; /* the folder that a relative import starts from; NULL for any other */
    const char *source; /* the file that has the statement */
    bool sure;          /* it runs whatever happens, and not inside a function, an `if` or a `try` */
    bool guarded;       /* it is within a `try`, so its failure may be caught */
    bool plain;         /* it is within a function or `if __name__`, and under no other condition */
    bool in_main;       /* it is `plain`, within `if __name__` or a function named main, and before any `return` */
    bool member;        /* it is a name after `from`'s `import`, and so may be no module */
    bool followed;
    const char *arm; /* in an arm of a switch, `if backend() == "jax":`, the word; set only with `only_sure` */
};

/* Starts zeroed. */
struct imports {
    LIST(struct import) all;
    void *seen;
    struct strings sure, possible; /* top-level names; `possible` has those of `sure` too */
    struct strings own, foreign;   /* the top-level names that are the application's own modules, and the rest */
    struct strings folders;        /* where its own modules lie */
    struct strings sources, texts; /* the files that were read, and what they and `-c` hold */
    struct strings roots, scripts; /* the sources that the command names, and those of them that run as __main__ */
    size_t bytes;
    struct strings absent;  /* the scripts that the command names, and that are not in the image */
    struct strings modules; /* that `-m` runs */
    bool only_sure;         /* set by the caller: collect only sure imports and those of arms, and only into `all` */
    bool interactive;       /* a person types the program */
    bool hosted;            /* the program is an installed tool with no script, which may run anything */
    bool cut_short;         /* there are more sources, or larger ones, than are read */
};

/* Adds the imports of one source. Any text is safe to pass. */
void imports_parse(const char *text, const char *source, bool sure, struct imports *imports);

/* Adds the imports of each top-level `try` that lets their failure end the program: its handler raises or exits, or it
 * has none for ImportError. */
void imports_parse_required(const char *text, struct imports *imports);

/* Whether importing the source changes where Python looks for modules. Functions and classes count only in an
 * __init__.py, since those of any other module are seldom called as it is imported. */
bool source_changes_path(const char *text, bool is_init);

/* Adds one import, unless it is already there or a limit is reached. */
void imports_add(struct import import, struct imports *imports);
/* The length of the dotted name, such as "numba.cuda", with which the text starts. */
size_t dotted_length(const char *text);
