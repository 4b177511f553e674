/* What has been learnt of a command so far, while follow.c and script.c follow it. It is each shell's `context`. */
#pragma once

#include "confined/inspect/command/command.h"
#include "confined/inspect/command/shell.h"

struct follower {
    struct command command;
    const struct image_options *options;
    size_t budget;
    unsigned commands;      /* that a shell has begun */
    unsigned hooks;         /* a package's activation script is being followed, whose own commands are of no interest */
    unsigned profiles;      /* how many of those `hooks` are a shell's start, where what is not followed stays open */
    struct strings aliases; /* that a profile has defined */
    bool may_have_more;     /* something has run that may make files, or add to PATH, in a way that was not followed */
    bool opaque, unsettled, synced;
    bool variables_lost;   /* something that could not be followed may have set any variable */
    bool variables_passed; /* or something in an activation script, which is passed over */
    bool made_folder;
    const char *crlf_file; /* of settings, whose values end in CR */
    bool past_obstacle;    /* the command that met the obstacle has ended */
    void *identities;      /* a map from each path that was asked about, to non-NULL if it is recognised */
    unsigned identified;
};

/* Adds to a list of the command's, of which only the first few are kept. */
void follower_note(struct strings *list, const char *text);
/* Something could not be followed. `why` says what, in words. */
void follower_lose(struct follower *follower, const char *why);
/* The image lacks a program or script that the command names. */
void follower_miss(struct follower *follower, const char *name);
void follower_meet(struct follower *follower, struct obstacle obstacle, enum truth reached);
/* As follower_lose, for something that may have set any variable. */
void follower_lose_variables(struct follower *follower, const char *why);
struct entry follower_entry(const struct follower *follower, const struct scope *scope, struct strings words);
/* identity_is_shown, asked once for each path. */
bool follower_recognises(struct follower *follower, const char *path);
/* Call it wherever a program is taken for what its name says. Without evidence for the name, that leaves an open
 * obligation, and what is found behind the program refuses no start. `path` may be NULL. */
void follower_go_by_name(struct follower *follower, const char *path);
void follower_add_program(struct follower *follower, struct entry entry, const char *path, enum truth reached);
