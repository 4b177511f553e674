/* The CDI spec of the live host, for the commands that write it. */
#pragma once

#include "root/request/settings_file.h"

/* With `prepare`, modules are loaded and nodes made as for a container: an engine fails on a listed node that is
 * missing, before the hook can make it. */
const char *live_cdi_spec(const struct settings *settings, bool prepare);
/* NULL on a host with no AMD GPU. */
const char *live_amd_cdi_spec(const struct settings *settings);
