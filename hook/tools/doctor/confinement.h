/* Whether SELinux lets a confined container use what it is given, and lets a confined engine's hook do its work. */
#pragma once

#include "model/finding.h"
#include "model/host.h"
#include "model/settings.h"

void check_confinement(const struct host *host, const struct settings *settings, struct findings *findings);

/* That check runs a copy of this program in a container's domain, with one argument: this, a use, a colon and a
 * descriptor. */
#define CONFINEMENT_TRY "--try-confined="
/* Makes the attempt. False only if it is denied. */
bool confinement_allows(const char *attempt);
