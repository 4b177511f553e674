/* Follows a shell script without running anything. What it cannot tell stays unknown: such a condition makes both of
 * its branches possible. Any text is safe to pass, and the work is bounded. */
#pragma once

#include "confined/inspect/command/dialect.h"
#include "confined/inspect/command/words.h"

/* Whether a command is reached, or succeeds. Ordered, so that "and" is the lesser and "or" the greater. */
enum truth {
    NO,
    MAYBE,
    YES,
};

struct shell;

/* Called for each simple command that is reached, except function calls. `settings` are the NAME=value words before
 * it. */
typedef enum truth shell_runner(struct shell *shell, struct strings settings, struct strings words, enum truth reached);

/* Called with a description of each construct that is reached and cannot be followed. */
typedef void shell_lost_handler(struct shell *shell, const char *what);

/* Called for each construct that this shell's dialect lacks. `ends` is true when the container's command is sure to
 * fail there. */
typedef void shell_reject_handler(const struct shell *shell, const char *construct, bool ends);

struct function {
    const char *name, *body;
};

struct shell {
    struct scope scope;
    shell_runner *run;
    shell_lost_handler *lose;
    void *context;
    size_t *budget; /* shared by all the shells of one command */
    unsigned depth;
    LIST(struct function) functions;
    const char *output;   /* what a $(...) has printed so far; NULL outside one */
    enum truth continues; /* NO after an exit or an exec, and MAYBE after an exec that is only possible */
    enum truth skips;     /* whether a `continue` has ended this turn of a loop */
    bool returned;
    bool vital;            /* if this command fails, so does the container's */
    bool stops_on_error;   /* after `set -e` */
    bool *writes;          /* set once output goes to a file; may be NULL */
    bool exports_all;      /* after `set -a` */
    bool stdin_redirected; /* the command reads a pipe, a file or a here-document */
    bool forked;           /* the command is part of a pipeline, so its exec ends nothing */
    bool presumed;         /* the command follows "&&", and what came before is only taken to succeed */
    enum dialect dialect;
    shell_reject_handler *reject;        /* needed unless the dialect is bash's */
    shell_reject_handler *miss_variable; /* gets the name of a variable that must be set, and is not; may be NULL */
    bool stops_on_unset;                 /* after `set -u` */
    const char **crlf_file;              /* gets the path of a file of settings whose values end in CR; may be NULL */
};

void shell_follow(struct shell *shell, const char *text, enum truth reached);
/* Adds what the text expands to, as one word. */
void shell_expand(struct shell *shell, const char *text, struct strings *fields);
/* A subshell, with copies of the variables and the functions. */
struct shell shell_fork(const struct shell *shell);
/* As scope_set, for an assignment that may not be reached. */
void shell_set(struct shell *shell, const char *name, const char *value, bool exported, enum truth reached);
