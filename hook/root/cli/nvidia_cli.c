/* nvidia-container-cli, which LXC, Incus, Enroot, Apptainer and ctr call. `list` and `info` are in tools/cli. */
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "model/capability.h"
#include "model/feature.h"
#include "root/cli/command.h"
#include "root/request/bundle.h"
#include "root/request/launcher.h"
#include "root/route/programs.h"
#include "root/start/start.h"

/* Each option takes the place of its variable, so that an image's own value is ignored. */
static const struct {
    const char *option, *variable;
} lists[] = {{"mig-config", MIG_CONFIG}, {"mig-monitor", MIG_MONITOR}, {"imex-channel", IMEX_CHANNELS}};

/* ctr runs us as an OCI hook, in the bundle, and passes on none of the image's requirements. Other launchers have no
 * bundle, and of their environment only our own variables count. */
static struct container describe(const char *rootfs, bool has_process)
{
    struct container container;
    if (has_process && container_from_bundle(or_else(path_real("."), "."), &container, &(struct error){0}) &&
        container.rootfs && equal(path_real(container.rootfs), path_real(rootfs)))
        return container;
    container = launcher_container(or_else(getenv("LXC_NAME"), rootfs), rootfs);
    container.privileged = true; /* so that the launcher's options count whatever the settings say of variables */
    for (char **entry = environ; *entry; entry++)
        if (starts_with(*entry, "GPU_HOOK_"))
            PUSH(container.env, *entry);
    return container;
}

/* Launchers spell "all" as every capability but ngx, which is newer than they are. */
static const char *capabilities_of(const struct invocation *invocation)
{
    unsigned set = 0;
    for (const struct option_spec *option = invocation->command->options; option->name; option++)
        if (option_value(invocation, option->name))
            set |= capability_named(option->name);
    if ((set | CAN_NGX) == CAN_DRIVER)
        return "all";
    return join(capability_names(set ? set : CAN_UTILITY), ",");
}

static enum status run(const struct invocation *invocation)
{
    const char *process = option_value(invocation, "pid"), *devices = join(option_values(invocation, "device"), ",");
    uint64_t pid = 0;
    if (process && (!parse_number(process, INT_MAX, &pid) || !pid))
        return command_misused(invocation->command, "--pid takes the number of a process");
    struct container container = describe(invocation->operands.items[0], pid);
    if (pid)
        container.pid = (pid_t)pid;
    container.launcher = (struct launcher){.devices = split(devices, "," BLANKS).count ? devices : "none",
                                           .requirements = option_values(invocation, "require"),
                                           .inside = !pid,
                                           .manages_devices = !pid || option_value(invocation, "no-cgroups")};
    PUSH(container.env, format("NVIDIA_DRIVER_CAPABILITIES=%s", capabilities_of(invocation)));
    EACH_IN_ARRAY (list, lists) {
        PUSH(container.env, format("%s=%s", list->variable, join(option_values(invocation, list->option), ",")));
        PUSH(container.given, list->variable);
    }
    return start_described(&container, &(struct state){0},
                           &(struct start_options){.driver_root = option_value(invocation, "root")});
}

NAMED_COMMAND(configure, .name = NVIDIA_CLI " configure", .operands = "ROOTFS", .fewest_operands = 1,
              .most_operands = 1, .summary = "Judges a container that has not yet pivoted, and gives it its GPUs",
              .options =
                  (const struct option_spec[]){
                      {"pid", "PID", "its process; without this, the caller must be in its mount namespace", 'p'},
                      {"device", "LIST", "its GPUs; without this, it gets the driver alone", 'd'},
                      {"require", "EXPR", "a requirement, as in NVIDIA_REQUIRE_CUDA", 'r'},
                      {"compute", NULL, "a capability", 'c'},
                      {"utility", NULL, "likewise; the default", 'u'},
                      {"video", NULL, "likewise", 'v'},
                      {"graphics", NULL, "likewise", 'g'},
                      {"display", NULL, "likewise", 'D'},
                      {"ngx", NULL, "likewise", 'n'},
                      {"compat32", NULL, "likewise"},
                      {"mig-config", "all", "let it configure MIG"},
                      {"mig-monitor", "all", "let it monitor MIG"},
                      {"imex-channel", "LIST", "its IMEX channels"},
                      {"no-cgroups", NULL, "leave its device rules as they are"},
                      {"ldconfig", "PATH", "ignored: the loader cache is merged, and nothing is run", 'l'},
                      {"cuda-compat-mode", "MODE", "ignored: the setting forward_compat decides"},
                      {0}},
              .run = run);

NAMED_COMMAND(
    cli, .name = NVIDIA_CLI, .operands = "configure|list|info",
    .summary = "gpu-hook answers to configure, list and info under this name; `gpu-hook --help` has its own commands",
    .options = (const struct option_spec[]){
        {"root", "FOLDER", "where the driver is, in place of the setting driver_root", 'r'},
        {"version", NULL, "print the version", 'V'},
        {"load-kmods", NULL, "have list and info load modules and make nodes, as a start does", 'k'},
        {"debug", "FILE", "ignored: `gpu-hook log` has every refusal and warning", 'd'},
        {"user", "[UID]", "ignored", 'u'},
        {"ldcache", "FILE", "ignored", 'l'},
        {"no-pivot", NULL, "ignored", 'n'},
        {"no-create-imex-channels", NULL, "ignored: no channel is ever made on the host"},
        {0}});
