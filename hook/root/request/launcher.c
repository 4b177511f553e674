#include "root/request/launcher.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "model/places.h"

/* Positions of fields in a line of mountinfo. */
enum {
    FIELD_DEVICE = 2,
    FIELD_POINT = 4
};

pid_t launcher_process(void)
{
    return (pid_t)strtol(or_else(line_value(file_text("/proc/self/status", MIB), "PPid", ':'), ""), NULL, 10);
}

struct container launcher_container(const char *id, const char *rootfs)
{
    return (struct container){.id = id,
                              .pid = launcher_process(),
                              .rootfs = rootfs,
                              .cwd = "/",
                              .user = {.uid = geteuid(), .gid = getegid()},
                              .launcher.inside = true};
}

/* The kernel writes a blank or a backslash as a backslash and three octal digits. */
static const char *mount_point(const char *field)
{
    char *point = allocate(strlen(field) + 1, 1), *end = point;
    for (const char *at = field; *at;) {
        if (*at == '\\') {
            *end++ = (char)strtol(copy_part(at + 1, 3), NULL, 8);
            at += 4;
        } else {
            *end++ = *at++;
        }
    }
    return point;
}

/* A mount hides those that were made before it, at its place or beneath. Those of an earlier run of ours are left out,
 * so that libgraft recognises them as its own. */
static void add_mount(struct container *container, struct container_mount added)
{
    size_t kept = 0;
    EACH (mount, container->mounts)
        if (!path_within(mount->destination, added.destination))
            container->mounts.items[kept++] = *mount;
    container->mounts.count = kept;
    if (!equal(added.destination, "/") && !path_within(added.destination, PRIVATE_DIR) &&
        !path_within(added.destination, PROC_DRIVER_DIR) && !ends_with(added.destination, FIRMWARE_DIR))
        PUSH(container->mounts, added);
}

/* Until a container pivots, its mount table also holds the host's mounts. A tmpfs is the container's own unless it is
 * among those too. Apptainer puts /dev together in a tmpfs of its own, so there only the host's /dev counts. */
bool launcher_read_mounts(struct container *container, struct error *error)
{
    const char *root = path_real(container->rootfs);
    const char *process = container->launcher.inside ? "self" : format("%d", container->pid);
    struct bytes table;
    if (!root)
        return fail_errno(error, "cannot find the root file system %s", container->rootfs);
    if (!file_read(format("/proc/%s/mountinfo", process), 16 * MIB, &table, error))
        return false;
    const struct strings lines = split(table.data, "\n");
    struct strings hosts = {0}, hosts_dev = {0}, beneath = {0};
    EACH (line, lines) {
        const struct strings fields = split(*line, " ");
        if (path_within(mount_point(fields.items[FIELD_POINT]), root))
            PUSH(beneath, *line);
        else if (equal(fields.items[FIELD_POINT], "/dev"))
            PUSH(hosts_dev, fields.items[FIELD_DEVICE]);
        else
            PUSH(hosts, fields.items[FIELD_DEVICE]);
    }
    bool is_mounted = !container->launcher.inside;
    container->mounts.count = 0;
    EACH (line, beneath) {
        const struct strings fields = split(*line, " ");
        const char *device = fields.items[FIELD_DEVICE];
        const char *place = path_join("/", mount_point(fields.items[FIELD_POINT]) + strlen(root));
        const bool shared = strings_contain(hosts_dev, device) ||
                            (!equal(place, "/dev") && (path_is_kernels(place) || strings_contain(hosts, device)));
        /* The table does not name a bind's source. Launchers keep a node's path, and libgraft checks its numbers. */
        add_mount(container, (struct container_mount){.destination = place,
                                                      .source = place,
                                                      .scratch = strstr(*line, " - tmpfs ") && !shared});
        if (equal(place, "/"))
            is_mounted = true;
    }
    /* libgraft stops the root's mount from propagating, and that must not be one of the host's. */
    if (!is_mounted || equal(root, "/"))
        return fail(error, "%s is not a mount point that a container can pivot to", root);
    return true;
}
