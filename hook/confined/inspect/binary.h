/* What ELF files carry and need, made into components. */
#pragma once

#include "confined/inspect/process.h"
#include "confined/inspect/scan.h"

#define EXCUSE_NO_KERNELS "it has no kernels, and nothing is seen to load it"

/* What every reader works with. */
struct reading {
    struct inspection *inspection;
    const struct kernel_goal *goal;
    const struct scan *scan; /* NULL at a start */
    const struct entry *entry;
    const struct python *python; /* NULL outside one */
    struct process *process;     /* that the files are loaded into */
    const char *site;            /* that holds the package being read */
    /* loaded_code_read, which itself builds on this module; NULL at a start. */
    void (*read_loaded_code)(const struct reading *reading, const struct loaded *file, struct component *component);
};

/* Adds the kernels of an open file, and the CUDA that they reveal. */
void binary_add_kernels(int fd, const struct object *object, const struct kernel_goal *goal,
                        struct component *component);
/* Notes a need, if it is for one of CUDA's or ROCm's libraries, without looking for it. */
void binary_note_need(const char *soname, struct component *component);

/* Notes a library that the loader does not find. */
void binary_add_missing(const struct reading *reading, struct link_fault fault, struct component *component);

/* These three build a framework's one component. Each loads a file into the process, and notes what stops that. */
void binary_load(const struct reading *reading, const char *path, struct component *component);
/* Also takes its needs and, if `kernels`, its code. False when it is no ELF file for the image's processor. */
bool binary_add(const struct reading *reading, const char *path, bool kernels, struct component *component);
/* For a library that the framework looks for by name. */
void binary_add_need(const struct reading *reading, const char *soname, struct component *component);
/* Adds the framework to the inspection, with the vendor's libraries that the process has got since `first`. */
void binary_add_framework(const struct reading *reading, size_t first, struct component component);

/* Loads a file into a copy of the process, and adds it and its libraries to the inspection as one variant, as far as
 * they have to do with a GPU. The file itself is of that kind. Gives the number of components. */
size_t binary_add_variant(const struct reading *outer, const char *path, const char *kind,
                          struct membership membership);
