#include "confined/verdict/shared_memory.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* What Docker, Podman and Kubernetes give. NCCL takes 7 to 10 MB for each pair of GPUs. */
#define DEFAULT_BYTES (64 * MIB)

/* From a tmpfs's "size=65536k". 0 for a share of the memory. */
static uint64_t size_option(const char *option)
{
    char *unit;
    const unsigned long long number = strtoull(option, &unit, 10);
    const char *units = "kmg", *found = *unit ? strchr(units, tolower((unsigned char)*unit)) : NULL;
    if (!*unit)
        return number;
    return found && number <= UINT32_MAX ? number << 10 * (found - units + 1) : 0;
}

/* Nothing is mounted when `check` reads a bundle, so its config has to tell. */
static uint64_t configured_size(const struct container *container)
{
    const json_t *mounts = json_at(container->config, "mounts");
    uint64_t size = 0;
    for (size_t i = 0; i < json_array_size(mounts); i++) {
        json_t *mount = json_array_get(mounts, i);
        if (equal(json_string_value(json_object_get(mount, "destination")), "/dev/shm"))
            size = size_option(or_else(last_of(values_after(json_to_strings(json_at(mount, "options")), "size=")), ""));
    }
    return size;
}

void shared_memory_judge(const struct situation *situation, const struct visible *visible, struct verdict *verdict)
{
    const struct inspection *inspection = situation->inspection;
    const size_t count =
        visible->nvidia_gpus.count > visible->amd_gpus.count ? visible->nvidia_gpus.count : visible->amd_gpus.count;
    if (count < 2 || !inspection->shares_memory || equal(env_value(visible->env, "NCCL_SHM_DISABLE"), "1"))
        return;
    const uint64_t size =
        inspection->whole ? configured_size(situation->request->container) : inspection->shared_memory;
    if (size && size <= DEFAULT_BYTES)
        findings_add(&verdict->findings,
                     (struct finding){
                         .id = "shm-too-small",
                         .severity = SEVERITY_WARNING,
                         .summary = format("/dev/shm has only %zu MiB, which %s may run out of when it uses %zu GPUs",
                                           (size_t)size / MIB, inspection->shares_memory, count),
                         .need = "1 GiB or more",
                         .have = format("%zu MiB", (size_t)size / MIB),
                         .fix = "start the container with `--shm-size=1g` or, in Kubernetes, mount an emptyDir "
                                "with medium: Memory at /dev/shm",
                     });
}
