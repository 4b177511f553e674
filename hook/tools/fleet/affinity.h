/* The nodeAffinity that keeps a pod to the nodes where its image runs. The image is judged on each known GPU under each
 * CUDA release's first driver, by the same code as `check`, and the terms admit the cases that run. */
#pragma once

#include "base/json.h"
#include "tools/fleet/fleet_host.h"

enum label_source {
    LABELS_OURS,
    LABELS_NVIDIA, /* GPU Feature Discovery's */
};

/* GPU by GPU, and for each its drivers from the oldest. */
struct fleet affinity_hosts(void);
/* `runs` has an item for each of those hosts, and `processor` may be NULL. Returns the value of a pod's
 * spec.affinity.nodeAffinity, or NULL when the image is known to run nowhere. */
json_t *affinity_of(const struct fleet *hosts, const bool *runs, const struct processor *processor,
                    enum label_source source);
/* The member `affinity` of a pod's spec. */
struct strings affinity_yaml(json_t *node_affinity);
