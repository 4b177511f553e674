/* Records how completely the command was followed. That decides whether GPU code which it is not seen to use can be
 * excused. */
#pragma once

#include "confined/inspect/environment.h"
#include "confined/inspect/node/application.h"

struct trail {
    /* The purpose of every program that the command starts is known: it has kernels of its own, or its sources were
     * read. Any other program, such as supervisord, may start anything. */
    bool accounted;
    bool only_pythons; /* it was followed to its end, and starts nothing else */
    bool dynamic;      /* its Python sources may import or start more than they name */
    bool idle;         /* it only waits, for whatever a person starts in the container */
    struct strings programs;
    LIST(struct environment *) environments; /* the Python environments that it runs */
    LIST(struct node_application) applications;
    struct process *torch; /* the process of one of them, with PyTorch loaded; or NULL */
};

/* Adds the frameworks and the other packages of a Python. */
void trail_inspect_environment(const struct reading *outer, struct environment *environment);
/* Whether one of the components from `first` on is for a GPU, and the command is seen to use it. */
bool trail_reaches_gpu(const struct inspection *inspection, size_t first);
/* Once all components are there, decides which of the unseen ones are excused. */
void trail_settle(const struct trail *trail, struct inspection *inspection);
