/* What ROCm needs to reach an AMD GPU under WSL2. */
#pragma once

#include "confined/verdict/situation.h"

void wsl_judge_amd_gpus(const struct situation *situation, struct verdict *verdict);

#define DOZEN_FIX                                                                                                      \
    "install Mesa's Dozen in the image or in WSL2 (Arch: vulkan-dzn; Ubuntu: mesa-vulkan-drivers from "                \
    "ppa:kisak/kisak-mesa; Debian's lacks it), and no Linux driver of the GPU's vendor"

/* `why_not` says why the host's cannot be brought. */
struct finding wsl_no_dozen(const char *why_not);
