#include "root/request/origins.h"

#include <errno.h>
#include <string.h>

#include "base/file.h"
#include "model/feature.h"
#include "model/pick.h"
#include "model/places.h"
#include "model/request.h"
#include "root/request/engine_records.h"
#include "root/request/hook_entries.h"

#define KUBELET_PLUGINS "/var/lib/kubelet/device-plugins"
enum {
    MOST_SWARM_VARIABLES = 16,
    MOST_EARLIER_VARIABLES = 8
};

/* Podman and CRI-O keep a bundle in STORE/DRIVER-containers/ID/userdata. */
static bool is_in_containers_storage(const char *bundle)
{
    return equal(path_name(bundle), "userdata") && ends_with(path_parent(path_parent(bundle)), "-containers");
}

struct strings device_request_names(const struct container *container)
{
    static const char *const lists[] = {VISIBLE_DEVICES, OWN_DEVICES, AMD_DEVICES, PICK_VARIABLE};
    struct strings words = container_variables(container, SWARM_PREFIX, MOST_SWARM_VARIABLES);
    EACH_IN_ARRAY (name, lists)
        if (container_variable(container, *name))
            PUSH(words, *name);
    if (strcasestr(or_else(container_variable(container, OWN_CAPABILITIES), ""), "nvcc"))
        PUSH(words, OWN_CAPABILITIES);
    const struct extras extras = extras_all();
    EACH (extra, extras)
        if (container_variable(container, extra->variable))
            strings_add_once(&words, extra->variable);
    if (container_annotation(container, OWN_DEVICES_ANNOTATION))
        PUSH(words, OWN_DEVICES_ANNOTATION);
    return words;
}

bool hook_is_of_gpus_flag(json_t *hook)
{
    const struct strings args = json_to_strings(json_at(hook, "args"));
    if (hook_entry_is_ours(hook))
        return strings_contain(args, "--" OPTION_GPUS_FLAG);
    return args.count && equal(args.items[0], NVIDIA_HOOK);
}

/* What the hook entries say. */
struct route {
    bool gpus_flag, chosen;
    const char *typed; /* NULL when no command line was seen */
};

static struct route read_route(const struct container *container)
{
    struct route route = {0};
    size_t i;
    json_t *hook;
    json_array_foreach (json_at(container->config, "hooks.prestart"), i, hook) {
        if (hook_is_of_gpus_flag(hook))
            route.gpus_flag = true;
        if (hook_entry_is_ours(hook) && strings_contain(json_to_strings(json_at(hook, "args")), "--" OPTION_CHOSEN))
            route.chosen = true;
        route.typed = or_else(last_of(hook_entry_values(hook, OPTION_TYPED)), route.typed);
    }
    return route;
}

bool has_gpus_flag(const struct container *container)
{
    return read_route(container).gpus_flag;
}

/* By the bundle's place and the cgroup first, since Podman before 4.6 copies an image's annotations into the spec. */
enum engine_kind engine_of(const struct container *container)
{
    const char *bundle = or_else(container->bundle, "/");
    const char *cgroup = or_else(json_string_at(container->config, "linux.cgroupsPath"), "");
    if (strstr(cgroup, "kubepods"))
        return ENGINE_KUBERNETES;
    if (is_in_containers_storage(bundle))
        return strstr(cgroup, ":crio:") || starts_with(path_name(cgroup), "crio-") ? ENGINE_KUBERNETES : ENGINE_PODMAN;
    if (parse_number(after(path_name(bundle), "buildah"), UINT64_MAX, &(uint64_t){0}))
        return ENGINE_PODMAN_BUILD;
    if (read_route(container).typed)
        return ENGINE_PODMAN; /* an older Podman does not run its precreate hooks in the bundle */
    if (starts_with(path_name(path_parent(bundle)), "moby"))
        return ENGINE_DOCKER;
    if (container_is_marked_by_cri(container))
        return ENGINE_KUBERNETES;
    return ENGINE_OTHER;
}

static bool is_annotation(const char *name)
{
    return equal(name, OWN_DEVICES_ANNOTATION);
}

static size_t position_of_name(struct strings env, const char *entry)
{
    const size_t length = strcspn(entry, "=");
    size_t at = 0;
    while (at < env.count && (strncmp(env.items[at], entry, length) != 0 || strcspn(env.items[at], "=") != length))
        at++;
    return at;
}

/* Docker records the user's variables, and then those of the image that the user did not set. So where the two values
 * are the same, the variable is the user's if it stands before one that it follows in the image. */
static enum origin origin_under_docker(const char *entry, struct strings recorded, struct strings image)
{
    if (!strings_contain(recorded, entry))
        return ORIGIN_UNKNOWN;
    if (!strings_contain(image, entry))
        return ORIGIN_USER;
    const size_t own = position_of_name(recorded, entry), in_image = position_of_name(image, entry);
    enum origin origin = ORIGIN_UNKNOWN;
    for (size_t i = 0; i < in_image && i < MOST_EARLIER_VARIABLES; i++) {
        const size_t earlier = position_of_name(recorded, image.items[i]);
        if (earlier == recorded.count)
            continue;
        if (own < earlier)
            return ORIGIN_USER;
        /* An earlier variable with another value is the user's, and does not show where the user's variables end. */
        if (equal(recorded.items[earlier], image.items[i]))
            origin = ORIGIN_IMAGE;
    }
    return origin;
}

/* A variable is the user's only if it is so whichever of the image's platforms Docker has used. */
static enum origin origin_on_every_platform(const char *entry, struct strings recorded, const struct strings *images,
                                            size_t count)
{
    enum origin origin = ORIGIN_USER;
    for (size_t i = 0; i < count && origin != ORIGIN_IMAGE; i++) {
        const enum origin here = origin_under_docker(entry, recorded, images[i]);
        if (here != ORIGIN_USER)
            origin = here;
    }
    return origin;
}

/* Where gpu-hook was chosen by name, an image's variable counts unless the user set one. An image could hide the user's
 * variable by making the engine's records unreadable, so with unreadable records no variable counts. */
static void distrust_if_garbled(const json_t *record, struct origins *origins)
{
    if (json_is_null(record))
        origins->chosen = false;
}

static void note(struct origins *origins, const char *name, enum origin origin)
{
    if (origin == ORIGIN_USER)
        PUSH(origins->users, name);
    if (origin == ORIGIN_IMAGE)
        PUSH(origins->images, name);
}

static const char *entry_of(const struct container *container, const char *name)
{
    return format("%s=%s", name, env_value(container->env, name));
}

/* The classic builder names a step's image by its id, and switches its health check off. It records each ARG as if it
 * were the user's variable, though a base image can declare one with ONBUILD. */
static bool is_docker_build_step(json_t *record)
{
    return equal(json_string_at(record, "Config.Image"), json_string_at(record, "Image")) &&
           strings_contain(json_to_strings(json_at(record, "Config.Healthcheck.Test")), "NONE");
}

static void ask_docker(const struct container *container, struct strings words, struct origins *origins)
{
    json_t *record = docker_container_record(container);
    const json_t *envs = docker_image_envs(container, record);
    const struct strings recorded = json_to_strings(json_at(record, "Config.Env"));
    distrust_if_garbled(envs, origins);
    const size_t count = is_docker_build_step(record) ? 0 : json_array_size(envs);
    struct strings *images = allocate(count, sizeof *images);
    for (size_t i = 0; i < count; i++)
        images[i] = json_to_strings(json_array_get(envs, i));
    EACH (name, words) {
        if (is_annotation(*name))
            note(origins, *name, ORIGIN_USER); /* Docker takes no annotation from an image */
        else if (count)
            note(origins, *name, origin_on_every_platform(entry_of(container, *name), recorded, images, count));
    }
}

/* Podman drops blanks before a name. An entry with no value, or a pattern such as NVIDIA_*, copies the variable from
 * Podman's own environment, which the user did not ask for either. */
static bool podman_image_may_set(struct strings image, const char *entry)
{
    EACH (item, image) {
        const char *text = *item + strspn(*item, BLANKS);
        const size_t length = strcspn(text, "*");
        if (equal(text, entry) || (!strchr(text, '=') && strncmp(text, entry, length) == 0))
            return true;
    }
    return false;
}

/* Podman keeps one value for each variable, so its records show the user's only where that differs from the image's.
 * Where the two are the same, the command line decides. */
static void ask_podman(const struct container *container, struct strings words, const char *command_line,
                       struct origins *origins)
{
    const struct strings typed = split(command_line, ",");
    const bool typed_is_all = command_line && !strings_contain(typed, TYPED_MORE);
    json_t *record = podman_container_record(container);
    const bool has_image = !record || *or_else(json_string_at(record, "image"), ""); /* not so with --rootfs */
    const json_t *image_env = podman_image_env(container, record);
    distrust_if_garbled(image_env, origins);
    EACH (name, words) {
        bool known = json_is_array(image_env), in_image;
        if (is_annotation(*name)) {
            const json_t *manifest = podman_image_manifest(container, record);
            known = json_is_object(manifest);
            in_image = known && strstr(json_format(manifest, JSON_COMPACT), *name);
        } else {
            in_image = podman_image_may_set(json_to_strings(image_env), entry_of(container, *name));
        }
        if (!has_image || strings_contain(typed, *name) || (known && !in_image))
            note(origins, *name, ORIGIN_USER);
        else if (typed_is_all)
            note(origins, *name, ORIGIN_IMAGE);
    }
}

/* A Containerfile's ENV and ARG look the same as its base image's, so they grant nothing, and their author gets a
 * warning. There is no warning for NVIDIA_VISIBLE_DEVICES=all, which every CUDA base image sets, unless it has
 * overridden the user's --build-arg. */
static void ask_builder(const struct container *container, struct strings words, const char *command_line,
                        struct origins *origins)
{
    const struct strings typed = split(command_line, ",");
    EACH (name, words) {
        if (strings_contain(typed, *name))
            note(origins, *name, ORIGIN_USER);
        else if (equal(entry_of(container, *name), VISIBLE_DEVICES "=all") &&
                 !strings_contain(typed, TYPED_LOST VISIBLE_DEVICES))
            note(origins, *name, ORIGIN_IMAGE);
    }
}

/* A file that is there but names no strategy stands for the default one, which is as strict as any. */
enum pod_strategy pod_strategy_read(void)
{
    struct bytes text;
    struct error error;
    if (!file_read(POD_STRATEGY_PATH, KIB, &text, &error))
        return error.code == ENOENT ? STRATEGY_UNSET : STRATEGY_MOUNTS;
    const enum pod_strategy strategy = strategy_named(text.data);
    return strategy == STRATEGY_UNSET ? STRATEGY_MOUNTS : strategy;
}

/* A device plugin needs the GPUs that it hands out, and asks for them by its image's variable. Whoever may mount the
 * kubelet's folder of plugins can give any pod any device already, and an image cannot declare that mount. */
static bool is_device_plugin(const struct container *container)
{
    EACH (mount, container->mounts)
        if (equal(mount->destination, KUBELET_PLUGINS) &&
            (equal(mount->source, KUBELET_PLUGINS) || equal(mount->source, path_real(KUBELET_PLUGINS))))
            return true;
    return false;
}

static bool is_chosen(const struct container *container, enum engine_kind engine, struct route route)
{
    if (engine == ENGINE_KUBERNETES)
        return container->privileged || is_device_plugin(container);
    /* `gpu-hook setup podman` puts us before every container, while any other engine runs us only when told to. */
    if (engine == ENGINE_PODMAN || engine == ENGINE_PODMAN_BUILD)
        return route.chosen || is_regular_file(PODMAN_DEFAULT_PATH);
    return true;
}

static bool has_cdi_device(const struct container *container)
{
    const struct hook_entries entries = hook_entries(container);
    EACH (entry, entries)
        if (entry->name && !starts_with(entry->name, CDI_AMD_PREFIX))
            return true;
    return false;
}

struct origins origins_read(const struct container *container)
{
    const struct route route = read_route(container);
    struct origins origins = {.engine = engine_of(container)};
    origins.chosen = is_chosen(container, origins.engine, route);
    origins.gpus_flag = origins.engine == ENGINE_DOCKER && route.gpus_flag;
    if (origins.engine == ENGINE_KUBERNETES)
        origins.strategy = pod_strategy_read();

    /* With --gpus or CDI and no other word, as in most starts, no record needs reading. */
    const bool engine_offers = origins.gpus_flag || has_cdi_device(container);
    const struct strings all = device_request_names(container);
    struct strings words = {0};
    EACH (name, all) {
        if (strings_contain(container->given, *name))
            note(&origins, *name, ORIGIN_USER);
        else if (container->is_bare_image)
            note(&origins, *name, ORIGIN_IMAGE);
        else if (!engine_offers || !has_word(VISIBLE_DEVICES " " OWN_CAPABILITIES, *name))
            PUSH(words, *name);
    }
    if (words.count && origins.engine == ENGINE_DOCKER)
        ask_docker(container, words, &origins);
    if (words.count && origins.engine == ENGINE_PODMAN)
        ask_podman(container, words, route.typed, &origins);
    if (words.count && origins.engine == ENGINE_PODMAN_BUILD)
        ask_builder(container, words, route.typed, &origins);
    return origins;
}
