#include "confined/verdict/judges/declare.h"

#include "base/version.h"
#include "confined/verdict/judges/fit.h"
#include "confined/verdict/judges/rocm.h"
#include "model/cuda.h"

/* An NVIDIA GPU under a driver, or an AMD GPU. */
struct trial {
    unsigned sm;
    const char *cuda, *gfx;
};

static bool variant_runs(struct components variant, const struct trial *trial)
{
    EACH (component, variant)
        if (component->build == (trial->gfx ? BUILD_CUDA : BUILD_ROCM) || equal(component->kind, "vulkan"))
            return false;
    return trial->gfx ? rocm_fits_all(variant, trial->gfx)
                      : fit_all(variant, trial->sm, trial->cuda, (struct strings){0});
}

/* Whether every part has a variant that runs in the trial. */
static bool image_runs(struct components all, const struct trial *trial)
{
    EACH_PART (part, all) {
        bool runs = false;
        EACH_VARIANT (variant, part)
            runs = runs || variant_runs(variant, trial);
        if (!runs)
            return false;
    }
    return true;
}

/* The oldest CUDA whose driver runs the image on that GPU, or NULL. */
static const char *oldest_cuda(struct components all, unsigned sm)
{
    EACH (release, cuda_releases)
        if (image_runs(all, &(struct trial){sm, release->version}))
            return release->version;
    return NULL;
}

/* Whether the image runs on every GPU that declaring this target would admit. `floors` has the result of oldest_cuda
 * for each of cuda_gpus. A Jetson counts only for its own sm, since other code draws only a warning there. */
static bool admits_only_good(struct sm_target target, const char *const *floors)
{
    for (size_t i = 0; i < cuda_gpus.count; i++) {
        const struct cuda_gpu *gpu = &cuda_gpus.items[i];
        if (sm_fit(target, gpu->sm) >= FIT_PTX && !floors[i] && (!gpu->jetson || gpu->sm == target.sm))
            return false;
    }
    return true;
}

/* The targets to declare. NVIDIA's libraries are built for nearly every GPU, so their targets count only when the image
 * has no kernels of its own. */
static struct sm_targets good_targets(struct components all, const char *const *floors)
{
    struct sm_targets targets = {0};
    struct strings names = {0};
    bool own = false;
    EACH (component, all)
        own = own || (!component->vendor_library && kernels_complete(&component->kernels));
    EACH (component, all) {
        EACH (built, component->kernels.targets) {
            const struct sm_target target = kernels_target(built);
            if (!kernels_complete(&component->kernels) || (own && component->vendor_library) ||
                strings_contain(names, sm_target_name(target)) || !admits_only_good(target, floors))
                continue;
            PUSH(names, sm_target_name(target));
            PUSH(targets, target);
        }
    }
    return targets;
}

static bool is_admitted(struct sm_targets targets, const struct cuda_gpu *gpu)
{
    EACH (target, targets)
        if (!gpu->jetson && sm_fit(*target, gpu->sm) >= FIT_PTX)
            return true;
    return false;
}

/* Some GPUs need a newer driver than the rest, to compile PTX or for another variant. NULL when none does. */
static const char *driver_by_gpu(struct sm_targets targets, const char *const *floors, const char *least)
{
    const char *most = least, *floor = NULL;
    struct strings groups = {0};
    for (size_t i = 0; i < cuda_gpus.count; i++)
        if (is_admitted(targets, &cuda_gpus.items[i]) && version_compare(floors[i], most) > 0 &&
            version_compare(floors[i], cuda_gpus.items[i].first_cuda) > 0)
            most = floors[i];
    PUSH(groups, format("cuda>=%s", most));
    for (size_t i = 0, first = 0; i < cuda_gpus.count; i++) {
        const struct cuda_gpu *gpu = &cuda_gpus.items[i];
        if (!is_admitted(targets, gpu))
            continue;
        const bool same = equal(floors[i], floor);
        floor = floors[i];
        first = same ? first : i;
        if (version_compare(floor, most) >= 0)
            continue;
        groups.count -= same;
        PUSH(groups, format("%ssm>=%u,sm<=%u", equal(floor, least) ? "" : format("cuda>=%s,", floor),
                            cuda_gpus.items[first].sm, gpu->sm));
    }
    return most == least ? NULL : join(groups, " ");
}

static void declare_cuda(struct components all, struct strings *variables)
{
    const char **floors = allocate(cuda_gpus.count, sizeof *floors), *least = NULL;
    for (size_t i = 0; i < cuda_gpus.count; i++)
        if ((floors[i] = oldest_cuda(all, cuda_gpus.items[i].sm)) && (!least || version_compare(floors[i], least) < 0))
            least = floors[i];
    const struct sm_targets targets = good_targets(all, floors);
    struct strings names = {0};
    EACH (target, targets)
        PUSH(names, sm_target_name(*target));
    if (names.count)
        PUSH(*variables, format("GPU_HOOK_SM=%s", join(names, " ")));
    if (least && least != cuda_releases.items->version)
        PUSH(*variables, format("GPU_HOOK_REQUIRE_CUDA=cuda>=%s", least));
    const char *by_gpu = least ? driver_by_gpu(targets, floors, least) : NULL;
    if (by_gpu)
        PUSH(*variables, format("GPU_HOOK_REQUIRE_CUDA_BY_GPU=%s", by_gpu));
}

static void declare_cudnn(struct components all, struct strings *variables)
{
    const char *cudnn = NULL;
    EACH (component, all) {
        /* The cudnn key sees only one libcudnn, so it cannot ask for two majors, nor for CTranslate2's own. */
        const char *needed = component->cudnn.optional ? NULL : component->cudnn.needed;
        if (needed &&
            ((cudnn && version_field(cudnn, 0) != version_field(needed, 0)) || equal(component->kind, "ctranslate2")))
            return;
        cudnn = needed && (!cudnn || version_compare(needed, cudnn) > 0) ? needed : cudnn;
    }
    if (cudnn)
        PUSH(*variables, format("GPU_HOOK_REQUIRE_CUDNN=cudnn>=%s,cudnn<%u", cudnn, version_field(cudnn, 0) + 1));
}

/* A gfx requirement is compared with the GPU's real target, and not with the one that the image's
 * HSA_OVERRIDE_GFX_VERSION names. */
static void declare_rocm(const struct inspection *inspection, struct strings *variables)
{
    const char *value = env_value(inspection->env, OVERRIDE_VARIABLE), *as = value ? gfx_of_override(value) : NULL;
    struct strings terms = {0};
    EACH (component, inspection->components) {
        EACH (target, component->amd.targets) {
            const struct strings processors = gfx_relatives(target->name);
            EACH (gfx, processors)
                if (!component->amd.partial && (!as || gfx_override_standing(*gfx, as) == OVERRIDE_WORKS) &&
                    !strings_contain(terms, format("gfx=%s", *gfx)) &&
                    image_runs(inspection->components, &(struct trial){.gfx = or_else(as, *gfx)}))
                    PUSH(terms, format("gfx=%s", *gfx));
        }
    }
    strings_sort(terms);
    if (terms.count)
        PUSH(*variables, format("GPU_HOOK_REQUIRE_GFX=%s", join(terms, " ")));
}

struct strings declare_variables(const struct inspection *inspection)
{
    struct strings for_cuda = {0}, for_rocm = {0};
    declare_cuda(inspection->components, &for_cuda);
    declare_cudnn(inspection->components, &for_cuda);
    declare_rocm(inspection, &for_rocm);
    /* Either vendor's lines would refuse the other's GPUs. */
    if (for_cuda.count && for_rocm.count)
        return (struct strings){0};
    return for_cuda.count ? for_cuda : for_rocm;
}
