/* Where conda, pixi, uv and their like keep an environment, and what activating it changes. */
#pragma once

#include "confined/inspect/command/shell.h"

/* Each gives a prefix, or NULL when the image has no such environment. */
/* By name or by path. `tool` is the conda or mamba program, or any other file in its installation. */
const char *conda_environment(const struct scope *scope, const char *tool, const char *name);
/* `project` is a folder or a manifest in it; both it and `name` may be NULL. */
const char *pixi_environment(const struct scope *scope, const char *project, const char *name);
/* The venv that uv, Poetry, PDM, Pipenv or Hatch would run a command of that project in. */
const char *project_environment(const struct scope *scope, const char *tool, const char *project);
/* The file from which Pipenv or uv would set variables, or NULL. It is not read. */
const char *launcher_variables(const struct scope *scope, const char *tool);
/* The manifest of a pixi environment, if it has an activation of its own; otherwise NULL. */
const char *pixi_activation(const char *prefix);

/* What conda.sh does, beside defining `conda`. */
void conda_set_up(struct shell *shell, const char *root, enum truth reached);
/* The base environment, if the shell hook of that conda activates it; otherwise NULL. */
const char *conda_activated_by_hook(const struct scope *scope, const char *tool);
/* Puts the environment on PATH, and follows its packages' scripts in etc/conda/activate.d. */
void activate(struct shell *shell, const char *prefix, enum truth reached);
/* Follows a file as `source` does. False when it cannot be read. */
bool source_file(struct shell *shell, const char *path, enum truth reached);
