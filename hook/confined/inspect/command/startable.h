/* What keeps a program or script from starting. */
#pragma once

#include "confined/inspect/entry.h"

struct obstacle {
    const char *path;         /* of the program or script; NULL when there is no obstacle */
    const char *interpreter;  /* the interpreter that the image lacks; NULL when the script's lines end in CR LF */
    struct strings searched;  /* for a file that is itself missing: the paths at which it would be found */
    const char *copy;         /* for a missing file: another file of the same name, or NULL */
    const char *mode;         /* for a file that is there and may not be executed: its permissions, in octal */
    const char *closed;       /* for a missing file: a folder on the way to it that the user may not enter, or NULL */
    const char *construct;    /* for a script: what it uses of bash's */
    const char *shell;        /* for `construct`: the shell that runs the script and lacks it */
    const char *variable;     /* for a script: a variable that it requires, and that is not set */
    const char *name_with_cr; /* for a file of settings in CR LF: the name that gets a CR from it */
    bool final;               /* nothing runs after it has failed */
    bool sure;                /* the container's command fails with it */
    bool unsettled;           /* it may work all the same */
};

/* What keeps the program at `path` from starting. A start checks only for a CR on the #! line, which it has read
 * anyway. */
struct obstacle obstacle_of(const struct entry *entry, const char *path, struct interpreter_line line);
/* The loader that an ELF program names, or NULL. */
const char *elf_interpreter(const char *path);
/* Whether a loader is Nix's, Guix's or Homebrew's, which has its cache and its default folder inside its own prefix. */
bool loader_is_private(const char *loader);
