/* What a container's command was found to start. */
#pragma once

#include "confined/inspect/command/startable.h"

struct command {
    LIST(struct entry) programs; /* in the order that they start, without the system's small tools */
    LIST(struct entry) tools;    /* the shells, wrappers and small tools that are ELF files; a start has none */
    struct entry main;           /* the last of those or, when there is none, what is known of the rest */
    struct strings scripts;      /* that were followed */
    struct strings lost;         /* in words: what it does that could not be followed, or that the image lacks */
    struct obstacle obstacle;    /* the first */
    struct strings absent_nvcc;  /* the words of an nvcc that it is sure to run, and that nothing before could bring */
    bool names_nvcc;             /* it may run an nvcc that is not on its PATH */
    bool installs;               /* it runs a package manager, which may bring anything */
    bool idle;                   /* it ends by waiting: in a shell for a person, or in `sleep` or `tail` */
};
