#include "confined/verdict/judges/rebuild.h"

#include "base/version.h"
#include "confined/verdict/judges/fit.h"
#include "model/cuda.h"

/* In these lists each target is a cubin, and `ptx` says that PTX comes with it. */

/* From the PTX ISA release notes: sm_90a came after sm_90, and the family targets after their first GPUs. */
static const char *first_cuda_for(const struct cuda_gpu *gpu, char suffix)
{
    const char *for_suffix = suffix == 'f' ? "12.9" : "12.0";
    return suffix && version_compare(for_suffix, gpu->first_cuda) > 0 ? for_suffix : gpu->first_cuda;
}

/* Narrows the choice to the releases that have the target. */
static void keep_target(struct sm_targets *targets, struct sm_target target, struct cuda_choice *choice)
{
    const struct cuda_gpu *gpu = cuda_gpu_of(target.sm);
    if (!gpu || cuda_has_dropped(choice->last, target.sm))
        return;
    const char *first = first_cuda_for(gpu, target.suffix);
    if (version_compare(first, choice->last) > 0)
        return;
    if (version_compare(first, choice->first) > 0)
        choice->first = first;
    EACH (kept, *targets) {
        if (kept->sm == target.sm && kept->suffix == target.suffix) {
            kept->ptx |= target.ptx;
            return;
        }
    }
    PUSH(*targets, target);
}

static bool has_cubin_for(struct sm_targets targets, unsigned sm)
{
    EACH (target, targets)
        if (sm_fit((struct sm_target){.sm = target->sm, .suffix = target->suffix}, sm) == FIT_CUBIN)
            return true;
    return false;
}

static const char *spell(const struct sm_target *target, enum build_system system)
{
    const char suffix[] = {target->suffix, '\0'};
    if (system == BY_PYTORCH)
        return format("%u.%u%s%s", target->sm / 10, target->sm % 10, suffix, target->ptx ? "+PTX" : "");
    return format("%u%s%s", target->sm, suffix, target->ptx ? "" : "-real");
}

/* From 12.8 on, nvcc's --compress-mode compresses with zstd. */
static bool must_drop_zstd(const struct component *component, const struct cuda_choice *choice)
{
    EACH (target, component->kernels.targets)
        EACH (gpu, choice->served)
            if (target->zstd && version_compare(gpu->cuda, CUDA_WITH_ZSTD) < 0)
                return version_compare(choice->last, "12.8") >= 0;
    return false;
}

const char *rebuild_settings(const struct component *component, struct cuda_choice choice, enum build_system system)
{
    struct sm_targets targets = {0};
    EACH (target, component->kernels.targets)
        if (kernels_count(&component->kernels, target))
            keep_target(&targets, kernels_target(target), &choice);
    struct sm_targets added = {0};
    EACH (gpu, choice.served)
        if (!has_cubin_for(targets, gpu->device->sm))
            PUSH(added, {.sm = gpu->device->sm});
    EACH (target, added)
        keep_target(&targets, *target, &choice);

    struct strings words = {0};
    EACH (gpu, cuda_gpus)
        EACH (target, targets)
            if (target->sm == gpu->sm)
                PUSH(words, spell(target, system));
    return format("CUDA %s and `%s='%s'`%s", cuda_choice_releases(&choice),
                  system == BY_PYTORCH ? "TORCH_CUDA_ARCH_LIST" : "-DCMAKE_CUDA_ARCHITECTURES", join(words, ";"),
                  must_drop_zstd(component, &choice) ? ", without nvcc's --compress-mode" : "");
}
