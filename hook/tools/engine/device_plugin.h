/* NVIDIA's device plugin: whether its settings suit the node's, and the command that changes them. */
#pragma once

#include "model/origins.h"
#include "tools/engine/engine.h"

/* Adds a finding for each way in which pods would go without the plugin's GPUs, or could take others. */
void device_plugin_judge(struct wiring *wiring, enum pod_strategy strategy);
/* For an engine that is left with no handler "nvidia", which the GPU Operator's pods name. */
void device_plugin_judge_operator(struct wiring *wiring);
