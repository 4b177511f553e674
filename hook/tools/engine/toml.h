/* Reads the TOML in which containerd, Podman, CRI-O and NVIDIA's toolkit keep their settings.
 * A path is spelt as in a table header, with quotes only where needed: plugins."io.containerd.grpc.v1.cri".cni */
#pragma once

#include "base/error.h"
#include "base/text.h"

enum toml_kind {
    TOML_HEADER,
    TOML_VALUE,
    TOML_NESTED, /* a value within an inline table, which has no line of its own */
};

struct toml_entry {
    enum toml_kind kind;
    const char *origin;
    const char *path;
    const char *name;     /* a value's key: the last part of its path, without quotes */
    const char *table;    /* the header that it stands under, "" for none */
    const char *value;    /* on one line, and spelt the same however the file spells it */
    struct strings words; /* the value, or an array's values, without quotes */
    size_t start, end;    /* its whole lines */
};

struct toml {
    struct toml_entry *items;
    size_t count;
};

/* `text` may be NULL, for a file that is absent. An error has the form "origin:line: cause". */
bool toml_parse(const char *text, const char *origin, struct toml *toml, struct error *error);
/* A file that is absent has no entries. */
bool toml_read(const char *path, struct toml *toml, struct error *error);

const struct toml_entry *toml_find(const struct toml *toml, const char *path);
/* The first word of the value at `path`, or NULL. */
const char *toml_word(const struct toml *toml, const char *path);
/* Whether the value at `path` is a list or string that holds `word`. */
bool toml_lists(const struct toml *toml, const char *path, const char *word);
/* Whether anything lies at or beneath `path`. */
bool toml_has(const struct toml *toml, const char *path);

/* What lies beneath a table, with paths that start there. */
struct toml toml_beneath(const struct toml *toml, const char *table);
/* Lays the entries of a later file over those of the earlier ones. */
void toml_overlay(struct toml *merged, const struct toml *later);
/* A value that is neither an inline table nor part of an array. */
bool toml_is_leaf(const struct toml_entry *entry);
/* The path of the table that holds a value. */
const char *toml_parent(const struct toml_entry *entry);

/* Whether the `path` of an entry is `table` or lies beneath it. */
bool toml_within(const char *path, const char *table);
const char *toml_join(const char *table, const char *name);
const char *toml_quote(const char *text);
