/* What bash has, and dash or BusyBox's ash lacks. One of those two is `sh` in most images. */
#pragma once

#include "base/text.h"

/* In order: each dialect lacks everything that the previous one lacks, and more. */
enum dialect {
    DIALECT_BASH, /* and any shell that is not known to lack anything */
    DIALECT_ASH,
    DIALECT_DASH,
    DIALECT_OLD_DASH, /* has no pipefail */
};

struct bashism {
    const char *text; /* the construct; NULL when the shell supports the command */
    bool fatal;       /* the shell exits at it; otherwise only that one command fails */
};

/* `path` is a shell's program, or NULL. */
enum dialect dialect_of(const char *path);
const char *dialect_name(enum dialect dialect);
/* The bashism in a simple command, if any. The command must not be a function call. */
struct bashism dialect_lacks_command(enum dialect dialect, struct strings words, bool stops_on_error);
/* `inside` is what stands between the braces of ${...}. */
bool dialect_lacks_expansion(enum dialect dialect, const char *inside);
