#include "confined/verdict/subject.h"

#include "confined/verdict/vulkan.h"

/* A GPU that is cut into instances counts as those that were selected. */
static size_t device_count(struct devices devices)
{
    const struct devices migs = devices_migs(devices);
    return devices_other_gpus(devices).count + migs.count + devices_nvidia_gpus(devices).count -
           devices_nvidia_gpus(migs).count;
}

const struct device *subject_gpu(const struct subject *subject)
{
    return subject->device && subject->device->vendor == VENDOR_NVIDIA ? subject->device : NULL;
}

bool subject_has_cuda(const struct subject *subject)
{
    return subject->verdict->grant->nvidia && subject->device == subject_gpu(subject);
}

const struct subject *subject_of(const struct situation *situation, const struct verdict *verdict,
                                 const struct device *device, bool nvidia_grammar)
{
    struct subject *subject = allocate(1, sizeof *subject);
    *subject = (struct subject){situation, verdict, device};
    const char **values = subject->values;
    const struct device *gpu = subject_gpu(subject);
    const bool cuda = subject_has_cuda(subject);
    if (cuda) {
        /* NVIDIA's hook ignores the image's compat package. Here the package counts if its ELF note lists the driver.
         * Without a note, only the requirement's own list of branches says whether the package works. */
        const struct compat *package = verdict->libcuda.package;
        if (nvidia_grammar && !verdict->libcuda.from_host)
            subject->upstream_cuda = situation->host->driver.cuda_version;
        const bool counts = !subject->upstream_cuda || (package && package->branches.count);
        values[KEY_CUDA] = counts ? verdict->cuda_version : subject->upstream_cuda;
        values[KEY_DRIVER] = situation->host->driver.version;
    }
    if (gpu) {
        values[KEY_ARCH] = format("%u.%u", gpu->sm / 10, gpu->sm % 10);
        values[KEY_BRAND] = gpu->brand;
        values[KEY_SM] = format("%u", gpu->sm);
    }
    values[KEY_GFX] = device ? device->gfx : NULL;
    const struct grant *grant = verdict->grant;
    values[KEY_GPUS] = format("%zu", grant->to_pick ? grant->to_pick : device_count(grant->devices));
    values[KEY_MEMORY] = device && device->memory_mib ? format("%u", device->memory_mib) : NULL;
    values[KEY_NVCC] = verdict->toolkit ? verdict->toolkit->version : situation->image->toolchain.nvcc_version;
    const enum vendor without_device = cuda ? VENDOR_NVIDIA : VENDOR_SOFTWARE;
    values[KEY_VULKAN] = vulkan_version(situation, verdict, device ? device->vendor : without_device);
    values[KEY_CUDNN] = situation->image->cudnn_version;
    return subject;
}
