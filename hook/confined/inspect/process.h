/* Simulates glibc's loader: which files it would load into a process, in what order, and what would stop it. Nothing
 * is really loaded. */
#pragma once

#include "confined/inspect/binaries.h"
#include "confined/inspect/libraries.h"

#define NO_PARENT SIZE_MAX

struct loaded {
    const char *name, *path;
    struct binary *binary;      /* NULL when it is missing, or is the driver's; there is then no path */
    size_t parent;              /* the index of the file that needed it */
    struct strings search_path; /* its own RUNPATH or RPATH */
    bool by_variable;           /* it was found through LD_LIBRARY_PATH */
    bool guessed;               /* it was found where the loader may not look */
    bool in_wheel;              /* that guess is one of NVIDIA's wheels */
    bool from_driver;           /* it is a library of the driver, which comes from the host */
};

struct process {
    struct binaries *binaries;
    const struct search *search;
    void *const *everywhere; /* from each library's name in the image to a path; NULL at a start */
    bool guessing;           /* it is not known what loads its files, so any library in the image may serve them */
    bool loads_wheels;       /* the framework that is being loaded looks for libraries in NVIDIA's wheels */
    struct strings added;    /* folders that its program puts before LD_LIBRARY_PATH */
    bool has_program;        /* the first file is the program, whose RPATH serves all that it loads */
    const char *loader_dir;  /* of a private loader, which looks there and not in the system's folders; or NULL */
    LIST(struct loaded) loaded;
};

/* A copy that can load on its own. */
struct process process_fork(const struct process *process);
/* Loads a file and its dependencies, as dlopen does, and appends them to `loaded`, the file first. Returns false and
 * adds nothing when the file is already loaded, or is no ELF file for the image's processor. */
bool process_load(struct process *process, const char *path);
/* Frees the list of a copy. */
void process_end(const struct process *process);
/* The library of that name, or NULL. */
const struct loaded *process_find(const struct process *process, const char *name);
/* Where the file at index `needer` would find the library if `taken` did not exist; or NULL. */
const char *process_next_copy(const struct process *process, size_t needer, const char *name,
                              const struct binary *taken);
/* Whether the file, or a library that it names itself, has to do with a GPU. */
bool process_leads_to_gpu(const struct process *process, const char *path);
