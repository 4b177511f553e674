/* What a container asks for, gathered from its variables, annotations, hook entries and mounts under the admin's
 * settings. Words are only split here. The grant decides on devices and capabilities, and the verdict on the rest. */
#pragma once

#include "model/container.h"
#include "model/origins.h"
#include "model/settings.h"

#define VISIBLE_DEVICES "NVIDIA_VISIBLE_DEVICES"
#define AMD_DEVICES "AMD_VISIBLE_DEVICES"
/* Our variables have names of their own because NVIDIA's hook fails on words that it does not know in its variables,
 * and one image should run under both hooks. */
#define OWN_DEVICES "GPU_HOOK_DEVICES"
#define OWN_DEVICES_ANNOTATION "gpu-hook.devices"
#define OWN_CAPABILITIES "GPU_HOOK_CAPABILITIES"
#define SWARM_PREFIX "DOCKER_RESOURCE_"
#define GPUS_FLAG "--gpus" /* the source of the list that Docker writes into NVIDIA_VISIBLE_DEVICES for that option */

enum {
    MOST_REQUIREMENTS = 128,
    MOST_IMEX_CHANNELS = 2048,
    HIGHEST_IMEX_CHANNEL = (1 << 20) - 1,
    MOST_LIST_WORDS = 4096,
    MOST_LIST_KIB = 128 /* the kernel passes no longer variable to a program */
};

/* A list as the container gave it. */
struct word_list {
    const char *source; /* the variable, annotation or mounts; NULL when it is unset */
    struct strings words;
    size_t bytes;  /* of the values that it was read from */
    bool too_long; /* it exceeded a limit, and `words` is only a placeholder */
};

/* A device of our CDI spec. Only an engine can add one, so no image or pod can forge it. */
struct cdi_device {
    const char *name;
    const char *minor;   /* the GPU's when the spec was written, or NULL */
    const char *program; /* that its hook entry runs */
};

struct declaration {
    const char *source;
    const char *text;    /* as it was typed */
    bool nvidia_grammar; /* NVIDIA's four keys and lazy errors, as upstream */
};

/* Which of a container's variables and annotations can grant a GPU. What the engine itself grants always counts. */
enum trust {
    TRUST_NONE,
    TRUST_USER, /* the user's, and a list of UUIDs, which an image cannot know */
    TRUST_ANY,  /* the image's too, as long as no person has named the devices */
};

/* How many free GPUs are to be picked from the grant (model/pick.h). */
struct pick {
    const char *source;    /* what set the count */
    unsigned count;        /* 0 for no pick */
    bool by_any;           /* the offer is "any", which without a pick would be every GPU */
    const char *malformed; /* the source's value, when that is no count */
    const char *ignored;   /* what asked for more than the one GPU of "any", and is not known to be the user's */
};

struct request {
    const struct container *container;
    const struct settings *settings;
    struct origins origins;
    enum trust trust;

    struct word_list offered;     /* the engine's devices: the most that the container can get of NVIDIA's */
    struct word_list devices;     /* GPU_HOOK_DEVICES, which narrows the offer */
    struct word_list amd_devices; /* AMD_VISIBLE_DEVICES or AMD's CDI devices, when they count as a grant */
    struct word_list imex_channels;
    struct pick pick;
    LIST(struct cdi_device) cdi_devices;
    LIST(struct word_list) ignored; /* lists that grant nothing, although a person may have meant them to */
    bool amd_withheld; /* AMD_VISIBLE_DEVICES asks for AMD's GPUs beside the NVIDIA GPUs that a person named */

    struct word_list driver_capabilities; /* replaces the default */
    struct word_list extra_capabilities;  /* adds to it */

    LIST(struct declaration) requirements; /* one more than MOST_REQUIREMENTS when there are too many */
    const char *cuda_version;              /* CUDA_VERSION, or NULL */

    bool own_list_grants; /* `devices` may also grant GPUs that the offer does not cover */
    bool imex_from_engine;
    bool served_elsewhere; /* NVIDIA's own CDI edits are in the spec: judge, but add no driver file or node */
    bool default_to_all_capabilities;
    bool legacy; /* an image from before NVIDIA_REQUIRE_CUDA */
};

/* In any letter case. */
bool list_has(const struct word_list *list, const char *word);
/* Whether a list of devices asks for the driver at least: it has words, and "void" is not among them. */
bool list_asks(const struct word_list *list);
/* The first "all" or "none" in the list, or NULL. As in NVIDIA's hook, that word overrides the rest of the list. */
const char *list_all_or_none(const struct word_list *list);
/* Whether it asks for at least one device, and not for the driver alone. */
bool list_gives_devices(const struct word_list *list);
/* Whether it asks for particular devices, and has neither "all" nor "none". */
bool list_names_devices(const struct word_list *list);

/* Whether the user's own variable asks for that extra, or the admin allows the extra to every container with a GPU. */
bool request_allows_extra(const struct request *request, const char *variable, const char *extra, bool has_gpu);
/* Whether anything is to be injected. */
bool request_wants_gpu(const struct request *request);
/* Whether one of our own requirements has a term with that key. */
bool request_requires(const struct request *request, const char *key);
