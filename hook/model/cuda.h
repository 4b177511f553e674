/* Facts about CUDA releases and GPU generations. An sm is 10 x major + minor of a compute capability: 86, 120. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The first CUDA whose driver unpacks kernels that are compressed with zstd (Ollama's discover/cuda_compat.go). */
#define CUDA_WITH_ZSTD "12.4"

struct cuda_release {
    const char *version;
    const char *driver; /* the first Linux driver that reports this version */
    const char *ptx_isa;
    unsigned newest_gcc; /* 0 when not known */
};

struct cuda_gpu {
    unsigned sm;
    const char *first_cuda, *last_cuda; /* releases that compile for it; no last one if the newest does */
    unsigned last_branch;               /* the last driver branch that supports it; 0 if the newest does */
    bool jetson;                        /* its driver comes with JetPack, and has numbers of its own */
};

/* From release `from` on, cuDNN supports no GPU below `lowest_sm`. `last_before` is the release to advise for such a
 * GPU. */
struct cudnn_floor {
    const char *from;
    unsigned lowest_sm;
    const char *last_before;
};

/* Both tables, oldest first. */
extern const struct cuda_releases {
    const struct cuda_release *items;
    size_t count;
} cuda_releases;
extern const struct cuda_gpus {
    const struct cuda_gpu *items;
    size_t count;
} cuda_gpus;

/* Each returns NULL when the table has no such release. */
const struct cuda_release *cuda_release_named(const char *version);
const struct cuda_release *cuda_release_at_least(const char *version);
/* For a driver past the end of the table this is the last release, which it supports at least. */
const struct cuda_release *cuda_release_of_driver(const char *driver);
/* The first release that writes that version of PTX. */
const struct cuda_release *cuda_release_of_ptx(const char *isa);
/* The oldest CUDA whose driver runs a program of this one: from 11 on, any driver of the same major does. */
const char *cuda_driver_floor(const char *version);

/* NULL for an sm that the table lacks. */
const struct cuda_gpu *cuda_gpu_of(unsigned sm);
bool cuda_is_jetson(unsigned sm);
/* Whether that CUDA no longer compiles for the GPU, and whether it does not yet. */
bool cuda_has_dropped(const char *version, unsigned sm);
bool cuda_predates(const char *version, unsigned sm);
/* The first step at which cuDNN, up to that version, dropped the GPU; or NULL. */
const struct cudnn_floor *cudnn_floor_above(const char *version, unsigned sm);
/* False for a driver that is newer than the table of releases. */
bool cuda_driver_is_known(const char *driver);
/* Whether the driver supports that GPU. True unless the tables say otherwise. */
bool cuda_driver_drives(const char *driver, unsigned sm);
/* From "86", "8.6" or "sm_86". */
bool cuda_parse_sm(const char *text, unsigned *sm);
