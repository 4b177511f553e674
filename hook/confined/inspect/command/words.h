/* The words of a shell script: quotes, variables and substitutions. Any text is safe to pass. */
#pragma once

#include "confined/inspect/command/scope.h"

struct expansion {
    struct scope *scope; /* NULL to pass over a word without expanding it */
    /* What the commands in a $(...) print. */
    const char *(*substitute)(void *context, const char *commands);
    void *context;
    size_t *budget;             /* bytes that may still be made; at 0, every word is unknown */
    struct strings *parameters; /* gets what stands inside each ${...} that is expanded; may be NULL */
    bool strict;                /* an unset variable is an error, as after `set -u` */
    const char **unset;         /* gets the name of a variable at which the shell stops, since it is not set */
};

/* Takes the cost off a budget. False once nothing is left. */
bool budget_spend(size_t *budget, size_t cost);
/* Whether the character ends a word that is not quoted. */
bool word_ends_at(char character);
/* Reads the word at `*at` and moves past it. Adds the fields that it expands to: exactly one unless `split`. */
void word_read(const char **at, const struct expansion *expansion, bool split, struct strings *fields);
/* Just past the bracket that closes the one at `text`, or the end of the text. */
const char *word_past_brackets(const char *text);
