#include "nri/adjust.h"

#include <signal.h>
#include <string.h>
#include <syslog.h>

#include "base/spawn.h"
#include "nri/channel.h"
#include "root/request/bundle.h"
#include "root/request/hook_entries.h"
#include "root/request/read.h"
#include "root/route/programs.h"
#include "root/route/spec.h"

enum {
    MOST_LOGGED = 400
};

#define NEW(type, initial) ((type *)memcpy(allocate(1, sizeof(type)), &(type)initial, sizeof(type)))
/* protobuf-c keeps a repeated field as a count and an array of pointers. */
#define APPEND(message, field, item)                                                                                   \
    do {                                                                                                               \
        (message)->field = list_grow((message)->field, (message)->n_##field, sizeof(void *));                          \
        (message)->field[(message)->n_##field++] = (item);                                                             \
    } while (0)

static json_t *strings_to_json(char **items, size_t count)
{
    return json_from_strings((struct strings){.items = (const char **)items, .count = count});
}

static json_t *hooks_to_json(Nri__Hook **hooks, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_pack("{s:o, s:o}", "path", json_from_text(hooks[i]->path), "args",
                                              strings_to_json(hooks[i]->args, hooks[i]->n_args)));
    return list;
}

static json_t *container_to_spec(const Nri__Container *container)
{
    const Nri__Hooks *hooks = container->hooks ? container->hooks : NEW(Nri__Hooks, NRI__HOOKS__INIT);
    json_t *annotations = json_object(), *mounts = json_array(), *devices = json_array();
    /* Whatever NRI shows of the annotations, this is a pod's container. */
    json_object_set_new(annotations, CRI_CONTAINER_TYPE, json_string("container"));
    for (size_t i = 0; i < container->n_annotations; i++)
        json_object_set_new(annotations, container->annotations[i]->key,
                            json_from_text(container->annotations[i]->value));
    for (size_t i = 0; i < container->n_mounts; i++)
        json_array_append_new(mounts,
                              json_pack("{s:o, s:o}", "destination", json_from_text(container->mounts[i]->destination),
                                        "source", json_from_text(container->mounts[i]->source)));
    for (size_t i = 0; container->platform && i < container->platform->n_devices; i++)
        json_array_append_new(devices,
                              json_pack("{s:o}", "path", json_from_text(container->platform->devices[i]->path)));
    return json_pack("{s:{s:o}, s:o, s:o, s:{s:o}, s:{s:o, s:o, s:o}}", "process", "env",
                     strings_to_json(container->env, container->n_env), "annotations", annotations, "mounts", mounts,
                     "linux", "devices", devices, "hooks", "prestart",
                     hooks_to_json(hooks->prestart, hooks->n_prestart), "createRuntime",
                     hooks_to_json(hooks->create_runtime, hooks->n_create_runtime), "createContainer",
                     hooks_to_json(hooks->create_container, hooks->n_create_container));
}

static Nri__Pair *pair(const char *key, const char *value)
{
    Nri__Pair *made = NEW(Nri__Pair, NRI__PAIR__INIT);
    made->key = (char *)key;
    made->value = (char *)value;
    return made;
}

/* containerd hands a pod's annotations on to its containers only for a handler that lists them. */
static void pass_annotations(const Nri__Pod *pod, json_t *spec, Nri__Adjustment *adjustment)
{
    json_t *annotations = json_at(spec, "annotations");
    for (size_t i = 0; pod && i < pod->n_annotations; i++) {
        const Nri__Pair *annotation = pod->annotations[i];
        if (!starts_with(annotation->key, "gpu-hook.") || json_object_get(annotations, annotation->key))
            continue;
        json_object_set_new(annotations, annotation->key, json_from_text(annotation->value));
        APPEND(adjustment, annotations, pair(annotation->key, annotation->value));
    }
}

/* CRI-O's hooks.d, or a second copy of the plugin, may have added our hook already. */
static bool has_our_hook(const struct container *container)
{
    const struct hook_entries entries = hook_entries(container);
    EACH (entry, entries)
        if (!entry->name)
            return true;
    return false;
}

/* NULL when it fails. A first probe of the driver can take longer than the runtime waits for a plugin. */
static json_t *run_precreate(const struct adjust_input *input, const json_t *spec)
{
    const char *arguments[] = {input->program, "precreate"};
    struct spawned result;
    struct error error;
    json_t *edited = NULL;
    signal(SIGCHLD, SIG_DFL);
    if (spawn_and_wait((struct strings){.items = arguments, .count = COUNT(arguments)}, json_format(spec, JSON_COMPACT),
                       input->timeout_ms, &result, &error)) {
        const struct bytes output = {.data = (char *)result.output, .size = strlen(result.output)};
        if (result.status == 0)
            edited = json_parse_object(output, "the edited spec", 0, &error);
        else
            error_set(&error, false, "%s", trim(result.messages));
    }
    if (!edited)
        syslog(LOG_WARNING, "a container gets the hook alone: %s", printable(error.message, MOST_LOGGED));
    return edited;
}

static Nri__Number *number(const json_t *value)
{
    Nri__Number *made = NEW(Nri__Number, NRI__NUMBER__INIT);
    made->value = json_id(value);
    return made;
}

/* `precreate` appends the devices that it adds, so they are those past the end of the original list. */
static void add_devices(json_t *spec, json_t *edited, Nri__Adjustment *adjustment)
{
    const json_t *devices = json_at(edited, "linux.devices");
    adjustment->platform = NEW(Nri__PlatformAdjustment, NRI__PLATFORM_ADJUSTMENT__INIT);
    for (size_t i = json_array_size(json_at(spec, "linux.devices")); i < json_array_size(devices); i++) {
        json_t *entry = json_array_get(devices, i);
        Nri__Device *device = NEW(Nri__Device, NRI__DEVICE__INIT);
        device->path = (char *)json_string_at(entry, "path");
        device->type = (char *)json_string_at(entry, "type");
        device->major = json_id(json_at(entry, "major"));
        device->minor = json_id(json_at(entry, "minor"));
        device->mode = number(json_at(entry, "fileMode"));
        device->uid = number(json_at(entry, "uid"));
        device->gid = number(json_at(entry, "gid"));
        APPEND(adjustment->platform, devices, device);
    }
}

/* `precreate` removes the old value of each variable that it sets and appends the new one, so the changed variables are
 * at the end. */
static void add_variables(json_t *spec, json_t *edited, Nri__Adjustment *adjustment)
{
    const struct strings before = json_to_strings(json_at(spec, "process.env"));
    const struct strings now = json_to_strings(json_at(edited, "process.env"));
    for (size_t i = now.count; i > 0 && !strings_contain(before, now.items[i - 1]); i--) {
        const char *variable = now.items[i - 1], *name = copy_part(variable, strcspn(variable, "="));
        APPEND(adjustment, env, pair(name, after(variable + strlen(name), "=")));
    }
}

/* The hook's entry lists the added devices, so that the wrapper, if the pod names it too, does not add them again. */
static void add_hook(const char *program, json_t *edited, Nri__Adjustment *adjustment)
{
    const json_t *entries = json_at(edited, "hooks.prestart");
    const struct strings added = hook_entry_values(json_array_get(entries, json_array_size(entries) - 1), OPTION_ADDED);
    Nri__Hook *hook = NEW(Nri__Hook, NRI__HOOK__INIT);
    hook->path = (char *)program;
    APPEND(hook, args, format(HOOK_NAME));
    APPEND(hook, args, format("prestart"));
    EACH (path, added)
        APPEND(hook, args, format("--" OPTION_ADDED "=%s", *path));
    APPEND(hook, env, format("PATH=" SYSTEM_PATH));
    adjustment->hooks = NEW(Nri__Hooks, NRI__HOOKS__INIT);
    APPEND(adjustment->hooks, prestart, hook);
}

bool adjust(const void *opaque, struct bytes *answer, struct error *error)
{
    const struct adjust_input *input = opaque;
    const Nri__CreateRequest *request =
        nri__create_request__unpack(NULL, input->request.size, (const uint8_t *)input->request.data);
    if (!request || !request->container)
        return fail(error, "the runtime's request does not describe a container");
    json_t *spec = container_to_spec(request->container);
    Nri__Adjustment adjustment = NRI__ADJUSTMENT__INIT;
    Nri__CreateResponse response = NRI__CREATE_RESPONSE__INIT;
    struct container container;
    pass_annotations(request->pod, spec, &adjustment);
    if (!container_from_config(spec, ".", &container, error))
        return false;
    if (request_possible(&container) && !has_our_hook(&container)) {
        json_t *edited = run_precreate(input, spec);
        add_devices(spec, edited, &adjustment);
        add_variables(spec, edited, &adjustment);
        add_hook(input->program, edited, &adjustment);
        response.adjustment = &adjustment;
    }
    *answer = message_pack(&response.base);
    return true;
}
