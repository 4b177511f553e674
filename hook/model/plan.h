/* The plan: the steps that libgraft takes in a container, to mount, link, write and allow. */
#pragma once

#include "graft.h"

struct plan {
    struct graft_step *items;
    size_t count;
};
