/* What `info` and `doctor` say of one of the host's forward-compatibility packages. */
#pragma once

#include "model/host.h"
#include "model/settings.h"

/* "for containers that need it", with the GPUs if it suits only some; or "never used, since it ...". */
const char *compat_use_in_words(const struct host *host, const struct compat *compat);
/* The host's packages, even where the settings have switched them off and the probe has not looked for any. */
struct compats compats_installed(const struct host *host, const struct settings *settings);
