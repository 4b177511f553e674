#include "tools/compat_words.h"

#include "model/compat.h"
#include "model/places.h"
#include "root/host/compats.h"

const char *compat_use_in_words(const struct host *host, const struct compat *compat)
{
    const struct devices gpus = devices_nvidia_gpus(host->devices);
    const char *obstacle = compat_host_obstacle(compat, &host->driver, gpus);
    if (host->driver.compats_off)
        return "never used, since \"forward_compat\" is false in " SETTINGS_PATH;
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

struct compats compats_installed(const struct host *host, const struct settings *settings)
{
    if (host->platform == PLATFORM_LINUX && host->driver.compats_off)
        return compats_find(settings->compat_paths, &(struct watch){0});
    return host->driver.compats;
}
