/* The wiring of k3s, and of RKE2, which is built on it. At each start they make containerd's settings from a template,
 * with a handler "nvidia" if a program named nvidia-container-runtime is on PATH. Since early 2026 the result imports
 * drop-ins. */
#pragma once

#include "tools/engine/containerd_settings.h"
#include "tools/engine/engine.h"

/* Whether it is installed, and does or will run a containerd of its own. */
bool rancher_installed(const char *name);
void rancher_locate(const struct wiring *wiring, struct containerd_place *place);
bool rancher_wire(struct wiring *wiring, struct error *error);
bool rancher_unwire(struct wiring *wiring, struct error *error);
/* For the undo of the last engine, which removes our link. k3s and RKE2 may have found that link without ever being set
 * up. */
bool rancher_outlasts_links(const struct wiring *wiring, struct error *error);
