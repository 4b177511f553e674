#include "root/request/signs.h"

#include <string.h>

/* Every request for a GPU holds one of these texts. The \u ones catch a word whose letters JSON has escaped. */
static const char *const signs[] = {"NVIDIA_", "nvidia",  "GPU_HOOK_",   "DOCKER_RESOURCE_", "gpu-hook.",
                                    "--cdi",   "--added", "AMD_VISIBLE", "CUDA_VERSION",     "\\u002d",
                                    "\\u002e", "\\u004",  "\\u005",      "\\u006",           "\\u007"};

bool config_may_ask(struct bytes text)
{
    EACH_IN_ARRAY (sign, signs)
        if (memmem(text.data, text.size, *sign, strlen(*sign)))
            return true;
    return false;
}
