/* An engine's running daemon. */
#pragma once

#include <sys/types.h>

#include "base/text.h"

struct daemon {
    pid_t pid;
    double started; /* seconds since the epoch */
    struct strings args, env;
};

typedef LIST(struct daemon) daemon_list;

/* Root's processes whose program has that name. Their environment is empty unless we may read it. Those in containers,
 * such as Docker in Docker, are no engine of this host, and count only with `in_containers`. */
daemon_list daemons_named(const char *name, bool in_containers);
/* The same for one user, outside containers. A user can give a process any name and megabytes of arguments, so root
 * must not ask for another's. */
daemon_list daemons_of_user(uid_t uid, const char *name);

struct daemon_users {
    uid_t *items;
    size_t count;
};

/* Up to `most` of the users other than root who run a program of that name outside containers. */
struct daemon_users daemon_users(const char *name, size_t most);
/* The values of an option, given as --name=VALUE or as two arguments. `spellings` is such as "--config -c". */
struct strings daemon_option(const struct daemon *daemon, const char *spellings);
/* Whether the file, or the link, was written after the daemon started. */
bool daemon_older_than(const struct daemon *daemon, const char *path);
