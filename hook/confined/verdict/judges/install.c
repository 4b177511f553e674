#include "confined/verdict/judges/install.h"

#include <fnmatch.h>

#include "base/version.h"
#include "confined/verdict/judges/builds.h"
#include "confined/verdict/judges/fit.h"
#include "model/cuda.h"

static bool has_code_for(const struct published_build *build, struct sm_targets targets, unsigned sm)
{
    const struct cuda_gpu *known = cuda_gpu_of(sm);
    if (!build->targets)
        return known && !cuda_has_dropped(build->cuda, sm) &&
               version_field(known->first_cuda, 0) <= version_field(build->cuda, 0);
    EACH (target, targets)
        if (sm_fit(*target, sm) == FIT_CUBIN)
            return sm >= build->lowest_sm;
    return false;
}

static bool serves(const struct judge_context *context, const struct published_build *build, struct fleet_gpus gpus)
{
    struct sm_targets targets = {0};
    if (build->targets)
        sm_targets_parse(build->targets, &targets, &(struct error){0});
    EACH (gpu, gpus) {
        const bool arm = context->situation->inspection->arm || fleet_gpu_needs_arm(gpu->device);
        if (!(build->processors & (arm ? FOR_ARM : FOR_X86)) || !has_code_for(build, targets, gpu->device->sm) ||
            !fit_driver(&(struct component){.cuda = build->cuda}, gpu->cuda))
            return false;
    }
    return true;
}

static bool suits_python(const struct published_build *build, const char *python)
{
    return !python ||
           (version_compare(python, build->oldest_python) >= 0 && version_compare(python, build->newest_python) <= 0);
}

/* Whether the image already has that CUDA's libraries, for another framework. */
static bool image_has_its_cuda(const struct judge_context *context, const struct published_build *build)
{
    EACH (other, context->situation->inspection->components)
        if (!equal(other->membership.part, context->component->membership.part) && other->cuda &&
            !other->membership.late && !other->membership.base &&
            version_field(other->cuda, 0) == version_field(build->cuda, 0))
            return true;
    return false;
}

static bool keeps_cuda_major(const struct judge_context *context, const struct published_build *build)
{
    return version_field(context->component->cuda, 0) == version_field(build->cuda, 0);
}

/* Each merit outweighs all that follow it. */
static unsigned score(const struct judge_context *context, const struct published_build *build,
                      const struct installer *installer)
{
    const bool merits[] = {
        build->from_conda == (installer->conda != NULL),
        suits_python(build, installer->python),
        image_has_its_cuda(context, build),
        build->without_libraries && keeps_cuda_major(context, build),
    };
    unsigned total = 0;
    EACH_IN_ARRAY (merit, merits)
        total = total * 2 + *merit;
    return total;
}

/* Adds the extensions that are released with the build to `specs`, and returns the names of the others. */
static struct strings add_companions(const struct judge_context *context, const struct published_build *build,
                                     struct strings *specs)
{
    const struct strings companions = split(build->companions, " ");
    struct strings others = {0};
    EACH (other, context->situation->inspection->components) {
        if (!equal(other->membership.base, context->component->membership.part))
            continue;
        const char *version = last_of(values_after(companions, format("%s==", other->membership.package)));
        if (version)
            strings_add_once(specs, format("%s==%s", other->membership.package, version));
        else
            strings_add_once(&others, other->membership.package);
    }
    return others;
}

/* An image is built where no driver is, and conda then takes no CUDA build unless it is told of one. */
static const char *advise_conda(const struct published_build *build, const struct installer *installer,
                                struct strings specs)
{
    if (!suits_python(build, installer->python))
        PUSH(specs, format("'python>=%s'", build->oldest_python));
    const char *command =
        format("CONDA_OVERRIDE_CUDA=%s %s install%s -c conda-forge %s", build->cuda, or_else(installer->conda, "conda"),
               installer->conda ? installer->prefix : "", join(specs, " "));
    return format("%srun `%s`", installer->conda ? "" : "move to conda, since no wheel would do, and ", command);
}

static const char *advise_pip(const struct published_build *build, const struct installer *installer,
                              struct strings specs, struct strings rivals)
{
    const bool uv = equal(installer->pip, "uv pip");
    const char *prefix = uv ? installer->prefix : "";
    if (build->index)
        PUSH(specs, build->index);
    if (!suits_python(build, installer->python))
        return format("move to Python %s to %s%s, and run `%s install %s`", build->oldest_python, build->newest_python,
                      installer->conda ? " without conda's package" : "", uv ? "uv pip" : "pip", join(specs, " "));
    const char *command = format("%s install%s %s", installer->pip, prefix, join(specs, " "));
    if (installer->conda)
        return format("remove conda's package, and run `%s`", command);
    if (!rivals.count)
        return format("run `%s`", command);
    return format("run `%s uninstall%s %s && %s`", installer->pip, uv ? prefix : " -y", join(rivals, " "), command);
}

/* A missing framework is installed with the installer of the package that needs it. */
static struct installer installer_for(const struct judge_context *context)
{
    EACH (installer, context->situation->installers)
        if (equal(installer->package, context->component->path))
            return *installer;
    return (struct installer){.pip = "pip", .prefix = ""};
}

static struct strings rivals_of(const struct published_framework *framework, const struct installer *installer)
{
    const struct strings patterns = split(framework->rivals, " ");
    struct strings rivals = {0};
    EACH (name, installer->distributions)
        EACH (pattern, patterns)
            if (fnmatch(*pattern, *name, 0) == 0)
                strings_add_once(&rivals, *name);
    strings_sort(rivals);
    return rivals;
}

const char *install_advise(const struct judge_context *context, const char *kind, struct fleet_gpus gpus)
{
    const struct published_framework *framework = published_framework(kind);
    if (!framework)
        return NULL;
    const struct installer installer = installer_for(context);
    const struct published_build *best = NULL;
    EACH (build, *framework)
        if (serves(context, build, gpus) &&
            (!best || score(context, build, &installer) > score(context, best, &installer)))
            best = build;
    if (!best)
        return framework->jetson && cuda_is_jetson(gpus.items->device->sm) ? format("install %s", framework->jetson)
                                                                           : NULL;
    struct strings specs = {0};
    PUSH(specs, best->specs);
    if (best->old_cudnn && cudnn_floor_above("9.999", gpus.items->device->sm))
        PUSH(specs, best->old_cudnn);
    const struct strings extensions = add_companions(context, best, &specs);
    const char *fix = best->from_conda ? advise_conda(best, &installer, specs)
                                       : advise_pip(best, &installer, specs, rivals_of(framework, &installer));
    if (best->without_libraries && !keeps_cuda_major(context, best) && !image_has_its_cuda(context, best))
        fix = format("%s, which needs the libraries of CUDA %u", fix, version_field(best->cuda, 0));
    if (extensions.count)
        fix = format("%s, and install the builds of %s that go with it", fix, join(extensions, ", "));
    return fix;
}
