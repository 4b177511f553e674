/* conda's and dpkg's records: which package owns a file outside Python's folders of packages. "/" is the image. */
#pragma once

#include "base/text.h"

struct owner {
    const char *manager, *name;
    const char *root;            /* the folder that its paths are relative to */
    struct strings depends;      /* the names of packages of the same root */
    const char *record;          /* its file in conda-meta, or dpkg's list */
    const char *version, *build; /* conda's */
    bool has_files;
    bool reached;
    bool imported; /* it owns one of the query's modules */
    bool started;  /* it owns a program that the command starts */
};

struct owners {
    struct owner *items;
    size_t count;
};

/* What to look for. Only these files are kept from the records, which name every file of the image. */
struct owner_query {
    struct strings prefixes; /* conda's */
    struct strings files;    /* real paths */
    const char *python;      /* the prefix of the command's Python, or NULL */
    /* The modules that it reaches, or all of them. Their packages are reached, with all that those depend on. */
    struct strings modules;
    bool every_module;
};

/* A map from each of the files that has an owner to its struct owner. */
void *owners_read(const struct owner_query *query);
/* All the packages of one conda prefix. The query's files are taken for the programs that the command starts. */
struct owners owners_of_conda(const struct owner_query *query, const char *prefix);
/* Cuts the text of a record in conda-meta into what it depends on, such as "numpy >=1.23", and its files. */
void owners_conda_lists(char *record, struct strings *depends, struct strings *files);
