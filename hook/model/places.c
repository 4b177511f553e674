#include "model/places.h"

#include <limits.h>

bool is_numbered_nvidia_node(const char *path)
{
    return parse_number(after(path, "/dev/nvidia"), UINT_MAX, &(uint64_t){0});
}

const char *node_of_gpu(const struct device *gpu)
{
    return format("/dev/nvidia%u", gpu->minor);
}

const char *node_of_capability(unsigned minor)
{
    return format(NODE_CAPABILITY_PREFIX "%u", minor);
}

const char *mig_proc_folder(const struct device *instance)
{
    return format(PROC_CAPABILITIES "/gpu%u/mig/gi%u", instance->minor, instance->mig.gi);
}
