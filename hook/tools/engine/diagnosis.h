/* What `doctor` checks beyond the driver: who may open the nodes, the CDI specs and the settings. */
#pragma once

#include "model/host.h"
#include "root/request/settings_file.h"
#include "tools/engine/wiring_diagnosis.h"

/* The nodes' owners and modes. */
void diagnose_nodes(const struct host *host, struct findings *findings);
void diagnose_cdi(const struct host *host, const struct settings *settings, struct findings *findings);
/* Restrictions in NVIDIA's config.toml that our settings lack. */
void diagnose_settings(struct findings *findings);
