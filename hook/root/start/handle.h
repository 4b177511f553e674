/* Descriptors for a container's process and root, which stay valid if the pid is reused or a path changes. They are the
 * caller's, and a start leaves them open until it exits. */
#pragma once

#include "model/container.h"

struct container_handle {
    int process_fd; /* /proc/PID, or -1 when nothing runs */
    int root_fd;    /* the root file system, with the container's mounts when it runs */
};

bool container_open(const struct container *container, struct container_handle *handle, struct error *error);
