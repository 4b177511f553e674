#include "root/request/read.h"

#include <string.h>

#include "base/version.h"
#include "model/pick.h"
#include "root/request/device_lists.h"
#include "root/request/origins.h"
#include "root/request/pick.h"
#include "root/request/word_list.h"

static struct word_list own_capabilities(const struct container *container)
{
    return list_from_setting(container, OWN_CAPABILITIES, "gpu-hook.capabilities");
}

/* A pod's annotation also reaches its sandbox and its sidecars, which were not meant. */
static bool names_nvcc(const struct container *container)
{
    const struct word_list list = own_capabilities(container);
    const bool in_pod = container_is_marked_by_cri(container);
    return list_has(&list, "nvcc") && (!in_pod || equal(list.source, OWN_CAPABILITIES));
}

/* The toolkit comes only with a GPU or the driver, so a container that asks for nvcc alone gets a warning. */
static void note_lone_nvcc(struct request *request)
{
    const enum origin origin = origin_of(&request->origins, request->extra_capabilities.source);
    const bool wants_none = list_has(&request->offered, "void") || list_has(&request->devices, "void");
    if (!request_wants_gpu(request) && !request->ignored.count && names_nvcc(request->container) &&
        (origin == ORIGIN_USER || (origin == ORIGIN_UNKNOWN && !wants_none)))
        PUSH(request->ignored, request->extra_capabilities);
}

/* A pick only narrows a grant, so whoever asks for one and for no GPU is told. */
static void note_lone_pick(struct request *request)
{
    if (!request_wants_gpu(request) && !request->ignored.count && request->pick.count &&
        origin_of(&request->origins, PICK_VARIABLE) == ORIGIN_USER)
        PUSH(request->ignored, list_from_variable(request->container, PICK_VARIABLE));
}

/* CDI brings every driver capability, whatever the variable says. */
static void read_capabilities(struct request *request)
{
    if (!request->default_to_all_capabilities)
        request->driver_capabilities = list_from_variable(request->container, "NVIDIA_DRIVER_CAPABILITIES");
    request->extra_capabilities = own_capabilities(request->container);
    if (request->legacy && !request->driver_capabilities.source)
        request->default_to_all_capabilities = true;
}

static void declare(struct request *request, const char *source, const char *text, bool nvidia_grammar)
{
    if (request->requirements.count <= MOST_REQUIREMENTS)
        PUSH(request->requirements, {.source = source, .text = or_else(text, ""), .nvidia_grammar = nvidia_grammar});
}

static void read_nvidia_requirements(struct request *request)
{
    EACH (text, request->container->launcher.requirements)
        declare(request, "--require", *text, true);
    /* Exactly the words that Go's ParseBool takes for true, so that an image is judged as NVIDIA's hook judges it. */
    const char *disabled = container_variable(request->container, "NVIDIA_DISABLE_REQUIRE");
    if (request->settings->allow_disable_require && strings_contain(split("1 t T true TRUE True", " "), disabled))
        return;
    const struct strings names = container_variables(request->container, "NVIDIA_REQUIRE_", MOST_REQUIREMENTS + 2);
    const bool too_many = names.count > MOST_REQUIREMENTS + 1; /* then none is skipped, so the limit is reported */
    EACH (name, names)
        if (too_many || !starts_with(*name, "NVIDIA_REQUIRE_JETPACK"))
            declare(request, *name, env_value(request->container->env, *name), true);
    if (request->legacy) {
        const char *version = version_at(or_else(after(request->cuda_version, "v"), request->cuda_version));
        declare(request, "CUDA_VERSION",
                format("cuda>=%.80s", version ? version_major_minor(version) : request->cuda_version), true);
    }
}

/* Under a name that only starts like ours, such as GPU_HOOK_REQUIRED, a value counts if it holds a comparison. */
static void declare_own(struct request *request, const char *name, const char *prefix, const char *text)
{
    const char *rest = after(name, prefix);
    if (rest && (!*rest || strchr(".-_", *rest) || strpbrk(or_else(text, ""), "<>=")))
        declare(request, name, text, false);
}

static void read_own_requirements(struct request *request)
{
    const struct strings names = container_variables(request->container, "GPU_HOOK_REQUIRE", MOST_REQUIREMENTS + 1);
    EACH (name, names) {
        const char *text = env_value(request->container->env, *name);
        if (names.count > MOST_REQUIREMENTS)
            declare(request, *name, text, false); /* none is skipped, so the limit is reported */
        else
            declare_own(request, *name, "GPU_HOOK_REQUIRE", text);
    }
    json_t *annotations = json_at(request->container->config, "annotations"), *value;
    const char *name;
    json_object_foreach (annotations, name, value)
        declare_own(request, name, "gpu-hook.require", json_string_value(value));
}

struct request request_with_origins(const struct container *container, const struct settings *settings,
                                    struct origins origins)
{
    struct request request = {.container = container,
                              .settings = settings,
                              .origins = origins,
                              .cuda_version = container_variable(container, "CUDA_VERSION"),
                              .legacy = is_legacy_image(container)};
    device_lists_read(&request);
    pick_read(&request);
    read_capabilities(&request);
    note_lone_nvcc(&request);
    note_lone_pick(&request);
    read_nvidia_requirements(&request);
    read_own_requirements(&request);
    return request;
}

struct request request_read(const struct container *container, const struct settings *settings)
{
    return request_with_origins(container, settings, origins_read(container));
}

bool request_possible(const struct container *container)
{
    return names_nvcc(container) || container_variable(container, PICK_VARIABLE) || device_lists_may_ask(container);
}
