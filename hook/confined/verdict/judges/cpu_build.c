/* A package that its package manager's records show to be built for the CPU alone. */
#include "confined/verdict/judges/kinds.h"

/* conda chooses a CUDA build only where it finds a driver, and an image is built without one. */
static const char *advise(const struct judge_context *context)
{
    const struct component *component = context->component;
    const char *manager = component_note(component, NOTE_MANAGER), *name = component->membership.name;
    if (!context->nvidia_gpus.count)
        return format("use a build of %s for AMD's GPUs in its place, if there is one", name);
    if (!manager)
        return format("install a build of %s that has CUDA; on a machine with no driver, conda chooses one only with "
                      "CONDA_OVERRIDE_CUDA=%s set",
                      name, context->cuda);
    const char *project = component_note(component, NOTE_NPM_PROJECT);
    if (project && *project != '/')
        return format("reinstall it with `npm install --global --include=optional %s`", project);
    if (project)
        return format("run `npm install --include=optional` in %s", project);
    if (equal(manager, "pip"))
        return format("install a build of %s whose version has +cu and a CUDA release in place of cpu", name);
    return format("install the build of %s that has cuda or gpu in its build string, as with "
                  "`CONDA_OVERRIDE_CUDA=%s conda install '%s=*=*cuda*'`",
                  name, context->cuda, name);
}

struct ruling cpu_build_judge(struct judge_context *context)
{
    const struct component *component = context->component;
    const char *name = component->membership.name;
    const struct devices devices = context->nvidia_gpus.count ? context->nvidia_gpus : context->amd_gpus;
    if (!devices.count)
        return left_open(format("whether %s can use this GPU", name));
    return report_finding(
        context,
        (struct finding){.id = "no-cuda-build",
                         .effect = component->membership.use == USE_SURE ? EFFECT_FAILS : EFFECT_OPEN,
                         .summary =
                             format("%s is a CPU-only build, so it will not use %s", name, device_label(devices.items)),
                         .need = format("a %s build of %s", context->nvidia_gpus.count ? "CUDA" : "ROCm", name),
                         .have = format("%s (%s)", component_note(component, NOTE_EVIDENCE), component->path),
                         .fix = advise(context)});
}
