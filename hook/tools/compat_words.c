#include "tools/compat_words.h"

#include "model/compat.h"

const char *compat_use_in_words(const struct host *host, const struct compat *compat)
{
    const struct devices gpus = devices_nvidia_gpus(host->devices);
    const char *obstacle = compat_host_obstacle(compat, &host->driver, gpus);
    if (!obstacle)
        return "for containers that need it";
    struct strings suited = {0};
    EACH (gpu, gpus)
        if (!compat_host_obstacle(compat, &host->driver, (struct devices){.items = gpu, .count = 1}))
            PUSH(suited, format("%u", gpu->index));
    if (suited.count)
        return format("for containers that need it, on GPU %s only", join(suited, ", "));
    return format("never used, since it %s", obstacle);
}
