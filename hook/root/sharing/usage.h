/* Who is using each GPU: containers, by their records and their mounts, and the host's own programs, by NVML.
 * Each function fills in the `holder` of the candidates that it finds in use. */
#pragma once

#include "base/json.h"
#include "model/host.h"
#include "model/pick.h"

/* Asks the sources that need no lock and may be slow: NVML, and the mounts of every process. Each runs in a child with
 * a deadline. `own` is the process of the container that is asking. Returns why the answer may lack someone, or
 * NULL. */
const char *usage_survey(const struct host *host, unsigned nvml_timeout_ms, pid_t own, struct candidates candidates);
/* The programs that compute on a GPU which has no holder yet. Returns as usage_survey does. */
const char *usage_note_programs(const struct host *host, unsigned timeout_ms, struct candidates candidates);
/* This user's records and root's. Nothing that another user can write is read. */
void usage_note_records(pid_t own, struct candidates candidates);

/* Whether a holder, as in `ps --json`, has that device. */
bool holder_has_device(json_t *holder, const struct device *device);
/* An account's name, or else "user 1001". It may ask a directory server, and so wait. */
const char *user_label(uid_t uid);
