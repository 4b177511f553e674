/* Internal: the steps that change directory entries. None opens or follows what it replaces. */
#pragma once

#include "resolve.h"

enum graft_result graft_file(struct session *session, const struct place *place, const struct graft_step *step);
enum graft_result graft_link(struct session *session, const struct place *place, const struct graft_step *step);
enum graft_result graft_unlink(struct session *session, const struct place *place, const struct graft_step *step);
