/* What is known of some Python packages beyond what their files and records show. Any other package is found and judged
 * all the same. The lists here are words with spaces between them. */
#pragma once

#include "base/text.h"

struct known_package {
    const char *module, *title;
    const char *users;          /* the other modules whose import is sure to import it */
    const char *optional_users; /* those that may, and whose records need not say so */

    /* A package that is no framework is judged by its files. A start looks for these by name. */
    const char *main;   /* the prefix of its main module's path, if that is not "_C." */
    unsigned lowest_sm; /* the oldest GPU that its source supports, even after a rebuild; 0 for no limit */
    unsigned same_cuda; /* it refuses a PyTorch whose CUDA differs in the first 1 or 2 numbers; 0 when it does not */
    bool without_torch; /* it does not import PyTorch, as the others do */
    bool needs_triton;  /* it requires Triton at run time; PyTorch merely installs it */

    /* A framework is one component, whose kind is its module. It may have a reader in frameworks/. */
    bool framework;
    bool loads_wheels;        /* it looks for CUDA's libraries in NVIDIA's wheels; its reader may know better */
    bool falls_back;          /* it uses the CPU when a library that it asks for by name is missing */
    bool often_for_cpu;       /* many packages pull in its CPU build for small jobs */
    const char *companions;   /* the prefixes of the names of its other folders */
    const char *gpu_options;  /* the options by which the command line of one of its `users` demands a GPU, by number */
    const char *gpu_calls;    /* the statements by which a source does, separated by "|" */
    const char *preload_call; /* the call that makes it look for libraries in NVIDIA's wheels */
};

extern const struct known_packages {
    const struct known_package *items;
    size_t count;
} known_packages;

/* NULL for any other module, and for NULL. */
const struct known_package *known_package(const char *module);
/* Whether importing that module is sure to import a framework. */
bool known_framework_is_imported_as(const char *module);
/* Whether a name in site-packages belongs to a framework. Its files are then judged with the framework, and not on
 * their own. */
bool known_framework_has(const char *name);
