/* GPUs by their product names, as people type them and as drivers and clouds spell them. */
#pragma once

#include "base/error.h"
#include "base/text.h"

struct gpu_model {
    const char *name; /* "A100", "RTX 4090" */
    unsigned sm;      /* 0 for AMD's */
    const char *brand;
    unsigned gigabytes, memory_mib; /* as sold, and as the driver reports it; each 0 when the name leaves it open */
    const char *gfx;                /* NULL for NVIDIA's */
};

/* Takes "a100", "NVIDIA A100-SXM4-80GB", "nvidia-tesla-t4" or "rtx4090". A failure lists the nearest names,
 * which is slow, so a caller that shows no error passes NULL. */
bool gpu_model_find(const char *name, struct gpu_model *model, struct error *error);
