/* Whether a program is what its name says. A name such as `env`, `sleep` or `python` is only a hint of what a program
 * does. The hint is believed on either kind of evidence:
 *
 *   - the file itself holds a symbol or a text that is typical of that program;
 *   - dpkg, apk or conda installed that very file, under that name, in its own folder of programs.
 *
 * This guards against names that coincide. It cannot guard against a file that is made to deceive. */
#pragma once

#include <stdbool.h>

/* `path` is a program as the command names it, with links not yet followed. */
bool identity_is_confirmed(const char *path);
/* Whether the path lies in /usr/bin or its like. */
bool is_in_system_folder(const char *path);
bool is_shell_name(const char *name);
bool is_python_name(const char *name);
