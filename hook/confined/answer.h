/* Writes the child's answer, in the form of model/answer.h. */
#pragma once

#include "confined/verdict/situation.h"
#include "model/plan.h"

/* A step's source becomes its place in the verdict's grant. `inspection` may be NULL. */
struct bytes answer_write(const struct verdict *verdict, const struct inspection *inspection, struct plan plan,
                          enum second_answer second_answer);
