/* What the runtime wrapper and Podman's precreate stage add to a container's OCI spec: the hook itself, device
 * entries and variables. Every file, and the verdict that counts, come from the hook. */
#pragma once

#include "base/error.h"
#include "model/container.h"
#include "model/grant.h"

/* How a refusal reaches the user where the runtime would lose it: through a file, or on a process's stderr. */
#define OPTION_RELAY "relay"
#define OPTION_CALLER "caller"
/* Our hook entry lists the device entries that we added, since a bundle can be run again with another request. It lists
 * the variables too, which each exec must get as well. */
#define OPTION_ADDED "added"
#define ADDED_CUDA_HOME "--" OPTION_ADDED "=CUDA_HOME"
#define ADDED_DXG_DETECTION "--" OPTION_ADDED "=HSA_ENABLE_DXG_DETECTION"

/* The line of CRIU's settings without which it cannot dump the hook's mounts, and where runc has CRIU look for it. */
#define CRIU_SETTING "external mnt[]"
#define CRIU_SETTINGS_PATH "/etc/criu/runc.conf"

/* An OCI hook entry that runs this program with these arguments, and with no variable of the engine's or image's. */
json_t *spec_hook(struct strings arguments);

/* Whether an earlier edit added devices. */
bool spec_has_added_devices(json_t *config);
/* Takes out our prestart entry, the devices that it lists, and NVIDIA's legacy hook. Returns the options that the next
 * entry must keep. */
struct strings spec_clear(json_t *config);
/* With the devices in the spec, the runtime knows the rules that it must keep when it updates the container. Adds an
 * option for each. */
void spec_add_devices(json_t *config, const struct container *container, const struct grant *grant,
                      struct strings *options);
/* Takes out the nodes of NVIDIA's GPUs, and their rules, which the engine made from our CDI spec before anyone knew
 * which GPUs the container gets. */
void spec_remove_gpus(json_t *config);
/* `podman build` repeats the rule of each CDI node with no access, which runtimes reject, and gives the node mode 0. */
void spec_repair_build_devices(json_t *config);
/* Gives an OCI process the variables whose ADDED_ option occurs in `options`, unless it has its own; PATH goes with
 * CUDA_HOME. False when nothing changed. */
bool spec_add_variables(json_t *process, const char *options);
/* Returns our new prestart entry, which the config owns; NULL on failure. */
json_t *spec_add_hook(json_t *config, struct error *error);
void spec_add_options(json_t *hook, struct strings options);
