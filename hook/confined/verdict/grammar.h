/* The requirement grammar: terms such as cuda>=12.2, joined by commas (and) into groups, and by spaces (or). */
#pragma once

#include "base/text.h"

enum require_key {
    KEY_CUDA,
    KEY_DRIVER,
    KEY_ARCH,
    KEY_BRAND, /* the last of NVIDIA's */
    KEY_SM,
    KEY_GFX,
    KEY_GPUS,
    KEY_MEMORY,
    KEY_NVCC,
    KEY_VULKAN,
    KEY_CUDNN,
};

/* An operator is the set of orderings that it accepts. */
enum ordering {
    LESS = 1 << 0,
    SAME = 1 << 1,
    GREATER = 1 << 2,
};

struct term {
    const char *text;
    const char *fault; /* why it is malformed; the fields below are then meaningless */
    enum require_key key;
    unsigned accepts;
    const char *value; /* a word for brand and gfx; otherwise a version: an sm as "86", memory in MiB */
};

struct group {
    struct term *items;
    size_t count;
};

struct requirement {
    struct group *items;
    size_t count;
};

struct requirement requirement_parse(const char *text, bool nvidia_grammar);
/* `actual` has the form of the term's value. NULL meets nothing. */
bool term_accepts(const struct term *term, const char *actual);

/* Such as "cuda", which is what a shell leaves of an unquoted cuda>=13.0. */
bool term_is_bare_key(const struct term *term);
