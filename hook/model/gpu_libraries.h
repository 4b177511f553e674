/* The run-time libraries of CUDA and ROCm, which come with an image and never with the driver. */
#pragma once

#include "model/device.h"

struct gpu_library {
    const char *stem;  /* "libcublas"; one that ends in "*" stands for a family */
    const char *wheel; /* the pip package, without its "-cu12"; may be NULL */
    enum vendor vendor;
    bool tells_cuda; /* its SONAME has the major of its CUDA */
    /* A program that links this library cannot work unless the library has kernels for the GPU. The other libraries
     * have no kernels, hide them, or serve only some GPUs by design. */
    bool essential;
};

/* By SONAME or file name, also as auditwheel renames it (libcudnn-463fd6d5.so.8). NULL for any other library. */
const struct gpu_library *gpu_library_named(const char *name);
/* "12" from libcudart.so.12, or NULL. */
const char *gpu_library_version(const char *name);
