/* A pick narrows a grant to some GPUs that fit the container and that nobody is using. The confined child rates each
 * granted GPU, root finds out who holds each, and pick_choose decides. */
#pragma once

#include "model/device.h"

#define PICK_VARIABLE "GPU_HOOK_PICK"
#define PICK_ANNOTATION "gpu-hook.pick"
/* The name of the CDI device that stands for one picked GPU. */
#define ANY_GPU "any"

enum {
    MOST_PICKED = 256,
    RATING_REASON_BYTES = 200
};

/* From best to worst. */
enum suitability {
    SUITS,         /* nothing is known against it */
    SUITS_IN_PART, /* inspection proves that some of the image's code fails on it */
    SUITS_NOT,     /* inspection proves that the command fails on it */
    SUITS_REFUSED, /* a start on it would be refused */
};

/* The child answers with one of these for each granted device, in the grant's order. */
struct rating {
    uint32_t suitability, warnings;
    char reason[RATING_REASON_BYTES]; /* why it does not suit; may be empty */
};

struct candidate {
    struct device device;
    struct rating rating;
    const char *holder; /* who is using it, in words; NULL when it is free */
    bool ours;          /* an earlier run of the hook gave it to this very container */
};

struct candidates {
    struct candidate *items;
    size_t count;
};

/* Makes a candidate of each device, with no holder and the best rating. */
struct candidates candidates_of(struct devices devices);
/* Whether no other candidate suits better. When all have the same trouble, the choice of GPU is not its cause, so all
 * fit, and the verdict on the chosen ones tells of the trouble. */
bool candidate_fits(struct candidates candidates, const struct candidate *candidate);
/* Up to `count` free devices that fit, in the order given. Those with the fewest warnings are taken first. */
struct devices pick_choose(struct candidates candidates, unsigned count);
