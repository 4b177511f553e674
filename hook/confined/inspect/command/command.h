/* What a container's command was found to start. */
#pragma once

#include "confined/inspect/command/startable.h"

struct command {
    LIST(struct entry) programs; /* in the order that they start, without the system's small tools */
    LIST(struct entry) tools;    /* the shells, wrappers and small tools that are ELF files; a start has none */
    struct entry main;           /* the last of `programs`; with none, whatever is known of the last process */
    struct strings scripts;      /* the scripts that were followed */
    struct strings lost;         /* in words: what it does that could not be followed, or that the image lacks */
    struct obstacle obstacle;    /* the first reason found why the command cannot start */
    /* The command line of an nvcc that is sure to be run, is missing, and cannot have been installed by then. */
    struct strings absent_nvcc;
    bool names_nvcc; /* it may run an nvcc that is not on its PATH */
    bool installs;   /* it runs a package manager, which may bring anything */
    bool idle;       /* it ends by waiting: in a shell for a person, or in `sleep` or `tail` */
};
