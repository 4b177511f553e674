/* How far a CUDA version falls short of what a container declares, and of what inspection found in it. */
#pragma once

#include "confined/verdict/situation.h"

/* Counts of unmet needs. They are meaningful only in comparison with the counts for another CUDA version. */
struct cuda_need {
    size_t declared, inspected;
    bool toolkit; /* the container asks for nvcc, and no toolkit of the host's is of use with that version */
};

/* For `verdict->cuda_version`. Only the code that a start inspects counts, so that `check` chooses as a start does. */
struct cuda_need cuda_need_unmet(const struct situation *situation, const struct verdict *verdict);
/* What is declared outweighs what is inspected, which outweighs the toolkit. */
bool cuda_need_is_less(struct cuda_need one, struct cuda_need other);
