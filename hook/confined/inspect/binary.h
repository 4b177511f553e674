/* Turns ELF files into components: their kernels, the libraries that they need, and what would stop them from
 * loading. */
#pragma once

#include "confined/inspect/process.h"
#include "confined/inspect/scan.h"

#define EXCUSE_NO_KERNELS "it has no kernels, and nothing is seen to load it"

/* The context that every part of inspection is given. */
struct reading {
    struct inspection *inspection;
    const struct kernel_goal *goal;
    const struct scan *scan; /* NULL at a start */
    const struct entry *entry;
    const struct python *python; /* NULL unless a Python environment is being read */
    struct process *process;     /* the process that the files are loaded into */
    const char *site;            /* the site-packages folder of the package being read */
    /* Points to loaded_code_read; a direct call would make an include circle. NULL at a start. */
    void (*read_loaded_code)(const struct reading *reading, const struct loaded *file, struct component *component);
};

/* Adds the kernels of an open file, and the CUDA that they reveal. */
void binary_add_kernels(int fd, const struct object *object, const struct kernel_goal *goal,
                        struct component *component);
/* Records that the component needs this SONAME, if it is a CUDA or ROCm library. The library is not looked for. */
void binary_note_need(const char *soname, struct component *component);

/* Notes a library that the loader does not find. */
void binary_add_missing(const struct reading *reading, struct link_fault fault, struct component *component);

/* A framework is one component, built up by the next three functions. Each loads a file into the process, and
 * records what stops it from loading. */
void binary_load(const struct reading *reading, const char *path, struct component *component);
/* Also records the file's needs and, if `kernels`, its GPU code. False when it is no ELF file for the image's
 * processor. */
bool binary_add(const struct reading *reading, const char *path, bool kernels, struct component *component);
/* For a library that the framework looks for by name. */
void binary_add_need(const struct reading *reading, const char *soname, struct component *component);
/* Adds the framework to the inspection, with the vendor's libraries among the process's files from index `first` on. */
void binary_add_framework(const struct reading *reading, size_t first, struct component component);

/* Loads a file into a copy of the process. The file and those of its libraries that use a GPU become the components
 * of one variant. `kind` is the kind of the file's own component. Returns the number of components added. */
size_t binary_add_variant(const struct reading *outer, const char *path, const char *kind,
                          struct membership membership);
