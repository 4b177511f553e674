#include "confined/verdict/cuda_need.h"

#include "base/version.h"
#include "confined/verdict/grammar.h"
#include "confined/verdict/judges/fit.h"
#include "confined/verdict/nvcc.h"
#include "confined/verdict/requirements.h"
#include "model/capability.h"

/* NVIDIA's images declare "cuda>=13.0", or else an older driver's branch, because they carry a package for that branch.
 * An image that kept the declaration but removed the package meets the requirement, and still cannot start CUDA. */
static bool counts_on_a_package(const struct declaration *declared, const char *cuda)
{
    const struct requirement requirement = requirement_parse(value_as_meant(declared->text), declared->nvidia_grammar);
    if (!declared->nvidia_grammar || requirement.count < 2 || requirement.items->count != 1)
        return false;
    const struct term *term = requirement.items->items;
    return !term->fault && term->key == KEY_CUDA && term->accepts == (GREATER | SAME) &&
           version_field(term->value, 0) > version_field(cuda, 0);
}

static size_t declared_unmet(const struct situation *situation, const struct verdict *verdict)
{
    size_t unmet = verdict_try(situation, verdict, verdict->toolkit, requirements_judge).findings.count;
    EACH (declared, situation->request->requirements)
        unmet += counts_on_a_package(declared, verdict->cuda_version);
    return unmet;
}

/* The CUDA components that a start inspects, still grouped by part and by variant. A component that loads a compat
 * package of its own is left out, because our choice of libcuda does not affect it. */
static struct components seen_by_a_start(const struct situation *situation, const struct verdict *verdict)
{
    struct components seen = {0};
    EACH (component, situation->inspection->components) {
        const struct membership *membership = &component->membership;
        if (component_package(situation, verdict, component))
            continue;
        if (component->build == BUILD_CUDA && !membership->late && (membership->warns || membership->use != USE_UNSEEN))
            PUSH(seen, *component);
    }
    return seen;
}

/* A part, such as Ollama with its back ends for CUDA 12 and 13, fits if one of its variants does. */
static size_t parts_unfit(struct components all, unsigned sm, const char *cuda, struct strings env)
{
    size_t unfit = 0;
    EACH_PART (part, all) {
        bool fits = false;
        EACH_VARIANT (variant, part)
            fits = fits || fit_all(variant, sm, cuda, env);
        unfit += !fits;
    }
    return unfit;
}

/* Whether the best of the host's toolkits makes no program for this CUDA, or compiles nothing in this image. */
static bool toolkit_is_useless(const struct situation *situation, const struct verdict *verdict)
{
    if (!(verdict->grant->capabilities & CAN_NVCC))
        return false;
    const struct verdict tried = verdict_try(situation, verdict, NULL, nvcc_choose);
    if (verdict_has_finding(&tried, "nvcc-glibc-too-new"))
        return true;
    return tried.toolkit && version_field(tried.toolkit->version, 0) > version_field(verdict->cuda_version, 0);
}

struct cuda_need cuda_need_unmet(const struct situation *situation, const struct verdict *verdict)
{
    struct cuda_need unmet = {.declared = declared_unmet(situation, verdict),
                              .toolkit = toolkit_is_useless(situation, verdict)};
    if (!situation->inspection)
        return unmet;
    const struct components seen = seen_by_a_start(situation, verdict);
    EACH (gpu, verdict->gpus)
        unmet.inspected += parts_unfit(seen, gpu->sm, verdict->cuda_version, situation->inspection->env);
    return unmet;
}

bool cuda_need_is_less(struct cuda_need one, struct cuda_need other)
{
    if (one.declared != other.declared)
        return one.declared < other.declared;
    if (one.inspected != other.inspected)
        return one.inspected < other.inspected;
    return other.toolkit && !one.toolkit;
}
