/* What a Kubernetes node needs beside its engine's wiring: a strategy that agrees with the device plugin, and labels.
 */
#pragma once

#include "model/host.h"
#include "model/origins.h"
#include "tools/engine/engine.h"

/* Writes the strategy of the engines that are set up, and says what the device plugin must be set to. */
bool kubernetes_preset(struct wiring *wiring, struct error *error);
/* For the undo of the last Kubernetes engine. */
void kubernetes_tell_of_undo(struct wiring *wiring);
/* An engine that is not set up can still run us, through one of our links or a handler that the admin wrote. */
void kubernetes_judge_unwired(const struct engine *engine, struct findings *findings);
/* "name=value" lines, for Node Feature Discovery's features.d. */
const char *kubernetes_labels(const struct host *host);
