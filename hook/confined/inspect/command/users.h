/* The wrappers that start a command as another user, and what they do to its variables and its working folder. */
#pragma once

#include "confined/inspect/command/scope.h"

/* As gosu does. `user` is a name or a number, with or without :GROUP. */
void user_become(struct scope *scope, const char *user);
/* sudo and su reset the search paths by settings that are not read, so each of those may now have another value. */
void user_make_paths_unknown(struct scope *scope);
/* As `su -` and `sudo -i` do. Gives the words that start the user's login shell with -c, or none if that is unknown. */
struct strings user_log_in(struct scope *scope, const char *user);
/* For `su`, and for `runuser` without -u. Gives the command that it starts, or none if that cannot be told. */
struct strings user_run_su(struct scope *scope, struct strings words);
