/* The compiled CUDA code in a file, from the headers of its fat binaries alone. NVIDIA does not publish the layout;
 * it is the same from CUDA 9.2 to 13.2. Descriptors stay the caller's, and any bytes are safe to pass. */
#pragma once

#include "confined/inspect/object.h"

enum {
    KERNELS_MOST_TARGETS = 128,
    KERNELS_HIGHEST_SM = 999
};

struct kernel_target {
    unsigned sm;
    char suffix;     /* 'a', 'f' or 0 */
    const char *isa; /* the version of PTX, such as "8.8"; NULL for a cubin */
    bool zstd;       /* some of its code is compressed with zstd, which older drivers cannot unpack */
    bool real;       /* some of its code is too large to be a stub */
    bool empty;      /* all of its code is seen to have no function */
};

/* The targets of all the fat binaries in a file, merged. Working libraries have many fat binaries that each suit
 * only some GPUs. */
struct kernels {
    LIST(struct kernel_target) targets; /* cubins, then PTX; each by rising sm */
    unsigned fatbins, cubins, ptxs;
    bool large;      /* some code is large, so a target with only stubs was not really built for */
    bool of_cuda_13; /* its cubins have a format that no earlier CUDA wrote for their GPU */
    bool real;       /* more than the empty stubs that nvcc links into anything */
    bool partial;    /* there may be other targets: the walk stopped early, or met damage or an unknown kind */
};

typedef bool kernel_serves(const struct kernel_target *target, unsigned sm);

/* A walk stops once each of these GPUs has code. With no GPUs it reads everything. */
struct kernel_goal {
    LIST(unsigned) sms;
    kernel_serves *serves;
    struct strings gfx;        /* AMD's */
    bool skip_cuda, skip_rocm; /* there is no GPU of that vendor, so it is enough to know that such code is there */
};

/* Each adds to `kernels`, which starts zeroed. The first takes an ELF file, or a bare fat binary with a zeroed object.
 */
void fatbin_read(int fd, const struct object *object, const struct kernel_goal *goal, struct kernels *kernels);
void fatbin_walk(int fd, uint64_t offset, uint64_t size, const struct kernel_goal *goal, struct kernels *kernels);
/* Whether the file starts as a fat binary does. */
bool fatbin_is_bare(int fd);

/* False when there are too many. It copies `target.isa`. */
bool kernels_add_target(struct kernels *kernels, struct kernel_target target);
void kernels_merge(struct kernels *kernels, const struct kernels *more);
/* Whether a target counts. One that has only stubs does not, when other targets have real kernels. */
bool kernels_count(const struct kernels *kernels, const struct kernel_target *target);
/* Whether a GPU that no target serves is sure to fail. */
bool kernels_complete(const struct kernels *kernels);
/* The highest version of PTX, or NULL. */
const char *kernels_newest_isa(const struct kernels *kernels);
/* The lowest CUDA major that can have built these cubins, or NULL when that is 11 or earlier. */
const char *kernels_least_cuda(const struct kernels *kernels);
