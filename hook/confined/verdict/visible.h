/* The granted GPUs as a CUDA or ROCm program sees them, after CUDA_VISIBLE_DEVICES, its AMD counterparts and
 * HSA_OVERRIDE_GFX_VERSION. */
#pragma once

#include "confined/verdict/situation.h"

#define OVERRIDE_VARIABLE "HSA_OVERRIDE_GFX_VERSION"

/* Whether a vendor's programs find any GPU and, if not, why. */
enum gpu_visibility {
    GPUS_VISIBLE,
    GPUS_HIDDEN_ON_PURPOSE,
    GPUS_HIDDEN_BY_MISTAKE,
};

struct visible {
    struct strings env;
    struct devices nvidia_gpus, amd_gpus;
    enum gpu_visibility cuda, rocm;
    /* Numbers select among GPUs of different kinds, and their order is only a guess. For NVIDIA it is fastest first,
     * and `gpus_by_bus` is what the numbers would select in the order of the bus. */
    bool order_unsure;
    struct devices gpus_by_bus;
    const char *override;  /* the processor that ROCm takes every GPU for, or NULL */
    bool override_unknown; /* it is set for single GPUs, by numbers that only the kernel knows, or by a script */
};

/* Also adds the findings on those variables. */
struct visible visible_find(const struct situation *situation, enum policy policy, struct verdict *verdict);
