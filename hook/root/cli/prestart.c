/* `gpu-hook prestart`: the OCI hook, which a runtime runs for each container start. */
#include <limits.h>
#include <unistd.h>

#include "root/cli/command.h"
#include "root/host/cache.h"
#include "root/request/hook_entries.h"
#include "root/request/job.h"
#include "root/request/origins.h"
#include "root/route/spec.h"
#include "root/start/start.h"

static enum status run(const struct invocation *invocation)
{
    if (isatty(STDIN_FILENO))
        return command_misused(invocation->command,
                               "a container runtime runs this, with the container's state as input");
    cache_resume_from(option_value(invocation, OPTION_FAULT_MARK));
    uint64_t caller;
    const struct start_options options = {
        .settings_path = option_value(invocation, "config"),
        .cdi_device = option_value(invocation, OPTION_CDI_DEVICE),
        .relay = option_value(invocation, OPTION_RELAY),
        .caller = parse_number(option_value(invocation, OPTION_CALLER), INT_MAX, &caller) ? (pid_t)caller : 0,
    };
    return start_container(STDIN_FILENO, &options);
}

COMMAND(.name = "prestart", .for_engines = true, .alias = "createRuntime", .operands = "< STATE",
        .summary = "The OCI hook (also createRuntime): checks a container's needs and adds its GPUs",
        .options =
            (const struct option_spec[]){
                {OPTION_CONFIG},
                {OPTION_CDI_DEVICE, "ID", "set by the CDI spec: a GPU that the engine grants"},
                {OPTION_CDI_MINOR, "N", "set by the CDI spec: the minor that it takes that GPU to have"},
                {OPTION_CALLER, "PID", "set by `precreate`: the Podman process to show a refusal on"},
                {OPTION_RELAY, "FILE", "set by `runtime`: write a refusal to FILE, for the engine"},
                {OPTION_ADDED, "NAME", "set by `runtime`: a node or a variable that it added to the spec"},
                {OPTION_FAULT_MARK, "MARK", "set by `runtime`: its probe of the host met a fault, so do not repeat it"},
                {OPTION_GPUS_FLAG, NULL, "set by `runtime`: the container was started with Docker's --gpus"},
                {OPTION_CHOSEN, NULL, "set by `runtime`: it was chosen under NVIDIA's name"},
                {OPTION_TYPED, "NAMES", "set by `precreate`: the variables on Podman's command line"},
                {OPTION_JOB_GPUS, "LIST",
                 "set by `precreate` and `runtime`: the GPUs of the Slurm job that they ran in"},
                {0}},
        .run = run);
