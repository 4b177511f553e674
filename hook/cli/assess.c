#include "cli/assess.h"

#include "cli/host_view.h"
#include "verdict/inferred.h"

static bool read_image(const struct request *request, struct needs needs, const struct host *host,
                       const struct container_handle *handle, struct image *image, struct error *error)
{
    const struct container *container = request->container;
    struct strings programs = {0};
    EACH (file, host->files)
        if (file->kind == FILE_PROGRAM)
            PUSH(programs, file->name);
    const struct image_options options = {
        .sandbox = {.root_fd = handle->root_fd, .process_fd = handle->process_fd, .user = container->user},
        .env = container->env,
        .args = container->args,
        .cwd = container->cwd,
        .capabilities = needs.capabilities,
        .cudnn = needs.cudnn,
        .inspect = inferred_options(request, host),
        .libraries_of_interest = host_vulkan_libraries(host, needs.capabilities),
        .programs_of_interest = programs,
        .timeout_ms = request->settings->image_timeout_ms,
    };
    return image_read(&options, image, error);
}

bool assess(const struct request *request, const struct host *host, struct assessment *assessment, struct error *error)
{
    const char *sandbox = request_wants_gpu(request) ? container_sandbox_name(request->container) : NULL;
    if (sandbox) {
        *assessment = (struct assessment){.verdict = verdict_for_sandbox(sandbox)};
        return true;
    }
    struct image *image = allocate(1, sizeof *image);
    if (request_wants_gpu(request)) {
        const struct needs needs = verdict_needs(request);
        if (!container_open(request->container, &assessment->handle, error))
            return false;
        if (!host) {
            struct host *live = allocate(1, sizeof *live);
            *live = probe_host(request->settings, &needs);
            host = live;
            if (!file_reads_were_sound(error))
                return fail_within(error, "cannot probe the host");
        }
        if (!read_image(request, needs, host, &assessment->handle, image, error))
            return false;
    }
    assessment->situation = (struct situation){request, host, image};
    assessment->verdict = verdict_reach(&assessment->situation);
    assessment->plan = plan_make(&assessment->situation, &assessment->verdict);
    return true;
}
