#include "confined/verdict/ignored.h"

#include "model/pick.h"
#include "model/places.h"

#define POD_ANNOTATION "io.kubernetes.cri-o.SandboxID"

enum {
    MOST_VALUE = 80
};

/* NAME=value, for a variable or an annotation of the container. */
static const char *assignment(const struct request *request, const char *name)
{
    const char *value =
        or_else(container_annotation(request->container, name), container_variable(request->container, name));
    return format("%s=%s", name, printable(or_else(value, ""), MOST_VALUE));
}

static const char *why_ignored(const struct request *request, bool is_images)
{
    if (request->trust == TRUST_NONE && request->settings->unprivileged_requests == CHOICE_NO)
        return "only a variable, which does not count because unprivileged_requests is off in " SETTINGS_PATH;
    if (request->trust == TRUST_NONE)
        return format("only a variable, and under the %s strategy only the device plugin gives a pod devices",
                      strategy_name(request->origins.strategy));
    if (is_images)
        return "a variable that the image sets, and an image cannot give itself a device";
    return "a variable that the image may have set, and an image cannot give itself a device";
}

/* `podman kube play` has no --device. Its containers are in a pod, and cannot be told from those of `run --pod`. */
static const char *with_kube_play(const struct request *request, const char *fix, const char *device)
{
    if (request->origins.engine != ENGINE_PODMAN || !container_annotation(request->container, POD_ANNOTATION))
        return fix;
    return format("%s; under `podman kube play`, give the container `resources: {limits: {%s: 1}}`", fix, device);
}

static const char *fix_for_gpus(const struct request *request, const struct word_list *list)
{
    const bool amd = equal(list->source, AMD_DEVICES);
    const char *device = amd ? "amd.com/gpu" : "nvidia.com/gpu";
    const char *quiet = format("for no GPU and no warning, set %s=void", list->source);
    switch (request->origins.engine) {
    case ENGINE_KUBERNETES:
        return format("set a limit for %s in the container's resources; %s", device, quiet);
    case ENGINE_DOCKER:
        return format("add `%s` to `docker run`; %s", amd ? "--device amd.com/gpu=all" : "--gpus all", quiet);
    case ENGINE_PODMAN:
    case ENGINE_PODMAN_BUILD:
        return format("%s; %s",
                      with_kube_play(request, format("add `--device %s=all` to Podman's command", device),
                                     format("%s=all", device)),
                      quiet);
    case ENGINE_OTHER:
        break;
    }
    if (request->trust == TRUST_NONE)
        return format("give the container the CDI device %s=all, or remove unprivileged_requests from the settings",
                      device);
    const char *visible = container_variable(request->container, VISIBLE_DEVICES);
    if (visible && !equal(list->source, VISIBLE_DEVICES))
        return "unset " VISIBLE_DEVICES ", and name all the devices in " OWN_DEVICES " alone";
    return "name all the devices in " OWN_DEVICES ", and set no other list";
}

static struct finding swarm_unread(const struct request *request, const struct word_list *list)
{
    const struct strings listed = request->settings->swarm_resources;
    return (struct finding){
        .id = "swarm-mismatch",
        .summary = format("the container starts without the GPU that Swarm gave it, because %s names no UUID and "
                          "swarm_resources does not list it",
                          list->source),
        .need = assignment(request, list->source),
        .have = listed.count ? join(listed, ", ") : "no swarm_resources",
        .fix = format("advertise each GPU by its UUID in node-generic-resources; or, if the values are indexes, set "
                      "swarm_resources to \"%s\" in " SETTINGS_PATH,
                      list->source)};
}

static struct finding lone_nvcc(const struct request *request, const struct word_list *list)
{
    static const char *const fixes[] = {
        [ENGINE_OTHER] = "set " VISIBLE_DEVICES "=all, or to none for nvcc and the driver without a GPU",
        [ENGINE_DOCKER] = "add `--gpus all`, or `--env " VISIBLE_DEVICES "=none` for nvcc and the driver without a GPU",
        [ENGINE_PODMAN] = "add `--device nvidia.com/gpu=all`, or `--env " VISIBLE_DEVICES
                          "=none` for nvcc and the driver without a GPU",
        [ENGINE_PODMAN_BUILD] = "add `--device nvidia.com/gpu=all` to Podman's command",
        [ENGINE_KUBERNETES] = "set a limit for nvidia.com/gpu in the container's resources",
    };
    return (struct finding){.id = "request-ignored",
                            .summary = "the container starts without nvcc, because it asks for no GPU",
                            .need = format("a request for a GPU, or for the driver alone, together with %s",
                                           assignment(request, list->source)),
                            .have = "no request for either",
                            .fix = with_kube_play(request, fixes[request->origins.engine], "nvidia.com/gpu=all")};
}

static struct finding lone_pick(const struct request *request)
{
    static const char *const fixes[] = {
        [ENGINE_OTHER] = "set " VISIBLE_DEVICES "=all",
        [ENGINE_DOCKER] = "add `--device nvidia.com/gpu=" ANY_GPU "`",
        [ENGINE_PODMAN] = "add `--device nvidia.com/gpu=" ANY_GPU "`",
        [ENGINE_PODMAN_BUILD] = "add `--device nvidia.com/gpu=all` to Podman's command",
        [ENGINE_KUBERNETES] = "unset GPU_HOOK_PICK, and set a limit for nvidia.com/gpu in the container's resources",
    };
    return (struct finding){.id = "request-ignored",
                            .summary = "the container starts without a GPU, because GPU_HOOK_PICK chooses among the "
                                       "GPUs that it asks for, and it asks for none",
                            .need = format("a request for GPUs together with %s", assignment(request, PICK_VARIABLE)),
                            .have = "no such request",
                            .fix = with_kube_play(request, fixes[request->origins.engine], "nvidia.com/gpu=" ANY_GPU)};
}

struct finding lists_ignored(const struct request *request)
{
    const struct word_list *first = &request->ignored.items[0];
    if (equal(first->source, request->extra_capabilities.source))
        return lone_nvcc(request, first);
    if (equal(first->source, PICK_VARIABLE))
        return lone_pick(request);
    if (starts_with(first->source, SWARM_PREFIX) && request->trust != TRUST_NONE)
        return swarm_unread(request, first);
    struct strings names = {0}, assignments = {0};
    EACH (list, request->ignored) {
        PUSH(names, list->source);
        PUSH(assignments, assignment(request, list->source));
    }
    return (struct finding){
        .id = "request-ignored",
        .summary = format("the container starts without the GPUs named in %s", join(names, " and ")),
        .need = format("a request that comes from the user or the admin, for %s", join(assignments, " and ")),
        .have = why_ignored(request, false),
        .fix = fix_for_gpus(request, first)};
}

static bool all_from_image(const struct request *request, struct extras extras)
{
    EACH (extra, extras)
        if (origin_of(&request->origins, extra->variable) != ORIGIN_IMAGE)
            return false;
    return true;
}

/* If the engine's records show that the image set a variable, they would also show when the user sets it. So setting it
 * is then a fix that works. */
const char *fix_for_extras(const struct request *request, struct extras extras)
{
    struct strings options = {0}, names = {0};
    EACH (extra, extras) {
        const char *option = equal(extra->variable, OWN_DEVICES_ANNOTATION) ? "--annotation" : "--env";
        PUSH(options, format("%s %s", option, assignment(request, extra->variable)));
        if (!strings_contain(request->settings->unprivileged_features, extra->name))
            strings_add_once(&names, extra->name);
    }
    if (request->trust != TRUST_NONE && all_from_image(request, extras))
        return format("set the variable yourself, with `%s`", join(options, " "));
    if (!names.count)
        return "get a GPU from the engine: unprivileged_features applies only to containers that have one";
    return format("add %s to unprivileged_features in " SETTINGS_PATH ", which allows it to every container that has "
                  "a GPU",
                  join(names, ", "));
}

struct finding extras_withheld(const struct request *request, struct extras extras)
{
    struct strings names = {0}, assignments = {0};
    EACH (extra, extras) {
        PUSH(names, extra->variable);
        PUSH(assignments, assignment(request, extra->variable));
    }
    return (struct finding){
        .id = "request-ignored",
        .summary = format("the container starts without the extra devices named in %s", join(names, ", ")),
        .need = format("a request that comes from the user or the admin, for %s", join(assignments, ", ")),
        .have = why_ignored(request, all_from_image(request, extras)),
        .fix = fix_for_extras(request, extras)};
}
