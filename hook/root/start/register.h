/* The register: the containers that we have served and that may still run. Each is a file in the user's runtime
 * directory, named by its root file system, its process and that process's start time, so a reused id is never mistaken
 * for it. */
#pragma once

#include "model/grant.h"
#include "root/start/handle.h"

/* Follows the name of the runtime directory. A file in it is named ROOT-PID-START. */
#define REGISTER_SUFFIX "-containers"
/* Any user may read root's, to see which GPUs are taken. */
#define ROOT_REGISTER "/run/gpu-hook" REGISTER_SUFFIX

/* This user's register. */
const char *register_folder(void);
bool register_parse_name(const char *name, pid_t *pid, uint64_t *started);

/* Adds the container to the register, and says whether another may be running on the same root. In doubt, the answer is
 * yes. One user's starts on one root then take turns, from here until they exit, but none waits longer than
 * `wait_ms`. */
bool register_container(pid_t pid, const struct container_handle *handle, unsigned wait_ms);
/* False when the entry could not be made, as for a user who has no runtime directory. */
bool register_has_entry(void);
/* What `ps` shows, as a JSON object: "container", "bundle", "gpus", "capabilities" and "driver". */
json_t *register_describe(const struct container *container, const struct host *host, const struct grant *grant);
/* One item of "gpus". */
json_t *register_describe_gpu(const struct device *gpu);
/* Writes that object into the entry, which stays empty when there is no room. On failure, errno says why. */
bool register_write(const json_t *record);
/* The objects of the running containers, each with its "pid". Only for this user's folder and for root's. */
json_t *register_read(const char *folder);

/* One user's picks take turns, by a lock that no other user can open. On failure, errno says why. */
bool register_lock_picks(unsigned wait_ms);
void register_unlock_picks(void);

/* For a container that is not served after all. */
void register_withdraw(void);
