/* The values that a requirement's terms are compared with, for one GPU. */
#pragma once

#include "confined/verdict/grammar.h"
#include "confined/verdict/situation.h"

struct subject {
    const struct situation *situation;
    const struct verdict *verdict;
    const struct device *device; /* NULL for software, or with no GPU */
    /* By key, in the form of a term's value; NULL when it has none or that is not known. */
    const char *values[KEY_CUDNN + 1];
    const char *upstream_cuda; /* the driver's, where NVIDIA's hook would compare that; a term may accept either */
};

const struct subject *subject_of(const struct situation *situation, const struct verdict *verdict,
                                 const struct device *device, bool nvidia_grammar);
/* The device if it is NVIDIA's, or NULL. */
const struct device *subject_gpu(const struct subject *subject);
/* Whether it runs on NVIDIA's driver, if only with no GPU. */
bool subject_has_cuda(const struct subject *subject);
