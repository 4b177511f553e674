/* Which compiled CUDA code runs on which GPU, and the GPU_HOOK_SM declaration. */
#pragma once

#include "confined/verdict/situation.h"

struct sm_target {
    unsigned sm;
    char suffix; /* 'a' (this GPU only), 'f' (its family), or 0 */
    bool ptx;    /* otherwise a cubin */
};

struct sm_targets {
    struct sm_target *items;
    size_t count;
};

/* From worst to best. */
enum sm_fit {
    FIT_NONE,
    FIT_JETSON, /* a cubin of the right major, where NVIDIA promises nothing */
    FIT_PTX,
    FIT_CUBIN,
};

enum sm_fit sm_fit(struct sm_target target, unsigned gpu_sm);
/* "sm_90a" or "compute_90". */
const char *sm_target_name(struct sm_target target);
/* A list as nvcc, PyTorch or CMake spell it. */
bool sm_targets_parse(const char *text, struct sm_targets *targets, struct error *error);

void sm_judge_declared(const struct situation *situation, struct verdict *verdict);
/* The fix for a container that needs CUDA and has another vendor's GPU. */
const char *advise_without_cuda(const struct request *request);
