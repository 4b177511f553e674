/* The commands, and the options that dispatch.c parses for them. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* The only definition of the version. The manual pages and the packages take it from here. */
#define PROGRAM_VERSION "0.2.0"

struct option_spec {
    const char *name;
    const char *value; /* its placeholder in the help, in [brackets] if it may be left out; NULL for a switch */
    const char *help;
    char letter; /* its short form, or 0 */
};

struct invocation {
    const struct command *command;
    struct strings operands;
    struct strings options; /* "name=value", in order */
};

/* A command that stands for one of NVIDIA's programs has that program's name, and is not listed in the help. A
 * subcommand's name has several words, as in "nvidia-ctk cdi list", and it also gets the options of its parents. */
struct command {
    const char *name;
    const char *alias;    /* may be NULL */
    const char *operands; /* for the help: "[CONTAINER]" */
    unsigned fewest_operands, most_operands;
    const char *summary;
    const struct option_spec *options; /* ends with a zeroed row; may be NULL */
    bool for_engines;                  /* the help lists it last, since people do not type it */
    bool takes_raw_arguments;          /* every argument is an operand, to be passed on */
    /* Called first, and also when the arguments are wrong, with the options that were understood. May be NULL. */
    void (*prepare)(const struct invocation *invocation);
    enum status (*run)(const struct invocation *invocation); /* NULL for one that only has subcommands */
};

#define OPTION_JSON "json", NULL, "print JSON"
#define OPTION_CONFIG "config", "FILE", "read the settings from FILE"

/* Each command's file ends with COMMAND(...), which is all that dispatch.c needs to find it. */
#define COMMAND(...) NAMED_COMMAND(command_, __VA_ARGS__)
/* For a file with several. */
#define NAMED_COMMAND(id, ...)                                                                                         \
    static const struct command id = {__VA_ARGS__};                                                                    \
    __attribute__((used, section("commands"))) static const struct command *const id##_entry = &id

/* Runs `gpu-hook WORDS...` in this process. dispatch.c has it. */
enum status command_run(struct strings words);

/* The last value given, "" for a switch, or NULL. */
const char *option_value(const struct invocation *invocation, const char *name);
struct strings option_values(const struct invocation *invocation, const char *name);

struct settings;
/* From --config, which must then exist, or from the usual place. On failure the defaults are filled in. */
bool command_settings(const struct invocation *invocation, struct settings *settings, struct error *error);

/* Each prints one line to stderr and returns the status for it. */
enum status command_failed(const struct error *error);
enum status command_misused(const struct command *command, const char *problem);
