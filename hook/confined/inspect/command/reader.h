/* A cursor in the text of a shell script, and the functions that advance it. */
#pragma once

#include "base/text.h"

struct shell;

struct reader {
    struct shell *shell;
    const char *at;
    struct strings documents; /* the words that end the here-documents which follow this line */
    bool vital;               /* if the script fails at this place, so does the container's command */
    unsigned depth;           /* the shell's depth at the top level of this text */
    bool parsed;              /* the shell may get to this line, and so finds a syntax error in any of its branches */
    /* The shell is sure to parse this line, and a syntax error would fail the container's command. */
    bool surely_parsed;
};

/* Moves past spaces, continued lines and a comment. */
void skip_blanks(struct reader *reader);
/* Moves past empty lines and here-documents as well. */
void skip_lines(struct reader *reader);
/* Moves past an operator, or past a keyword that stands alone. False when that is not next. */
bool take(struct reader *reader, const char *token);
/* Whether what comes next closes a list of commands. */
bool ends_list(const struct reader *reader);
