/* What differs under WSL2: the way to an AMD GPU and to Vulkan, and where the driver is installed. */
#pragma once

#include "confined/verdict/situation.h"

void wsl_judge_amd_gpus(const struct situation *situation, struct verdict *verdict);

#define WSL_DRIVER_FIX                                                                                                 \
    "install NVIDIA's current Windows driver (and none inside Linux), then run `wsl --update` and `wsl --shutdown` "   \
    "in Windows"

#define DOZEN_FIX                                                                                                      \
    "install Mesa's Dozen in the image or in WSL2 (Arch: vulkan-dzn; Ubuntu: mesa-vulkan-drivers from "                \
    "ppa:kisak/kisak-mesa; Debian's Mesa lacks it); do not install the GPU vendor's Linux driver"

/* `why_not` says why the host's cannot be brought. */
struct finding wsl_no_dozen(const char *why_not);
/* Makes each fix that names a driver say that it is the one for Windows, and a CUDA toolkit the one for Linux. */
void wsl_advise(const struct host *host, struct findings findings);
