/* What the confined child sends to root: a header, the findings, the steps, and then the texts that they point to.
 * Root trusts none of it; root/start/validate.c holds the rules. */
#pragma once

#include <stdint.h>

#include "base/memory.h"

#define ANSWER_MOST_BYTES (12 * MIB)

enum {
    ANSWER_MOST_STEPS = 32768
};

/* How the image's GPU code fares on the selected GPUs. When outcomes are combined, the later one in this list wins. */
enum outcome {
    OUTCOME_UNKNOWN,
    OUTCOME_RUNS,
    OUTCOME_PTX,
    OUTCOME_PARTLY, /* some parts cannot run, and it is not known whether the command uses them */
    OUTCOME_CANNOT_RUN,
};

/* "runs", "runs through PTX", "runs in part", "cannot run" or "unknown". */
const char *outcome_name(enum outcome outcome);
/* For the JSON member `outcome`, which has four values: whether an image that runs in part will work is "unknown". */
const char *outcome_json_name(enum outcome outcome);

/* A text is its offset from the start of the answer, and ends at a NUL. 0 stands for no text. */
typedef uint32_t answer_text;

/* Inspection may crash or run out of time, so the child first answers without it, and announces what its second answer
 * may change. If the second answer itself carries SECOND_ANSWER_WARNINGS, the first answer's steps stay as they are,
 * whatever was announced. */
enum second_answer {
    SECOND_ANSWER_NONE,
    SECOND_ANSWER_WARNINGS, /* a second answer will only add warnings, so the steps can be taken meanwhile */
    SECOND_ANSWER_DECIDES,  /* a second answer may choose another toolkit, and takes the first one's place */
    SECOND_ANSWER_LIBCUDA,  /* likewise another libcuda; a container whose inspection runs out of time is refused */
    SECOND_ANSWER_ENFORCES, /* likewise, and it may refuse; without a second answer the container is refused */
};

struct answer_header {
    uint32_t finding_count, step_count;
    uint32_t second_answer;
    /* For `check` to show. */
    uint32_t outcome;
    answer_text code;     /* what was found of the image's GPU code, in words */
    answer_text toolkit;  /* the folder of the one that was chosen */
    answer_text compat;   /* the CUDA version of the host's forward-compatibility package, if one is given */
    answer_text coverage; /* JSON, as confined/verdict/coverage.h describes; never sent at a start */
};

struct answer_finding {
    uint32_t severity;
    answer_text id, summary, need, have, fix;
};

struct answer_step {
    uint32_t kind, flags, mode; /* as libgraft has them */
    answer_text path;
    uint32_t source;  /* a place in the grant's list: of files for a bind, of nodes for a node */
    answer_text data; /* a file's content, or a link's target */
    uint32_t size;    /* of a file's content */
};
