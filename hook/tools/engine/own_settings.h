/* Changes to gpu-hook's own settings file. */
#pragma once

#include "model/finding.h"
#include "root/request/settings_file.h"
#include "tools/engine/changes.h"

#define NVIDIA_SETTINGS_PATH "/etc/nvidia-container-runtime/config.toml"

/* The settings that a file of this content gives. NULL stands for no file. */
bool own_settings_parse(const char *content, struct settings *settings, struct error *error);
/* Adds what an admin has set in NVIDIA's config.toml, where our file is silent. It becomes part of the change's base,
 * since it must outlast both an undo and NVIDIA's file. `settings` receives the result. */
bool own_settings_carry_over(struct change *file, struct settings *settings, struct findings *findings,
                             struct error *error);
