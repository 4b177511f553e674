/* Which GPUs a container gets: what it names, within what its engine granted. */
#pragma once

#include "verdict/verdict.h"

/* False, with a finding, when the container names GPUs although its engine said "void". */
bool devices_any_granted(const struct request *request, struct findings *findings);
/* Fills `verdict->gpus`. False, with a refusal, when a name is unknown, not granted or of a lost GPU. */
bool devices_select(const struct situation *situation, struct verdict *verdict);
