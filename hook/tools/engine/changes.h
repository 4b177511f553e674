/* A set of files that `setup` changes, and the record through which the change is reversed.
 *
 * A set-up starts from the base: the files as they would be had it never run. So running it again changes nothing, and
 * an undo only has to write the base. What an admin has edited in the meantime is kept. Nothing here writes: see
 * commit.h. */
#pragma once

#include "root/route/document.h"

#define RECORD_DIR "/etc/gpu-hook/setup"
/* The one record that is a user's own, and lies in their state folder. */
#define ROOTLESS_DOCKER "rootless-docker"

enum change_kind {
    CHANGE_OWN,  /* a file that is all ours */
    CHANGE_LINK, /* the content is the link's target */
    CHANGE_JSON,
    CHANGE_TOML,  /* edited through toml_edit.h */
    CHANGE_LINES, /* a file of another's in which # begins a comment, edited through change_append */
};

/* A content of NULL stands for a file that is absent. */
struct change {
    const char *path;
    enum change_kind kind;
    const char *current;
    const char *base;       /* what an undo leaves */
    const char *wanted;     /* starts as `base` */
    struct strings purpose; /* what we add to it, in a few words each, for the summary */
    json_t *record;         /* its entry in the record, or NULL */
};

struct changes {
    const char *record_path;
    const char *record_text; /* NULL when there is no record */
    bool unfinished;         /* the run that wrote the record did not get to its end */
    json_t *options;         /* kept in the record for the caller */
    LIST(struct change *) files;
};

const char *changes_record_path(const char *name);
bool changes_recorded(const char *name);
/* Reads the record of that name, but none of its files yet. */
bool changes_open(const char *name, struct changes *changes, struct error *error);
/* The entries of its record, by path. */
json_t *changes_entries(const struct changes *changes);
/* Reads a file, and takes out of it what that entry of a record says that we put in. */
bool changes_revert(struct changes *changes, const char *path, json_t *entry, struct error *error);

struct change *changes_find(const struct changes *changes, const char *path);
/* The change to a file, which is read if it is new to the set. */
struct change *changes_file(struct changes *changes, const char *path, enum change_kind kind, struct error *error);
/* A file that is all ours, or a link. `purpose` may be NULL. */
bool changes_own_file(struct changes *changes, const char *path, const char *content, const char *purpose,
                      struct error *error);
bool changes_link(struct changes *changes, const char *path, const char *target, const char *purpose,
                  struct error *error);
/* Adds lines to the end of a CHANGE_LINES file, between two marks. */
void change_append(struct change *change, const char *lines);

/* An absent or blank file is an empty object. */
bool change_read_json(const char *content, const char *path, struct document *document, struct error *error);
/* The content for a document that was read from `content`: that very text, unless the document now differs. */
const char *change_write_json(const char *content, const struct document *document);

/* What is at the change's path now. */
bool change_read(const struct change *change, const char **content, struct error *error);
bool change_pending(const struct change *change);
/* Whether the file is as the last set-up left it. */
bool change_intact(const struct change *change);
bool contents_equal(const char *a, const char *b);
/* False if either file is absent. */
bool written_later(const char *path, const char *other);

/* The record for the set. An unfinished one lets each file be reverted both as it is and as it will be. */
bool changes_format(const struct changes *changes, bool unfinished, const char **text, struct error *error);
