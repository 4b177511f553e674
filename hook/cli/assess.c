#include "cli/assess.h"

#include "base/capability.h"

struct host probe_host(const struct settings *settings, bool with_toolkits)
{
    return host_probe(
        &(struct host_options){.driver_root = settings->driver_root,
                               .toolkit_paths = with_toolkits ? settings->toolkit_paths : (struct strings){0},
                               .timeout_ms = settings->probe_timeout_ms});
}

static bool read_image(const struct request *request, struct needs needs, const struct container_handle *handle,
                       struct image *image, struct error *error)
{
    const struct container *container = request->container;
    const struct image_options options = {
        .sandbox = {.root_fd = handle->root_fd, .process_fd = handle->process_fd, .user = container->user},
        .env = container->env,
        .args = container->args,
        .cwd = container->cwd,
        .capabilities = needs.capabilities,
        .cudnn = needs.cudnn,
        .timeout_ms = request->settings->image_timeout_ms,
    };
    return image_read(&options, image, error);
}

bool assess(const struct request *request, const struct host *host, struct assessment *assessment, struct error *error)
{
    struct image *image = allocate(1, sizeof *image);
    struct host *live = allocate(1, sizeof *live);
    if (request_wants_gpu(request)) {
        const struct needs needs = verdict_needs(request);
        if (!container_open(request->container, &assessment->handle, error) ||
            !read_image(request, needs, &assessment->handle, image, error))
            return false;
        if (!host)
            *live = probe_host(request->settings, needs.capabilities & CAN_NVCC);
    }
    const struct situation situation = {request, host ? host : live, image};
    assessment->verdict = verdict_reach(&situation);
    assessment->plan = plan_make(&situation, &assessment->verdict);
    return true;
}
