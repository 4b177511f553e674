#include "confined/verdict/launcher.h"

/* From inside its cgroup, a hook cannot allow a node. LXC and CDI's createContainer hooks run there. */
static void judge_device_rules(const struct container *container, const struct grant *grant, struct findings *findings)
{
    struct strings barred = {0};
    EACH (node, grant->nodes)
        if (!strings_contain(container->nodes, node->path))
            PUSH(barred, node->path);
    const bool by_cdi = container->launcher.leaves_cdi_hooks;
    if (barred.count && container->launcher.inside && !container->launcher.manages_devices)
        findings_add(
            findings,
            (struct finding){
                .id = "device-rules-unreachable",
                .severity = SEVERITY_REFUSAL,
                .summary = format("%s, so the hook cannot allow %s",
                                  by_cdi ? "NVIDIA's CDI spec runs gpu-hook inside the container"
                                         : "LXC sets a privileged container's device rules after its hooks have run",
                                  barred.items[0]),
                .need = join(barred, ", "),
                .have = by_cdi ? "only the device nodes that the CDI spec lists" : "a container with no lxc.idmap",
                .fix = by_cdi ? "run the container under the gpu-hook runtime (--runtime gpu-hook, or "
                                "runtimeClassName: gpu-hook)"
                              : "make the container unprivileged, or start it without a GPU: lxc.environment = "
                                "NVIDIA_VISIBLE_DEVICES=void",
            });
}

void launcher_judge(const struct situation *situation, struct verdict *verdict)
{
    judge_device_rules(situation->request->container, verdict->grant, &verdict->findings);
    /* NVIDIA's own program passes over a hook that it does not know, too. */
    const struct strings undone = situation->image->cdi.undone;
    if (undone.count)
        findings_add(
            &verdict->findings,
            (struct finding){
                .id = "cdi-hook-skipped",
                .severity = SEVERITY_WARNING,
                .summary =
                    format("the container starts without part of its CDI spec: gpu-hook does not implement the hook %s",
                           quoted(undone.items[0])),
                .need = format("support for %s", join(undone, "; ")),
                .have = "gpu-hook installed in place of nvidia-cdi-hook or nvidia-ctk",
                .fix =
                    "if the container needs that hook, use the spec that `gpu-hook cdi` prints, or point the spec at "
                    "NVIDIA's own nvidia-cdi-hook",
            });
}
