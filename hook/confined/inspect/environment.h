/* One Python environment, and which of its packages the command reaches. */
#pragma once

#include "confined/inspect/binary.h"
#include "confined/inspect/installed_imports.h"
#include "confined/inspect/known_packages.h"

enum role {
    ROLE_OTHER,  /* the search of the image has found it */
    ROLE_BESIDE, /* it is the one on PATH, and the command starts no Python */
    ROLE_RUN,    /* the command starts it */
};

/* A framework that loads libraries from NVIDIA's wheels. Once loaded, they also serve the other packages in the same
 * process. */
struct preloader {
    const char *module, *version, *cuda;
    struct membership membership;
    const struct process *process;
};

struct environment {
    struct python python;
    enum role role;
    struct imports imports;
    struct installed_imports indirect; /* empty at a start */
    struct process *torch;             /* with PyTorch's libraries in it; NULL without PyTorch */
    LIST(struct preloader) preloaders;
    bool has_records;
    struct installation records; /* read when they are first needed */
};

const struct installation *environment_records(struct environment *environment, bool whole);
/* The membership of one of the environment's packages, with its `use` and `reach`. The caller fills in `part`,
 * `variant` and `name`. */
struct membership environment_membership(struct environment *environment, const char *module, bool whole);
