/* Internal: the one resolver for paths in the container. Links are read as text and followed by hand, with the
 * container's root as "/", so neither "..", an absolute link nor one of procfs's magic links leads out. */
#pragma once

#include "session.h"

/* Where a step's last component lies. The descriptor belongs to the session and lasts until the next graft_locate. */
struct place {
    int directory_fd;
    const char *name;
    int mount; /* the directory's */
    bool own;  /* we may create and replace entries here */
};

enum missing_parents {
    PARENTS_MUST_EXIST,
    PARENTS_CREATE,
    PARENTS_SURVEY, /* creates nothing: GRAFT_DONE with no descriptor (-1) when they could be created */
};

/* An O_PATH descriptor, the caller's, of what `path` resolves to; or -1. */
int graft_open(struct session *session, const char *path);
/* As graft_open, but only for what lies at or beneath a directory that passes the test. */
typedef bool graft_ancestor_test(struct session *session, int fd);
int graft_open_beneath(struct session *session, const char *path, graft_ancestor_test *test);
enum graft_result graft_locate(struct session *session, const char *path, enum missing_parents missing,
                               struct place *place);
/* Closes the directories kept open from the last lookup. Call it for each mount on a directory, or a later lookup could
 * pass beneath the new mount. */
void graft_forget_trail(struct session *session);
/* Whether entries can be created in a directory, and if not, why. */
enum graft_result graft_survey_directory(struct session *session, int directory_fd);
/* What errno, after a failed change to the container's files, means for a step. */
enum graft_result graft_result_of_errno(void);
