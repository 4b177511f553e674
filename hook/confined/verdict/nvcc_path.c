#include "confined/verdict/nvcc_path.h"

#include <string.h>

#include "base/path.h"
#include "confined/verdict/capability_advice.h"
#include "model/capability.h"
#include "model/places.h"

#define SET_HOME "`--env CUDA_HOME=" CUDA_HOME_DIR "`"

static bool path_has(const struct container *container, const char *folder)
{
    const struct strings folders = split(env_value(container->env, "PATH"), ":");
    return strings_contain(folders, folder) || strings_contain(folders, format("%s/", folder));
}

static bool sets_home(const struct container *container)
{
    return *or_else(container_variable(container, "CUDA_HOME"), "") ||
           *or_else(container_variable(container, "CUDA_PATH"), "");
}

/* In its own words, or in a script that inspection has followed. */
static bool command_runs_nvcc(const struct situation *situation)
{
    EACH (argument, situation->request->container->args)
        if (strstr(*argument, "nvcc") && strings_contain(split(*argument, BLANKS ";&|()`\"'"), "nvcc"))
            return true;
    return situation->inspection && situation->inspection->names_nvcc;
}

static bool may_have_python(const struct inspection *inspection)
{
    return !inspection || inspection->python || inspection->installs;
}

bool nvcc_path_wants_link(const struct situation *situation)
{
    const struct container *container = situation->request->container;
    const struct toolchain *image = &situation->image->toolchain;
    /* A route that sets CUDA_HOME also puts its bin on PATH, and the engine may leave both out of an exec. */
    if (path_has(container, CUDA_HOME_DIR "/bin"))
        return false;
    if (sets_home(container) || image->nvcc_linked)
        return true;
    return !image->nvcc_on_path && (command_runs_nvcc(situation) || !may_have_python(situation->inspection));
}

/* Python's packages look in /usr/local/cuda by themselves, and a command may name that folder too. */
static bool finds_toolkit_anyway(const struct situation *situation)
{
    const struct inspection *inspection = situation->inspection;
    EACH (argument, situation->request->container->args)
        if (strstr(*argument, CUDA_HOME_DIR "/bin"))
            return true;
    return inspection && equal(inspection->entry, inspection->python);
}

static void judge_link(const struct situation *situation, struct findings *findings)
{
    const struct component *torch = inspection_find(situation->inspection, "torch");
    if (torch && torch->membership.use != USE_UNSEEN && !sets_home(situation->request->container))
        findings_add(findings, (struct finding){.id = "torch-cuda-home",
                                                .summary = "PyTorch cannot build extensions, because it takes "
                                                           "/usr/local for CUDA_HOME once nvcc is on PATH",
                                                .need = "CUDA_HOME=" CUDA_HOME_DIR,
                                                .have = "no CUDA_HOME, and a command that runs plain nvcc",
                                                .fix = "add " SET_HOME});
}

void nvcc_path_judge(const struct situation *situation, struct verdict *verdict)
{
    const struct container *container = situation->request->container;
    const bool can_link = verdict->toolkit && path_has(container, path_parent(NVCC_LINK));
    if (path_has(container, CUDA_HOME_DIR "/bin") || situation->image->toolchain.nvcc_on_path)
        return;
    if (can_link && nvcc_path_wants_link(situation)) {
        judge_link(situation, &verdict->findings);
        return;
    }
    if (finds_toolkit_anyway(situation) && !command_runs_nvcc(situation))
        return;
    const char *path = or_else(env_value(container->env, "PATH"), "/usr/bin:/bin");
    findings_add(&verdict->findings,
                 (struct finding){.id = "nvcc-not-on-path",
                                  .summary = "nvcc is in " CUDA_HOME_DIR "/bin, which is not on the container's PATH",
                                  .need = "nvcc on PATH",
                                  .have = format("PATH=%s", path),
                                  .fix = can_link ? "add " SET_HOME ", which also puts nvcc on PATH"
                                                  : format("add `--env PATH=%s:" CUDA_HOME_DIR "/bin`", path)});
}

void nvcc_path_judge_unasked(const struct situation *situation, struct verdict *verdict)
{
    const struct request *request = situation->request;
    const unsigned granted = verdict->grant->capabilities;
    if (!situation->inspection->lacks_nvcc || (granted & CAN_NVCC) || !verdict->gpus.count)
        return;
    const char *fix = "use an image that has nvcc";
    if (request->settings->allowed_capabilities & CAN_NVCC)
        fix = format("if the host has a CUDA toolkit, %s; or %s", advise_capabilities(request, CAN_NVCC), fix);
    findings_add(&verdict->findings,
                 (struct finding){.id = "nvcc-not-found",
                                  .summary = "the command runs nvcc, and will not find it",
                                  .need = "nvcc in the image, or the capability nvcc, which brings the host's",
                                  .have = capabilities_phrase(granted),
                                  .fix = fix,
                                  .effect = EFFECT_OPEN});
}
