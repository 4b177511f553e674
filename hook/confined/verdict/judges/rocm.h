/* Whether a component's ROCm code runs on each of the AMD GPUs. */
#pragma once

#include "confined/verdict/judges/context.h"

struct ruling rocm_judge(struct judge_context *context);
/* Whether each of the components has code for a GPU that ROCm takes for that processor, as far as can be told. */
bool rocm_fits_all(struct components components, const char *gfx);
/* "gfx1030 gfx90a:xnack-" */
const char *rocm_target_names(const struct amd_code *code);
/* For an override that makes ROCm take the GPU for another. `fix` says what to do instead. */
struct finding rocm_explain_override(const struct device *gpu, const char *as, const char *fix);
