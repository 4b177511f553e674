/* One program that a container's command starts, and what it sees. */
#pragma once

#include "confined/image/image.h"

#define USUAL_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

struct entry {
    struct image_options options; /* its own variables, arguments and folder */
    const char *program;          /* with links not yet followed; NULL when it cannot be told */
    bool python;                  /* `program` is a Python interpreter */
    bool stdin_redirected;        /* a script gives it its standard input */
    bool sure;                    /* every path through the scripts starts it */
    bool opaque;                  /* a script or a launcher runs first, and could do more than was followed */
    bool synced;                  /* a launcher first installs the Python packages that its project lacks */
    bool unsettled;               /* something runs first that may install libraries, or say where they are */
};

/* A user as /etc/passwd has it. For one that it lacks, both strings are NULL. */
struct account {
    uid_t uid; /* UNKNOWN_UID for a name that it lacks */
    const char *home, *shell;
};

#define UNKNOWN_UID ((uid_t)-1)

struct interpreter_line {
    struct strings words;
    bool crlf;
};

/* NULL when it is unset or empty. */
const char *entry_variable(const struct entry *entry, const char *name);
/* A path as the process would take it. */
const char *entry_path(const struct entry *entry, const char *path);
/* The program that a shell would run for that name, or NULL. */
const char *entry_search(const struct entry *entry, const char *name);
/* `user` is a name or a number, with or without :GROUP. */
struct account entry_account(const char *user);
/* The uid of an image's USER. An unknown name counts as root. */
uid_t entry_uid_of(const char *image_user);
/* The home of the container's user. */
const char *entry_home(const struct entry *entry);
/* A script's #! line; it has no words for any other file. */
struct interpreter_line entry_interpreter(const char *path);
