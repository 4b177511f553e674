/* Finds out which engine made a container, and which of its variables and annotations are the user's. Every sign that
 * can give a container more is one that no image can forge. */
#pragma once

#include "model/container.h"
#include "model/origins.h"

/* Options of our hook entry, in which the routes that edit a spec pass on what only they can see. */
#define OPTION_GPUS_FLAG "gpus-flag" /* the entry took the place of the one that Docker's --gpus adds */
#define OPTION_CHOSEN "chosen"       /* the wrapper was run under NVIDIA's name */
#define OPTION_TYPED "typed"         /* the variables and annotations on Podman's command line, between commas */
#define TYPED_MORE "..."             /* among them, says that the user may have given others */
#define TYPED_LOST "lost:"           /* before a name, says that the user asked by it, but another value is in force */

enum engine_kind engine_of(const struct container *container);
/* The names of the container's variables and annotations that can ask for a device. */
struct strings device_request_names(const struct container *container);
/* Whether that hook entry is the one that Docker's --gpus adds, or has taken its place. */
bool hook_is_of_gpus_flag(json_t *hook);
bool has_gpus_flag(const struct container *container);
/* What `gpu-hook setup` chose for this node's pods. */
enum pod_strategy pod_strategy_read(void);
struct origins origins_read(const struct container *container);
