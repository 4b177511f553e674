/* Loads a missing kernel module: the one program that a container start may run. */
#pragma once

#include "root/host/options.h"

/* Whether the settings allow loading modules and making nodes, and this process is the host's real root. */
bool may_prepare_host(const struct host_options *options);
/* Does nothing, and returns false, unless may_prepare_host is true and a container is starting. */
bool modprobe(const struct host_options *options, const char *module);
