#include "root/route/spec_edit.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "model/capability.h"
#include "root/grant/grant.h"
#include "root/grant/sharing.h"
#include "root/host/cache.h"
#include "root/host/wsl.h"
#include "root/request/bundle.h"
#include "root/request/job.h"
#include "root/request/origins.h"
#include "root/request/read.h"
#include "root/request/settings_file.h"
#include "root/route/document.h"
#include "root/route/programs.h"
#include "root/route/spec.h"
#include "root/route/typed.h"
#include "root/start/assess.h"
#include "root/user.h"

/* Tells the hook who asked for the container's devices, as far as only this process can see that. */
static void add_origins(const struct container *container, const char *option, struct strings *options)
{
    /* NRI runs the precreate stage too, on a spec that has no root. */
    if (starts_with(option, "--" OPTION_CALLER "=") && container->rootfs)
        PUSH(*options, format("--" OPTION_TYPED "=%s", typed_words(container, getppid())));
    else if (engine_of(container) == ENGINE_PODMAN_BUILD)
        PUSH(*options, format("--" OPTION_TYPED "=%s", typed_words(container, typed_builder())));
    if (starts_with(program_invocation_short_name, NVIDIA_RUNTIME))
        PUSH(*options, "--" OPTION_CHOSEN);
    const char *job = job_gpus_of_process();
    if (job)
        strings_add_once(options, format("--" OPTION_JOB_GPUS "=%s", job));
}

static void add_for_request(json_t *config, struct container *container, struct strings *options)
{
    struct settings settings;
    if (!settings_load(NULL, &settings, &(struct error){0}))
        return; /* the hook refuses, and says why */
    container->job_gpus = job_gpus_of_container(container);
    const struct request request = request_read(container, &settings);
    if (!request_wants_gpu(&request))
        return;
    spec_repair_build_devices(config);
    /* A privileged container could make the nodes again. It keeps them, so that the hook sees them and refuses. */
    if (request.cdi_devices.count && (pick_applies(&request) || container->job_gpus) &&
        !container_allows_every_device(container)) {
        spec_remove_gpus(config);
        container->nodes = config_nodes(config);
    }
    /* A rootless container has no device rules to lose. */
    if (user_is_root()) {
        const struct host host = host_for_request(&request, true);
        const struct grant grant = grant_make(&request, &host);
        spec_add_devices(config, container, &grant, options);
    }
    if (grant_needs(&request).capabilities & CAN_NVCC)
        PUSH(*options, ADDED_CUDA_HOME);
    if (is_regular_file(WSL_ROCDXG))
        PUSH(*options, ADDED_DXG_DETECTION);
    spec_add_variables(json_at(config, "process"), join(*options, " "));
}

bool spec_edit(struct bytes text, const char *bundle, const char *option, const char **edited, struct error *error)
{
    const char *origin = path_join(bundle, "config.json");
    bundle = or_else(path_real(bundle), bundle);
    json_t *config = config_parse(text, origin, error);
    struct container container;
    *edited = NULL;
    if (!config || !container_from_config(config, bundle, &container, error))
        return false;
    if (!request_possible(&container) && !spec_has_added_devices(config))
        return true;
    /* Nobody chose us by choosing gVisor, so there an image's own variables must not get it refused. */
    if (equal(program_invocation_short_name, GVISOR_WRAPPER) && !has_gpus_flag(&container))
        return true;
    json_decref(config);

    struct document document;
    if (!document_parse(text, origin, JSON_ALLOW_NUL, &document, error))
        return false;
    struct strings options = spec_clear(document.root);
    if (option)
        PUSH(options, option);
    if (!container_from_config(document.root, bundle, &container, error))
        return false;
    add_origins(&container, option, &options);
    json_t *hook = spec_add_hook(document.root, error);
    if (!hook)
        return false;
    spec_add_options(hook, options);
    struct strings added = {0};
    const char *earlier_fault = last_of(values_after(options, "--" OPTION_FAULT_MARK "="));
    cache_resume_from(earlier_fault);
    add_for_request(document.root, &container, &added);
    if (cache_fault_mark() && !earlier_fault)
        PUSH(added, format("--" OPTION_FAULT_MARK "=%s", cache_fault_mark()));
    spec_add_options(hook, added);
    *edited = document_format(&document, JSON_COMPACT);
    return true;
}
