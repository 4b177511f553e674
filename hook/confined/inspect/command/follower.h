/* What has been learnt of a command so far, while follow.c and script.c follow it. It is each shell's `context`. */
#pragma once

#include "confined/inspect/command/command.h"
#include "confined/inspect/command/shell.h"

struct follower {
    struct command command;
    const struct image_options *options;
    size_t budget;
    unsigned commands;      /* how many commands the shells have begun */
    unsigned setup_depth;   /* above 0 within an activation script or a profile, whose programs are ignored */
    unsigned profile_depth; /* how many of those levels are profiles, in which anything not followed leaves a gap */
    const char *hook;       /* the script of activate.d that is being followed, until its owner has been asked for */
    unsigned hooks_asked;
    struct strings aliases; /* that a profile has defined */
    bool image_may_differ;  /* something has run that may make files, or add to PATH, in a way that was not followed */
    bool opaque, unsettled, synced;
    bool variables_lost;       /* something that could not be followed may have set any variable */
    bool variables_may_differ; /* the same, but also counting activation scripts, which leave no gap */
    bool made_folder;
    const char *crlf_file; /* a settings file whose values end in CR */
    bool past_obstacle;    /* the command that met the obstacle has ended */
    void *identities;      /* a map from each path that was asked about, to non-NULL if it is recognised */
    unsigned identified;
};

/* Adds a text to one of the command's lists. Only the first few are kept. */
void follower_note(struct strings *list, const char *text);
/* Something could not be followed. `why` says what, in words. */
void follower_lose(struct follower *follower, const char *why);
/* The image lacks a program or script that the command names. */
void follower_miss(struct follower *follower, const char *name);
void follower_add_obstacle(struct follower *follower, struct obstacle obstacle, enum truth reached);
/* As follower_lose, for something that may have set any variable. */
void follower_lose_variables(struct follower *follower, const char *why);
struct entry follower_entry(const struct follower *follower, const struct scope *scope, struct strings words);
/* identity_is_confirmed, asked once for each path. */
bool follower_recognises(struct follower *follower, const char *path);
/* Call this wherever a program is trusted to be what its name says. If nothing confirms the name, a gap is recorded,
 * and nothing found behind that program can refuse a start. `path` may be NULL. */
void follower_trust_name(struct follower *follower, const char *path);
void follower_add_program(struct follower *follower, struct entry entry, const char *path, enum truth reached);
