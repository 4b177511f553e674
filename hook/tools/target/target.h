/* What `check` and `inspect` are pointed at, made into a container: a bundle, a root file system, an image in an
 * engine, an archive or a registry, a Python environment of this machine, or a lone program or library. */
#pragma once

#include "base/platform.h"
#include "root/cli/command.h"
#include "root/request/bundle.h"
#include "tools/target/stored_image.h"

#define OPTION_ENV "env", "NAME=VALUE", "set a variable of the container's; repeatable"
#define OPTION_COMMAND                                                                                                 \
    "command", "WORDS", "take this as the container's command, with a shell's quotes or as a JSON list"
#define OPTION_ENGINE "engine", "NAME", "get an image from docker or from podman, and not from whichever has it"
#define OPTION_PLATFORM "platform", "NAME", "take linux/amd64 or linux/arm64 from a multi-platform image"
#define OPTION_MAX_SIZE "max-size", "SIZE", "the most that an image may unpack to, such as 200G"
#define OPTION_CACHE_DIR "cache-dir", "FOLDER", "keep the layer cache there, and not in $XDG_CACHE_HOME/gpu-hook"
#define OPTION_NO_CACHE "no-cache", NULL, "read every layer, and keep nothing"

/* With no container waiting to start, a cold disk is no reason to answer "unknown". */
enum {
    TARGET_TIMEOUT_MS = 60000
};

struct target_options {
    struct strings env, waived;
    const char *command, *engine;      /* each may be NULL */
    struct strings args;               /* the words of `command` */
    const struct processor *processor; /* from --platform, or NULL */
    uint64_t most_bytes;               /* from --max-size, or 0 */
    bool cached;
    const char *cache_folder; /* NULL for the user's own */
};

/* Which of several platforms to take, unless --platform says. */
struct processor_choice {
    const struct processor *preferred; /* NULL for this machine's */
    bool no_other; /* an image for another is of no use, so its layers are left unread and it cannot be reached */
};

enum platforms {
    PLATFORMS_ONE,
    PLATFORMS_MORE,  /* opening it for another processor may give other files, or another reading of them */
    PLATFORMS_PIPED, /* it has more, but came down a pipe */
};

struct target {
    struct container container;
    const struct processor *processor; /* NULL when neither the target nor --platform says */
    enum platforms platforms;
    bool is_bundle, root_read_only;
    const char *lone_file; /* its name, or NULL */
    int fd;                /* of a lone file, or of a root that the reader enters itself; else -1 */
    struct image_server server;
    /* An archive, a layout or a registry's image, for target_read_again. */
    struct stored_image stored;
    struct unpack_input input;
    json_t *summary;
};

/* Prints what is wrong with the options above, if anything. */
enum status target_read_options(const struct invocation *invocation, struct target_options *options);
/* Anything but a bundle asks for every GPU, as under `docker run --gpus all`. Close it even on failure. */
bool target_open(const struct target_options *options, const char *name, struct processor_choice choice,
                 struct target *target, struct error *error);
/* The descriptor through which the confined child reads it, or -1. It stays the target's, and serves one child. */
int target_reach(struct target *target, struct error *error);
/* Whether the child wanted a part of a layer that the cache had not kept. Its answers are then void, and another child
 * must judge after target_read_again, which reads those layers anew. */
bool target_lacked_content(struct target *target);
bool target_read_again(struct target *target, struct error *error);
/* Also puts the new layers in the cache. */
void target_close(struct target *target);
