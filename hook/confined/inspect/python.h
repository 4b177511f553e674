/* A Python environment, found from its interpreter with no walk of the image. */
#pragma once

#include "confined/inspect/entry.h"
#include "confined/inspect/inspection.h"
#include "confined/inspect/metadata.h"

struct distributions {
    struct distribution *items;
    size_t count;
};

struct python {
    const char *program;     /* NULL when the image has no Python; the lists are then empty */
    struct strings prefixes; /* a venv's, then the installation's */
    struct strings sites;    /* the folders that hold packages, in the order that import searches them */
    const char *tag;         /* "python3.11", or NULL */
    enum reach reach;
    bool cut_short; /* it has more sites than are listed */
};

/* Says whether an environment holds anything worth inspecting. */
typedef bool python_filter(const struct python *python);
/* The environment that the container will use or, when a script decides that, the likeliest one that is wanted. */
struct python python_choose(const struct entry *entry, python_filter *wanted);
/* The environment that a folder of packages belongs to, with that folder alone. */
struct python python_of_site(const char *site);

/* The first site's copy of a file or folder, or NULL. */
const char *python_find(const struct python *python, const char *relative);
/* The distributions in one site whose names start so. This lists the folder. */
struct distributions python_distributions(const char *site, const char *prefix);
/* The version of the distribution with exactly that name, or NULL. */
const char *python_version_of(const char *site, const char *name);
/* Such as "3.11", or NULL. */
const char *python_release(const struct python *python);
/* Python imports NAME.cpython-311-x86_64-linux-gnu.so only if it is 3.11. Gives the name that this Python would ask
 * for in place of such a file, or NULL when the file will do. */
const char *python_own_module_name(const struct python *python, const char *path);
