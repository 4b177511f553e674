/* One target a parser. Each takes any bytes, followed by a NUL, and aborts when the parser breaks a promise. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"

#define EXPECT(promise)                                                                                                \
    do {                                                                                                               \
        if (!(promise)) {                                                                                              \
            fprintf(stderr, "%s:%d: broken: %s\n", __FILE__, __LINE__, #promise);                                      \
            abort();                                                                                                   \
        }                                                                                                              \
    } while (0)

typedef void fuzz_target(struct bytes input);
fuzz_target fuzz_answer, fuzz_devices, fuzz_toml, fuzz_fatbin, fuzz_ldcache, fuzz_metadata, fuzz_proc,
    fuzz_requirements, fuzz_sm, fuzz_offload, fuzz_kpack, fuzz_script, fuzz_imports, fuzz_visible, fuzz_literals,
    fuzz_records, fuzz_sources, fuzz_javascript;

/* By the name of its folder in corpus/; NULL for any other name. */
fuzz_target *fuzz_target_named(const char *name);
/* Judges a container that has this variable against a host with two GPUs, and checks what it would be told. */
void fuzz_judge(const char *variable, const char *value);
