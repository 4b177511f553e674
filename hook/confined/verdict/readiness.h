/* A driver that answers, and a host that is still not as it should be: served from the kept copy, without its firmware,
 * with a GPU that did not start, without the fabric manager, or in MIG mode. */
#pragma once

#include "confined/verdict/situation.h"

/* For the granted devices. */
void readiness_judge(const struct situation *situation, struct verdict *verdict);
/* Adds what may lie behind a refusal of a device. */
void readiness_explain(const struct host *host, const struct grant *grant, struct findings *findings);
/* For everything that the host has. */
void readiness_judge_host(const struct host *host, struct findings *findings);

/* `gpus` is in words. */
struct finding gpu_not_started(const struct host *host, const char *gpus, enum severity severity);
struct finding firmware_missing(const struct host *host, enum severity severity);
struct finding fabric_not_ready(const struct host *host, const char *have, enum severity severity);
/* How to load the module of version `installed` in place of the running one. */
const char *reload_advice(const char *installed);
