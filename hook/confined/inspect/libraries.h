/* The folders in which a process looks for libraries, apart from its files' RPATH and RUNPATH. */
#pragma once

#include "confined/inspect/python.h"

struct search {
    const struct image *image;
    struct strings library_path; /* LD_LIBRARY_PATH */
    struct strings preloads;     /* LD_PRELOAD: names, and absolute paths */
    const char *cwd;
    struct strings wheels;   /* NVIDIA's and AMD's pip packages, which frameworks load before they are needed */
    struct strings prefix;   /* conda's, which its Python has as RPATH */
    struct strings toolkits; /* where frameworks look of their own accord, and the loader does not */
    const char *libcuda;     /* one of the image's, which a script's LD_LIBRARY_PATH puts first; or NULL */
    bool cut_short;          /* the variables name more folders or libraries than are searched */
    bool unsettled;          /* more libraries or folders may appear before the process starts */
};

/* The absolute folders of a list that the loader reads, such as an RPATH. `origin` stands for $ORIGIN, and may be NULL.
 */
struct strings search_expand(const char *list, const char *separators, const char *origin, const char *cwd);
/* `python` is NULL for a program that is no Python. */
struct search search_usual(const struct image *image, const struct entry *entry, const struct python *python);
/* The folders that come before the loader's cache, and after it, for a name that a framework gives to dlopen. */
struct strings search_before_cache(const struct search *search);
struct strings search_after_cache(const struct search *search);
/* Looks before the cache, in it, and after it. NULL when no folder has the library. */
const char *search_find(const struct search *search, const char *soname);
