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

/* Gets each simple command that is reached, unless it is a function. `settings` are the NAME=value words before it. */
typedef enum truth shell_runner(struct shell *shell, struct strings settings, struct strings words, enum truth reached);

/* Gets, in words, each construct that is reached and is not followed. */
typedef void shell_loser(struct shell *shell, const char *what);

/* Gets each construct that this shell lacks. `ends` when the container's command is sure to fail at it. */
typedef void shell_rejecter(const struct shell *shell, const char *construct, bool ends);

struct function {
    const char *name, *body;
};

struct shell {
    struct scope scope;
    shell_runner *run;
    shell_loser *lose;
    void *context;
    size_t *budget; /* shared by all the shells of one command */
    unsigned depth;
    LIST(struct function) functions;
    const char *output; /* what a $(...) has printed so far; NULL outside one */
    enum truth goes_on; /* NO after an exit or an exec, and MAYBE after an exec that is only possible */
    enum truth skips;   /* whether a `continue` has ended this turn of a loop */
    bool returned;
    bool vital;          /* if this command fails, so does the container's */
    bool stops_on_error; /* after `set -e` */
    bool *writes;        /* set once output goes to a file; may be NULL */
    bool exports_all;    /* after `set -a` */
    bool fed;            /* the command reads a pipe, a file or a here-document */
    bool forked;         /* the command is part of a pipeline, so its exec ends nothing */
    bool presumed;       /* the command follows "&&", and what came before is only taken to succeed */
    enum dialect dialect;
    shell_rejecter *reject;        /* needed unless the dialect is bash's */
    shell_rejecter *miss_variable; /* gets the name of a variable that must be set, and is not; may be NULL */
    bool stops_on_unset;           /* after `set -u` */
    const char **crlf_file;        /* gets the path of a file of settings whose values end in CR; may be NULL */
};

void shell_follow(struct shell *shell, const char *text, enum truth reached);
/* Adds what the text expands to, as one word. */
void shell_expand(struct shell *shell, const char *text, struct strings *fields);
/* A subshell, with copies of the variables and the functions. */
struct shell shell_fork(const struct shell *shell);
/* As scope_set, for an assignment that may not be reached. */
void shell_set(struct shell *shell, const char *name, const char *value, bool exported, enum truth reached);
