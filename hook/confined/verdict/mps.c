#include "confined/verdict/mps.h"

#include "model/capability.h"

static bool mounts_from_host(const struct container *container, const char *folder)
{
    EACH (mount, container->mounts)
        if (!mount->scratch && (equal(mount->source, folder) || equal(after(mount->source, folder), "/")))
            return true;
    return false;
}

static bool has_namespace(const struct container *container, const char *type)
{
    const json_t *namespaces = json_at(container->config, "linux.namespaces");
    for (size_t i = 0; i < json_array_size(namespaces); i++)
        if (equal(json_string_at(json_array_get(namespaces, i), "type"), type))
            return true;
    return false;
}

static bool asks_for_folder(const struct request *request)
{
    const char *folder = container_variable(request->container, MPS_VARIABLE);
    if (request->settings->share_mps != CHOICE_UNSET)
        return request->settings->share_mps == CHOICE_YES;
    return equal(folder, MPS_FOLDER) || equal(folder, MPS_FOLDER "/");
}

static bool gets_folder(const struct grant *grant)
{
    EACH (file, grant->driver_files)
        if (file->kind == FILE_PIPES)
            return true;
    return false;
}

static struct finding not_owned_by_root(uid_t owner)
{
    return (struct finding){
        .id = "mps-other-user",
        .summary = format("the container starts without MPS, because user %u and not root owns " MPS_FOLDER, owner),
        .need = "an MPS daemon that root has started",
        .have = format("a folder that user %u could replace with a link to any other", owner),
        .fix = format("stop that daemon, remove the folder and run `nvidia-cuda-mps-control -d` as root; or start the "
                      "container with `--user %u --ipc=host --volume " MPS_FOLDER ":" MPS_FOLDER "`",
                      owner)};
}

static struct finding other_user(uid_t owner, uid_t user)
{
    return (struct finding){
        .id = "mps-other-user",
        .summary = format("CUDA may hang or fail with error 805, because the MPS daemon of user %u cannot start a "
                          "server for user %u",
                          owner, user),
        .need = format("a container that runs as user %u", owner),
        .have = format("user %u", user),
        .fix = format("start the container with `--user %u`, or run the daemon as root", owner),
        .effect = EFFECT_OPEN};
}

/* A client and its server exchange data through files in /dev/shm, which engines share with --ipc=host. */
static struct finding private_ipc(void)
{
    return (struct finding){
        .id = "mps-private-ipc",
        .summary = "under MPS, CUDA fails with error 805 or crashes, because the container does not share the host's "
                   "/dev/shm",
        .need = "the host's IPC namespace and /dev/shm",
        .have = "an IPC namespace and /dev/shm of the container's own",
        .fix = "start the container with `--ipc=host` or, in Kubernetes, set `hostIPC: true`",
        .effect = EFFECT_OPEN};
}

void mps_judge(const struct situation *situation, struct verdict *verdict)
{
    const struct container *container = situation->request->container;
    const uid_t owner = situation->host->driver.mps_owner;
    const bool by_volume = mounts_from_host(container, MPS_FOLDER);
    if (!(verdict->grant->capabilities & CAN_COMPUTE))
        return;
    if (owner && !by_volume && asks_for_folder(situation->request))
        findings_add(&verdict->findings, not_owned_by_root(owner));
    /* In a user namespace, the container's number for its user is not the host's. */
    if (owner && by_volume && owner != container->user.uid && !has_namespace(container, "user"))
        findings_add(&verdict->findings, other_user(owner, container->user.uid));
    if ((by_volume || gets_folder(verdict->grant)) && has_namespace(container, "ipc") &&
        !mounts_from_host(container, "/dev/shm"))
        findings_add(&verdict->findings, private_ipc());
}
