/* The selected GPUs' nodes, and the files through which the driver's libraries learn that there are no others. */
#include <inttypes.h>
#include <string.h>

#include "base/capability.h"
#include "base/platform.h"
#include "host/nodes.h"
#include "plan/draft.h"

#define PROFILE_PATH "/etc/nvidia/nvidia-application-profiles-rc.d/10-container.conf"

static const struct {
    const char *path;
    unsigned capabilities;
} shared_nodes[] = {
    {NODE_CONTROL, CAN_ANYTHING},
    {NODE_UVM, CAN_COMPUTE},
    {NODE_UVM_TOOLS, CAN_COMPUTE},
    {NODE_MODESET, CAN_DISPLAY},
};

static void add_node(struct draft *draft, const struct node *node)
{
    if (node)
        PUSH(draft->mounts, {.kind = GRAFT_NODE, .path = node->path, .source = node->source, .device = node->device});
}

static void add_nodes(struct draft *draft)
{
    const struct host *host = draft->situation->host;
    EACH_IN_ARRAY (shared, shared_nodes)
        if (shared->capabilities & draft->verdict->capabilities)
            add_node(draft, host_node(host, shared->path));
    EACH (gpu, draft->verdict->gpus) {
        add_node(draft, host_node(host, node_of_gpu(gpu)));
        EACH (node, host->nodes)
            if ((draft->verdict->capabilities & CAN_GRAPHICS) && equal(node->pci, gpu->pci))
                add_node(draft, node);
    }
}

/* With ModifyDeviceFiles on, the libraries would try to create the other GPUs' nodes. */
static const char *frozen_params(const char *params)
{
    static const char setting[] = "ModifyDeviceFiles: 1";
    char *copy = format("%s", params);
    char *found = strstr(copy, setting);
    if (found)
        found[sizeof setting - 2] = '0';
    return copy;
}

static void mask_proc(struct draft *draft)
{
    const struct host *host = draft->situation->host;
    PUSH(draft->mounts, {.kind = GRAFT_TMPFS, .path = PROC_DRIVER_DIR});
    if (host->proc_version)
        draft_file(draft, PROC_DRIVER_DIR "/version", host->proc_version, 0444);
    if (host->proc_params)
        draft_file(draft, PROC_DRIVER_DIR "/params", frozen_params(host->proc_params), 0444);
    if (host->proc_registry)
        draft_file(draft, PROC_DRIVER_DIR "/registry", host->proc_registry, 0444);
    EACH (gpu, draft->verdict->gpus) {
        const char *folder = gpu->pci ? path_join(PROC_DRIVER_DIR "/gpus", gpu->pci) : NULL;
        if (folder)
            draft_bind(draft, folder, folder);
    }
}

/* EGL and Vulkan fail outright on a GPU that they can list but not open, unless a profile hides it. */
static void hide_other_gpus(struct draft *draft)
{
    uint64_t minors = 0;
    EACH (gpu, draft->verdict->gpus)
        minors |= gpu->minor < 64 ? UINT64_C(1) << gpu->minor : 0;
    draft_file(draft, "share/10-container.conf",
               format("{\"profiles\": [{\"name\": \"_container_\", \"settings\": [\"EGLVisibleDGPUDevices\", 0x%" PRIx64
                      "]}],\n"
                      " \"rules\": [{\"pattern\": [], \"profile\": \"_container_\"}]}\n",
                      minors),
               0644);
    draft_link(draft, PROFILE_PATH, "share/10-container.conf", 0);
}

void draft_devices(struct draft *draft)
{
    if (draft->verdict->capabilities & CAN_GRAPHICS)
        hide_other_gpus(draft);
    add_nodes(draft);
    if (draft->situation->image->has_proc_driver)
        mask_proc(draft);
}
