/* Facts about AMD's GPU targets. A target is named without its "gfx": "90a", "1100". */
#pragma once

#include "base/text.h"

/* What a piece of code is built for. */
struct gfx_target {
    const char *name;    /* a processor, or a generic target such as "10-3-generic" */
    char xnack, sramecc; /* '+' or '-', or 0 when it suits both */
};

/* How a GPU fares when HSA_OVERRIDE_GFX_VERSION makes ROCm treat it as another processor. */
enum gfx_override {
    OVERRIDE_HARMFUL,  /* another instruction set */
    OVERRIDE_DOUBTFUL, /* the same generation, where some kernels may fail */
    OVERRIDE_WORKS,
};

/* A processor, from "gfx90a" or "90A", with or without features such as ":xnack-". NULL for anything else. */
const char *gfx_parse(const char *text);
/* From "gfx90a:sramecc+:xnack-" or "gfx11-generic". The name is a new string. */
bool gfx_target_parse(const char *text, struct gfx_target *target);
const char *gfx_target_name(struct gfx_target target);
/* Whether code for that processor or generic target runs on the GPU, features aside. */
bool gfx_covers(const char *target, const char *gpu);

/* The processor that a value of HSA_OVERRIDE_GFX_VERSION names, or NULL when ROCm rejects it. And the reverse. */
const char *gfx_of_override(const char *value);
const char *gfx_override_value(const char *gfx);
enum gfx_override gfx_override_standing(const char *gpu, const char *as);
/* The processor that this one is known to work as, or NULL. */
const char *gfx_works_as(const char *gpu);
/* The processor whose code Debian's ROCm loads on this GPU with no override, or NULL. */
const char *gfx_debian_fallback(const char *gpu);
/* The processors that might run code for that target: its own or its members, and those that work as one of them. */
struct strings gfx_relatives(const char *target);
