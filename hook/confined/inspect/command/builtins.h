/* The commands with which scripts set things up and ask questions: export, cd, test, dirname and their like. */
#pragma once

#include "confined/inspect/command/shell.h"
#include "confined/inspect/entry.h"

/* Follows one builtin, and sets `result` to whether it succeeds. False when the command is no such builtin. */
bool builtin_run(struct shell *shell, struct strings words, enum truth reached, enum truth *result);
/* The process that would be started from that scope, as yet with no program. */
struct entry scope_entry(const struct scope *scope);
/* A path as that scope would take it. */
const char *scope_path(const struct scope *scope, const char *path);
/* The first file of that name on PATH, executable or not, or NULL. */
const char *scope_search(const struct scope *scope, const char *name);
/* The words from index `first` on. */
struct strings words_from(struct strings words, size_t first);
