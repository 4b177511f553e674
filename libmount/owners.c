#include "owners.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "resolve.h"

static bool read_host_table(struct session *session)
{
    size_t room = 0;
    rewind(session->host_mounts);
    return getdelim(&session->host_table, &room, '\0', session->host_mounts) > 0 && !ferror(session->host_mounts);
}

/* A volume's file system is mounted on the host too. Blanks in the table's paths are escaped, so only a device can
 * match. After a match in an older copy of the table, the table is read again, since device numbers are reused. In
 * doubt, the answer is yes. */
static bool host_has_mounted(struct session *session, int fd)
{
    struct stat status;
    if (fstat(fd, &status) < 0)
        return true;
    char device[32];
    snprintf(device, sizeof device, " %u:%u ", major(status.st_dev), minor(status.st_dev));
    if (session->host_table && !strstr(session->host_table, device))
        return false;
    free(session->host_table);
    session->host_table = NULL;
    if (read_host_table(session))
        return strstr(session->host_table, device) != NULL;
    free(session->host_table);
    session->host_table = NULL;
    return true;
}

static bool is_containers_tmpfs(struct session *session, int fd)
{
    if (!graft_is_on(fd, TMPFS_MAGIC))
        return false;
    if (!session->list_in_doubt || session->container->inside)
        return true;
    return !host_has_mounted(session, fd);
}

bool graft_is_added_tmpfs(struct session *session, int fd)
{
    const int id = graft_mount_id(session, fd);
    return id >= 0 && !graft_among(session->listed_mounts, session->container->mount_count, id) &&
           is_containers_tmpfs(session, fd);
}

bool graft_adopt_tmpfs(struct session *session, int fd)
{
    const int id = graft_mount_id(session, fd);
    if (id < 0 || session->tmpfs_count == GRAFT_MOST_MOUNTS)
        return false;
    session->tmpfs_fds[session->tmpfs_count++] = fd;
    session->own_mounts[session->own_count++] = id;
    return true;
}

/* A mount can hide the very link that led the runtime to its place. So the list is believed only when each entry
 * leads, by no link, to a mount of its own. */
static void find_listed_mounts(struct session *session)
{
    int *ids = session->listed_mounts;
    for (size_t i = 0; i < session->container->mount_count; i++) {
        graft_scoped_fd const int fd = graft_open(session, session->container->mounts[i].destination);
        ids[i] = fd < 0 ? -1 : graft_mount_id(session, fd);
        const bool own_mount = ids[i] >= 0 && ids[i] != session->own_mounts[0] && !graft_among(ids, i, ids[i]);
        if (session->links_followed || !own_mount)
            session->list_in_doubt = true;
    }
}

bool graft_learn_mounts(struct session *session)
{
    const struct graft_container *container = session->container;
    session->own_mounts = calloc(2 * container->mount_count + 1 + GRAFT_MOST_MOUNTS, sizeof(int));
    const int root = graft_mount_id(session, container->root_fd);
    if (!session->own_mounts || root < 0)
        return graft_fail(session->error, "cannot identify the container's root mount");
    session->own_mounts[session->own_count++] = root;
    session->listed_mounts = session->own_mounts + container->mount_count + 1 + GRAFT_MOST_MOUNTS;
    find_listed_mounts(session);

    for (size_t i = 0; i < container->mount_count; i++) {
        const int id = session->listed_mounts[i];
        if (!container->mounts[i].scratch || id < 0)
            continue;
        graft_scoped_fd const int fd = graft_open(session, container->mounts[i].destination);
        graft_scoped_fd const int parent = fd < 0 ? -1 : openat(fd, "..", O_PATH | O_CLOEXEC);
        if (parent >= 0 && graft_owns(session, parent) && graft_mount_id(session, fd) == id &&
            is_containers_tmpfs(session, fd))
            session->own_mounts[session->own_count++] = id;
        if (strcmp(container->mounts[i].destination, "/dev") == 0)
            session->dev_mount = id;
    }
    return true;
}
