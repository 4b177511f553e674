/* Our spec for the Container Device Interface, which makes `--device nvidia.com/gpu=0` work. A device is a hook entry
 * that names its GPU, and the nodes. No library is named, so a driver upgrade changes nothing in it. */
#pragma once

#include "model/finding.h"
#include "model/host.h"
#include "model/settings.h"

#define CDI_KIND "nvidia.com/gpu"
#define CDI_SPEC_PATH "/etc/cdi/gpu-hook.json"
/* The same for `--device amd.com/gpu=0`, on a host that has AMD's GPUs. */
#define CDI_AMD_KIND "amd.com/gpu"
#define CDI_AMD_SPEC_PATH "/etc/cdi/gpu-hook-amd.json"
/* The name of its record among the set-ups (changes.h). */
#define CDI_RECORD "cdi"

/* On a host without a working GPU it has only "all", whose hook says what is wrong. */
const char *cdi_spec(const struct host *host, const struct settings *settings);
/* Whether an installed spec is the wanted one from before it had the device "any". */
bool cdi_lacks_only_any(const char *installed, const char *wanted);
/* The paths of other specs for the same kind. */
struct strings cdi_foreign_specs(void);
/* NULL on a host with no AMD GPU. It names no node, since those of DRM change their names; the hook finds them. */
const char *cdi_amd_spec(const struct host *host);
struct strings cdi_foreign_amd_specs(void);
/* Adds a finding if the installed spec for AMD is stale, or has a rival. */
void cdi_diagnose_amd(const struct host *host, struct findings *findings);
/* The finding for other specs of our kind. It is a refusal when our spec is installed as well. */
struct finding cdi_conflict(struct strings foreign, enum severity severity);
