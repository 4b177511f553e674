/* A command's result, in the file that the user names. */
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "base/text.h"

/* A name may be mistyped, or forgotten so that an operand takes its place. So a command writes over a file only when
 * the file is empty, or all of it is what that command writes. */
struct output_kind {
    const char *name; /* "a report of `check`" */
    bool (*recognises)(const char *text);
};

/* For `recognises`. */
bool lines_all_begin(const char *text, struct strings prefixes);

/* "-", a device, a pipe or an open descriptor such as /dev/stdout. Output is added to these, and replaces nothing. */
bool output_is_stream(const char *path);
/* Whether writing there would destroy nothing. */
bool output_allowed(const char *path, const struct output_kind *kind, struct error *error);
/* Whether writing to one path would overwrite what was written to the other. */
bool outputs_collide(const char *one, const char *other);
/* Both writers call output_allowed first. output_replace replaces the file in one step, for a program that may read it
 * at any moment. */
bool output_replace(const char *path, const char *text, const struct output_kind *kind, struct error *error);
/* Writes into the existing file, which therefore keeps its owner, mode and links, and may be a mount. */
bool output_overwrite(const char *path, const char *text, const struct output_kind *kind, struct error *error);
