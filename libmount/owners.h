/* Internal: tells the mounts that we may write to from volumes. The image's links decide where the runtime's mounts
 * land, so the container's list alone does not say. */
#pragma once

#include "session.h"

bool graft_learn_mounts(struct session *session);
bool graft_owns(struct session *session, int fd);
bool graft_owns_mount(const struct session *session, int id);
/* Whether `fd` is on a tmpfs that neither the runtime nor the host mounted. */
bool graft_is_added_tmpfs(struct session *session, int fd);
/* For a tmpfs that we mounted. The session keeps the descriptor. */
bool graft_adopt_tmpfs(struct session *session, int fd);
/* -1 on failure, which ends the session. */
int graft_mount_id(struct session *session, int fd);
bool graft_is_on(int fd, long magic);
