/* What sets a user's own Docker daemon apart from root's: where its files are, and what it sees of the host's.
 * Only that user reads or writes those files. For root, none of this exists. */
#pragma once

#include "tools/engine/engine.h"

/* Whether this user's daemon runs, has a systemd unit, or is where their docker command looks. */
bool rootless_docker_installed(void);
/* The daemon.json and the data root that the daemon uses unless it is told otherwise. `daemon` has the variables that
 * decide; when they are empty, as for a daemon that is not running, ours decide. */
const char *rootless_docker_settings(const struct daemon *daemon);
const char *rootless_docker_data_root(const struct daemon *daemon);
/* The user in whose home `file` is the usual daemon.json; 0 if it is root's, another file or NULL. */
uid_t rootless_docker_owner(const char *file);

/* Has the daemon find root's CDI specs. `settings` is the content of `file`. */
bool rootless_docker_wire_cdi(struct wiring *wiring, struct change *file, json_t *settings, struct error *error);
/* Reports what root has yet to do for --gpus. */
void rootless_docker_need_hook(struct wiring *wiring);
/* Reports a daemon that was started before root's set-up. True if so. */
bool rootless_docker_is_stale(const struct daemon *daemon, struct findings *findings);
/* For root: a sentence that names the users who run a daemon of their own, or NULL. */
const char *rootless_docker_note(void);
