/* Our SELinux module, config/gpu-hook.cil. A copy among the shared files says which text was installed. */
#pragma once

#include "tools/engine/engine.h"

#define SELINUX_MODULE_COPY "/etc/gpu-hook/gpu-hook.cil"

/* These read the policy on disk, and so answer for the next boot too. */
bool selinux_module_installed(void);
/* The reference policy gives conmon a domain that can run runc and crun, but not our wrapper. */
bool selinux_confines_conmon(void);
/* The label that engines give a container's "process" or "file". NULL when the policy has none. */
const char *selinux_container_label(const char *of);

/* Says what the copy should be. Fails for a wiring that this policy cannot run. */
bool selinux_module_plan(struct wiring *wiring, struct error *error);
/* Installs or removes the module, as the plan has the copy, and says whether it did. A failure is a finding, since the
 * rest of the wiring serves without it; a copy of what could not be installed is no longer wanted. */
bool selinux_module_apply(struct wiring *wiring, struct change *copy);
/* Reverses that, once the copy has been put back. */
bool selinux_module_restore(const struct change *copy, struct error *error);
