/* Root's defence against a confined child that an image has taken over. It does no I/O. */
#pragma once

#include "model/answer.h"
#include "model/finding.h"
#include "model/grant.h"
#include "model/plan.h"

/* The child's answer, once it has passed the rules in validate.c. Its texts are still the child's, and must be made
 * printable before they are shown. */
struct judgement {
    struct findings findings;
    struct plan plan; /* empty when the findings refuse */
    enum second_answer second_answer;
    enum outcome outcome;
    const char *code, *toolkit, *compat, *coverage; /* each may be NULL */
};

/* Any bytes are safe to pass, provided a NUL follows them. The result points into `answer` and `grant`. */
bool answer_validate(struct bytes answer, const struct grant *grant, struct judgement *judgement, struct error *error);
/* Gives each candidate its rating, or changes nothing. Whatever the ratings say, root picks among the granted devices.
 */
bool ratings_validate(struct bytes answer, struct candidates candidates, struct error *error);
