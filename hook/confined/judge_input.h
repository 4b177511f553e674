/* What the confined child is given to judge a container on one host. */
#pragma once

#include "model/conditions.h"
#include "model/grant.h"
#include "model/request.h"

struct judge_input {
    const struct request *request;
    const struct host *host;
    const struct grant *grant;
    struct conditions conditions;
    /* As in a container_handle. Both are -1 when the grant has selected nothing, and the image is then not read. */
    int process_fd, root_fd;
};
