/* The checks that `doctor` makes of the host's forward-compatibility packages. */
#pragma once

#include "model/finding.h"
#include "model/host.h"
#include "model/settings.h"

/* With `try_cuda`, which is for a host whose own CUDA starts, CUDA is started with each package that suits every GPU.
 */
void check_compats(const struct host *host, const struct settings *settings, bool try_cuda, struct findings *findings,
                   struct strings *notes);
/* On a host with no package in use, names those that the settings have switched off, or else the one that would bring a
 * newer major version of CUDA to every GPU. */
void note_missing_compat(const struct host *host, const struct settings *settings, struct strings *notes);
