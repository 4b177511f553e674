/* LXC's mount hook. It runs inside the container's namespaces, with the container's variables as its own
 * environment. */
#include <stdlib.h>
#include <unistd.h>

#include "root/cli/command.h"
#include "root/request/launcher.h"
#include "root/start/start.h"
#include "root/user.h"

static enum status run(const struct invocation *invocation)
{
    struct container container = launcher_container(getenv("LXC_NAME"), getenv("LXC_ROOTFS_MOUNT"));
    if (!container.id || !container.rootfs)
        return command_misused(invocation->command, "LXC runs this, as lxc.hook.mount; `gpu-hook setup lxc` adds it");
    for (char **entry = environ; *entry; entry++)
        PUSH(container.env, *entry);
    /* An unprivileged container has no device rules. A privileged one gets them after this hook has run. */
    container.launcher.manages_devices = !user_is_host_root();
    return start_described(&container, &(struct state){0}, &(struct start_options){0});
}

COMMAND(.name = "lxc", .for_engines = true, .operands = "[NAME lxc mount]", .most_operands = 3,
        .summary = "LXC's mount hook: checks a container's needs and adds its GPUs", .run = run);
