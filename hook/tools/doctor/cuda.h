/* Initialises CUDA for `doctor`, and explains a failure. An answer from NVML does not mean that CUDA works. */
#pragma once

#include "model/finding.h"
#include "model/host.h"

struct cuda_answer {
    const char *failure; /* why there is no answer: the library did not load, crashed or hung. Else NULL */
    unsigned code;       /* cuInit's, or 0 */
    const char *name;    /* of that code; may be NULL */
    unsigned gpus;
};

/* In a child with a deadline. No context is made, so no GPU memory is taken and no running job is disturbed. */
struct cuda_answer cuda_ask(const char *library, unsigned timeout_ms);
/* Adds what that answer means on this host, if it is not the right one. `where` ends a sentence: "on the host". */
void cuda_explain(const struct host *host, struct cuda_answer answer, const char *where, struct findings *findings);
