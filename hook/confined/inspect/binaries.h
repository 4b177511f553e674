/* The ELF files that one inspection has met. Each is read once, however many names it has. "/" is the image. */
#pragma once

#include "confined/inspect/inspection.h"
#include "confined/inspect/map.h"
#include "confined/inspect/symbols.h"

struct binary {
    struct object object;
    const char *path; /* the first path by which it was found */
    bool visited;     /* a component already accounts for it */
    /* The remaining fields are caches, which binary.c, process.c and binding.c fill in. */
    bool code_read;
    struct kernels kernels;
    struct amd_code amd;
    const char *origin;         /* the folder that `search_path` was worked out for */
    struct strings search_path; /* its RUNPATH or, with none, its RPATH */
    bool mapped;
    struct symbol_table symbols;
    uint64_t providers; /* a checksum of the libraries that `symbol_faults` was checked against */
    struct link_faults symbol_faults;
};

/* Starts zeroed. */
struct binaries {
    void *by_path, *by_identity, *folders;
    struct strings
        reached; /* the programs and modules that were loaded, what they name, and all GPU code among the rest */
};

/* The file at that path. NULL unless it is a program or library for the image's processor. */
struct binary *binary_at(struct binaries *binaries, const char *path);
/* A folder of a search path with no "." or ".." in it, or NULL when there is no such folder. */
const char *binaries_folder(struct binaries *binaries, const char *folder);

/* Whether the file has CUDA or ROCm code, or links one of their libraries. */
bool object_uses_gpu(const struct object *object);
/* Whether it links PyTorch's libraries. */
bool object_uses_torch(const struct object *object);
bool is_torch_library(const char *name);
