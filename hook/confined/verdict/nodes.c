#include "confined/verdict/nodes.h"

#include <limits.h>
#include <sys/stat.h>

#include "model/capability.h"
#include "model/places.h"

enum {
    MOST_NODES_NAMED = 8
};

static void need_node(const struct host *host, const char *path, const char *command, struct findings *findings)
{
    if (!nodes_at(host->nodes, path))
        findings_add(findings,
                     (struct finding){
                         .id = "node-missing",
                         .severity = SEVERITY_REFUSAL,
                         .summary = format("the host has no usable %s", path),
                         .need = path,
                         .have = "no such device node, or one with out-of-date device numbers",
                         .fix = format("run `%s` as root; gpu-hook does so itself when it runs as root, unless "
                                       "the setting load_modules is off",
                                       command),
                     });
}

static void need_jetson_node(const struct host *host, struct findings *findings)
{
    EACH (node, host->nodes) {
        const struct device *owner = jetson_node_owner(host, node->path);
        if (owner && owner->index == 0)
            return;
    }
    findings_add(findings, (struct finding){
                               .id = "node-missing",
                               .severity = SEVERITY_REFUSAL,
                               .summary = "none of the device nodes that this Jetson lists for its GPU exists",
                               .need = "/dev/nvhost-gpu, /dev/nvgpu or /dev/nvidia0",
                               .have = "no such node",
                               .fix = "look in dmesg for the GPU's module, and in devices.csv for its nodes",
                           });
}

void nodes_judge_presence(const struct host *host, struct devices devices, unsigned capabilities,
                          struct findings *findings)
{
    if (host->platform == PLATFORM_WSL)
        return;
    if (host->platform == PLATFORM_LINUX)
        need_node(host, NODE_CONTROL, "nvidia-modprobe -c 255", findings);
    EACH (device, devices) {
        if (device->vendor != VENDOR_NVIDIA)
            continue;
        if (host->platform == PLATFORM_TEGRA && device->index == 0) {
            need_jetson_node(host, findings);
            continue;
        }
        need_node(host, node_of_gpu(device), format("nvidia-modprobe -c %u", device->minor), findings);
        if (capabilities & CAN_COMPUTE)
            need_node(host, NODE_UVM, "nvidia-modprobe -u -c 0", findings);
        if (!device->is_mig)
            continue;
        const char *command = format("nvidia-modprobe -f %s", mig_proc_folder(device));
        need_node(host, node_of_capability(device->mig.gi_minor), format("%s/access", command), findings);
        need_node(host, node_of_capability(device->mig.ci_minor), format("%s/ci%u/access", command, device->mig.ci),
                  findings);
    }
}

/* Programs that compute or render need the render node. A card node is for a display, and is always closed. */
static void judge_rootless(const struct grant *grant, struct findings *findings)
{
    EACH (node, grant->nodes) {
        const bool of_other_gpu =
            starts_with(node->path, "/dev/dri/renderD") && devices_other_gpus(grant->devices).count;
        if (!node->remake || !(of_other_gpu || equal(node->path, NODE_CONTROL) || equal(node->path, "/dev/nvmap")))
            continue;
        findings_add(
            findings,
            (struct finding){
                .id = "node-restricted",
                .severity = SEVERITY_WARNING,
                .summary = format("only members of one group may open %s, and a rootless container may lack that group",
                                  node->path),
                .need = format("read and write access to %s", node->path),
                .have = "a device node that is closed to other users",
                .fix = "join the node's group on the host, and run with `--group-add keep-groups`",
            });
        return;
    }
}

static bool is_granted(const struct grant *grant, const char *path)
{
    EACH (node, grant->nodes)
        if (equal(node->path, path))
            return true;
    return false;
}

static unsigned number_at(json_t *object, const char *name)
{
    const double number = json_number_value(json_at(object, name));
    return number >= 0 && number <= UINT_MAX ? (unsigned)number : 0;
}

/* `device` is an entry of the spec's linux.devices. A runtime makes one that has no mode with 0666. */
static bool user_may_open(const struct credentials *user, json_t *device)
{
    const unsigned mode = number_at(device, "fileMode"), gid = number_at(device, "gid");
    bool in_group = user->gid == gid;
    EACH (group, user->groups)
        in_group = in_group || *group == gid;
    if (!mode || !user->uid || user->uid == number_at(device, "uid"))
        return true;
    const unsigned needed = in_group ? S_IRGRP | S_IWGRP : S_IROTH | S_IWOTH;
    return (mode & needed) == needed;
}

/* `--device /dev/dri` copies each node with the host's group and mode, and those of our grant are then made anew. A
 * privileged container and NVIDIA's CDI spec get such nodes without anyone having asked for them. */
static void judge_engines_nodes(const struct request *request, const struct grant *grant, struct findings *findings)
{
    const struct container *container = request->container;
    const json_t *devices = json_at(container->config, "linux.devices");
    struct strings closed = {0}, options = {0};
    if (container->privileged || request->served_elsewhere)
        return;
    for (size_t i = 0; i < json_array_size(devices) && closed.count < MOST_NODES_NAMED; i++) {
        json_t *device = json_array_get(devices, i);
        const char *path = json_string_at(device, "path");
        if (!(starts_with(path, "/dev/dri/renderD") || equal(path, NODE_KFD)) || is_granted(grant, path) ||
            user_may_open(&container->user, device))
            continue;
        PUSH(closed, path);
        if (number_at(device, "fileMode") & S_IWGRP)
            strings_add_once(&options, format("--group-add %u", number_at(device, "gid")));
    }
    if (closed.count)
        findings_add(
            findings,
            (struct finding){
                .id = "node-restricted",
                .summary = format("user %u may not open %s, which the engine has added with the host's group and mode",
                                  container->user.uid, closed.items[0]),
                .need = format("read and write access to %s", join(closed, ", ")),
                .have = "a device node that is closed to this user and its groups",
                .fix = options.count
                           ? format("start the container with `%s` (in a pod, supplementalGroups)", join(options, " "))
                           : "run the container as root, or let the node's group open it on the host"});
}

/* A volume of /dev/dri brings the host's own nodes. Their group is not known here, so we warn only for a user who has
 * no group but their own, and so surely cannot open them. */
static void judge_volume_of_nodes(const struct container *container, const struct grant *grant,
                                  struct findings *findings)
{
    bool has_own_group_only = container->user.gid == container->user.uid;
    EACH (group, container->user.groups)
        has_own_group_only = has_own_group_only && *group == container->user.gid;
    if (!container->user.uid || !has_own_group_only || !strings_contain(container->nodes, "/dev/dri"))
        return;
    EACH (node, grant->nodes) {
        if (!node->remake || !starts_with(node->path, "/dev/dri/renderD"))
            continue;
        findings_add(findings,
                     (struct finding){.id = "node-restricted",
                                      .summary = format("user %u may not open %s, which a volume brings with the "
                                                        "host's group and mode",
                                                        container->user.uid, node->path),
                                      .need = format("read and write access to %s", node->path),
                                      .have = "a device node that is closed to other users",
                                      .fix = "remove the volume of /dev/dri: the container then gets a node that any "
                                             "user may open"});
        return;
    }
}

/* Only the nodes that the engine itself listed will open. Beside NVIDIA's own nodes, the DRM ones are optional. */
static void judge_pinned_rules(const struct request *request, const struct grant *grant, struct findings *findings)
{
    const struct container *container = request->container;
    const char *fix =
        "run the container under the gpu-hook runtime (--runtime gpu-hook, or runtimeClassName: gpu-hook)";
    if (request->pick.count && request->origins.engine != ENGINE_KUBERNETES)
        fix =
            "run the container under runc (--runtime runc), since a GPU is picked only after crun has locked the rules";
    struct strings barred = {0};
    enum severity severity = SEVERITY_WARNING;
    EACH (node, grant->nodes) {
        if (strings_contain(container->nodes, node->path))
            continue;
        PUSH(barred, node->path);
        if (!starts_with(node->path, "/dev/dri/") || !strings_contain(container->nodes, NODE_CONTROL) ||
            devices_other_gpus(grant->devices).count)
            severity = SEVERITY_REFUSAL;
    }
    if (barred.count)
        findings_add(
            findings,
            (struct finding){
                .id = "devices-pinned",
                .severity = severity,
                .summary = format("crun has locked the container's device rules in systemd, so a hook cannot allow %s",
                                  barred.items[0]),
                .need = join(barred, ", "),
                .have = "a BPFProgram on the container's systemd scope that does not allow those devices",
                .fix = fix,
            });
}

void nodes_judge_access(const struct situation *situation, struct verdict *verdict)
{
    if (situation->host->rootless) {
        judge_rootless(verdict->grant, &verdict->findings);
    } else {
        judge_engines_nodes(situation->request, verdict->grant, &verdict->findings);
        judge_volume_of_nodes(situation->request->container, verdict->grant, &verdict->findings);
    }
    if (situation->conditions.rules_pinned)
        judge_pinned_rules(situation->request, verdict->grant, &verdict->findings);
}
