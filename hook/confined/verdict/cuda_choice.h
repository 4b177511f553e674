/* Which releases of CUDA to build with, so that one build runs on a whole fleet. */
#pragma once

#include "confined/verdict/fleet.h"

/* Cubins run under any driver of their CUDA's major, from 11 on. PTX needs a driver that is as new as its compiler. */
enum code_form {
    AS_CUBINS,
    AS_PTX,
};

struct cuda_choice {
    const char *first, *last; /* of one major; both NULL when no release will do */
    struct fleet_gpus served; /* each with the CUDA that its driver has after the upgrade */
    const char *upgrade;      /* in words: the driver that some hosts need first; or NULL */
    const char *left_out;     /* in words: the GPUs that are too old to share a build with the rest; or NULL */
};

/* Chooses the releases that need the fewest driver upgrades. Where it can, it stays with the major of `own`, which may
 * be NULL. */
struct cuda_choice cuda_choose(struct fleet_gpus fleet, enum code_form form, const char *own);
/* "12.0 to 12.9", or "12.9". */
const char *cuda_choice_releases(const struct cuda_choice *choice);
/* The whole fix: `action`, with what else the choice takes. */
const char *cuda_choice_fix(const struct cuda_choice *choice, const char *action);
/* "a toolkit of CUDA 12.0 to 12.2": one whose programs run there, PTX and all, with the drivers as they are. `major`
 * may be NULL, for any. NULL when there is none. */
const char *cuda_choice_toolkit(struct fleet_gpus fleet, const char *major);
