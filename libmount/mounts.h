/* Internal: the steps that mount. Only mount(2) is used, on descriptors, so one code path serves every kernel. */
#pragma once

#include <sys/stat.h>

#include "resolve.h"
#include "sources.h"

enum graft_result graft_tmpfs(struct session *session, const struct place *place, const struct graft_step *step);
/* GRAFT_BIND and GRAFT_NODE. */
enum graft_result graft_bind(struct session *session, const struct place *place, const struct graft_step *step,
                             const struct source *source);
/* Mounts `source`, read-only, over the regular file at `place`. */
enum graft_result graft_cover(struct session *session, const struct place *place, const struct source *source);
bool graft_can_seal_trees(const struct session *session);
/* Makes our tmpfs mounts read-only and, if `session->can_seal_trees`, the binds in them. */
bool graft_seal(struct session *session);
/* Whether the entry at `place` is that file, or a node of that device. */
bool graft_already_there(const struct place *place, const struct stat *wanted);
