#include "root/request/device_lists.h"

#include <string.h>

#include "base/path.h"
#include "model/feature.h"
#include "root/request/hook_entries.h"
#include "root/request/origins.h"
#include "root/request/word_list.h"

#define DEVICE_MOUNTS "/var/run/nvidia-container-devices"
#define LEGACY_SOURCE "CUDA_VERSION"

bool is_legacy_image(const struct container *container)
{
    return *or_else(container_variable(container, "CUDA_VERSION"), "") &&
           !*or_else(container_variable(container, "NVIDIA_REQUIRE_CUDA"), "");
}

/* NVIDIA's runtime also takes a GPU's CDI name, in any of the kinds that it makes itself. */
static struct word_list without_cdi_kinds(struct word_list list)
{
    static const char *const kinds[] = {"nvidia.com/gpu=", "runtime.nvidia.com/gpu=", "management.nvidia.com/gpu="};
    for (size_t i = 0; i < list.words.count; i++)
        EACH_IN_ARRAY (kind, kinds)
            if (*or_else(after(list.words.items[i], *kind), ""))
                list.words.items[i] += strlen(*kind);
    return list;
}

/* The Kubernetes device plugin's volume-mounts strategy. An image cannot declare a mount of the host's /dev/null. */
static struct word_list list_from_mounts(const struct container *container, const char *prefix)
{
    struct word_list list = {0};
    EACH (mount, container->mounts) {
        const char *id = after(after(mount->destination, DEVICE_MOUNTS "/"), prefix);
        if (id && *id && equal(mount->source, "/dev/null") && !starts_with(id, "imex/")) {
            const char *cdi = after(id, "cdi/"); /* VENDOR/CLASS/NAME */
            list.source = "the mounts under " DEVICE_MOUNTS;
            list_add_word(&list, cdi ? format("%s=%s", path_parent(cdi), path_name(cdi)) : id);
        }
    }
    return without_cdi_kinds(list);
}

static struct word_list visible_devices(const struct container *container)
{
    return without_cdi_kinds(list_from_variable(container, VISIBLE_DEVICES));
}

/* A pod's sandbox gets the pod's annotations, and runs nothing of the user's. An image can carry the same annotations,
 * so they cancel only what a container asks for itself, and never what its engine offers. */
static struct word_list own_devices(const struct container *container)
{
    if (equal(container_annotation(container, CRI_CONTAINER_TYPE), "sandbox") ||
        equal(container_annotation(container, CRIO_CONTAINER_TYPE), "sandbox"))
        return (struct word_list){0};
    return list_from_setting(container, OWN_DEVICES, OWN_DEVICES_ANNOTATION);
}

/* The variables through which Swarm gives GPUs. */
static struct strings swarm_variables(const struct container *container)
{
    const struct strings words = device_request_names(container);
    struct strings names = {0};
    EACH (name, words)
        if (starts_with(*name, SWARM_PREFIX) && strcasestr(*name, "GPU"))
            PUSH(names, *name);
    return names;
}

bool device_lists_may_ask(const struct container *container)
{
    const struct word_list own = own_devices(container), visible = visible_devices(container);
    const struct word_list amd = list_from_variable(container, AMD_DEVICES);
    const struct word_list own_variable = list_from_variable(container, OWN_DEVICES);
    if (list_asks(&own) || list_asks(&own_variable) || list_asks(&visible) || list_asks(&amd))
        return true;
    if (swarm_variables(container).count)
        return true;
    if (is_legacy_image(container) && !visible.source && !own.source)
        return true;
    if (container->launcher.devices || list_from_mounts(container, "").source || foreign_cdi_devices(container).source)
        return true;
    const struct hook_entries entries = hook_entries(container);
    EACH (entry, entries)
        if (entry->name)
            return true;
    return false;
}

/* The node's strategy outranks a setting that would allow more, so that pods stay restricted when the settings file is
 * emptied or replaced. */
enum trust pod_trust(const struct settings *settings, enum pod_strategy strategy)
{
    if (settings->unprivileged_requests == CHOICE_NO || strategy == STRATEGY_MOUNTS || strategy == STRATEGY_CDI)
        return TRUST_NONE;
    if (strategy == STRATEGY_ENV || (strategy == STRATEGY_UNSET && settings->unprivileged_requests == CHOICE_YES))
        return TRUST_ANY;
    return TRUST_USER;
}

bool mounts_count(const struct settings *settings, enum pod_strategy strategy)
{
    if (strategy == STRATEGY_MOUNTS || strategy == STRATEGY_CDI)
        return strategy == STRATEGY_MOUNTS;
    if (settings->volume_mount_requests == CHOICE_UNSET)
        return settings->unprivileged_requests != CHOICE_NO;
    return settings->volume_mount_requests == CHOICE_YES;
}

static enum trust trust_of(const struct request *request)
{
    const struct origins *origins = &request->origins;
    const enum choice setting = request->settings->unprivileged_requests;
    if (origins->engine == ENGINE_KUBERNETES)
        return origins->chosen ? TRUST_ANY : pod_trust(request->settings, origins->strategy);
    if (setting == CHOICE_NO && !request->container->privileged)
        return TRUST_NONE;
    return origins->chosen || setting == CHOICE_YES ? TRUST_ANY : TRUST_USER;
}

static void read_cdi(struct request *request)
{
    request->offered = foreign_cdi_devices(request->container);
    request->served_elsewhere = request->offered.source;
    const struct hook_entries entries = hook_entries(request->container);
    EACH (entry, entries) {
        if (starts_with(entry->name, CDI_AMD_PREFIX)) {
            list_add_value(&request->amd_devices, "the CDI spec for AMD", after(entry->name, CDI_AMD_PREFIX));
        } else if (entry->name && !request->served_elsewhere) {
            PUSH(request->cdi_devices, *entry);
            list_add_value(&request->offered, "the CDI spec", entry->name);
        }
    }
    request->default_to_all_capabilities = request->offered.source;
}

static void read_engines_offer(struct request *request)
{
    const struct container *container = request->container;
    read_cdi(request);
    if (!request->offered.source)
        list_add_value(&request->offered, "--device", container->launcher.devices);
    if (!request->offered.source && mounts_count(request->settings, request->origins.strategy))
        request->offered = list_from_mounts(container, "");
    if (!request->offered.source && request->origins.gpus_flag) {
        request->offered = visible_devices(container);
        request->offered.source = request->offered.source ? GPUS_FLAG : NULL;
    }
}

static bool names_only_uuids(const struct word_list *list)
{
    EACH (word, list->words)
        if (!after_nocase(*word, "GPU-") && !after_nocase(*word, "MIG-"))
            return false;
    return list->words.count;
}

/* An image cannot know a GPU's UUID, unless it was committed on this host, which the engine's records would show. */
static enum origin origin_of_list(const struct request *request, const struct word_list *list)
{
    if (equal(list->source, LEGACY_SOURCE))
        return ORIGIN_IMAGE;
    const enum origin origin = origin_of(&request->origins, list->source);
    const bool is_offer = equal(list->source, VISIBLE_DEVICES) || starts_with(list->source, SWARM_PREFIX);
    return origin == ORIGIN_UNKNOWN && is_offer && names_only_uuids(list) ? ORIGIN_USER : origin;
}

static bool is_users(const struct request *request, const struct word_list *list)
{
    return list->source && request->trust != TRUST_NONE && origin_of_list(request, list) == ORIGIN_USER;
}

/* A Swarm resource is a variable, which an image can set too. One that names UUIDs is Swarm's. One that names GPUs in
 * another way counts if the settings list it and the image is not known to have set it. Any other is returned in
 * `unread` and grants nothing, since its value could be a count and not an index. */
static struct word_list swarm_offer(const struct request *request, struct word_list *unread)
{
    if (request->origins.engine != ENGINE_DOCKER && request->origins.engine != ENGINE_OTHER)
        return (struct word_list){0};
    const struct strings names = swarm_variables(request->container);
    struct word_list by_uuid = {0}, by_name = {0}, general = {0};
    EACH (name, names) {
        if (by_uuid.too_long || origin_of(&request->origins, *name) == ORIGIN_IMAGE)
            continue;
        const char *value = container_variable(request->container, *name);
        struct word_list resource = {0};
        list_add_value(&resource, *name, value);
        if (names_only_uuids(&resource))
            list_add_value(&by_uuid, *name, value);
        else if (strings_contain(request->settings->swarm_resources, *name))
            list_add_value(list_names_devices(&resource) ? &by_name : &general, *name, value);
        else
            *unread = resource;
    }
    if (by_uuid.source)
        return by_uuid;
    return by_name.source ? by_name : general;
}

static struct word_list variables_offer(const struct request *request, const struct word_list *own,
                                        struct word_list *unread_resource)
{
    const struct word_list swarm = swarm_offer(request, unread_resource);
    if (swarm.source)
        *unread_resource = (struct word_list){0};
    struct word_list visible = visible_devices(request->container);
    const bool narrows_swarm = equal_nocase(list_all_or_none(&swarm), "all") && list_names_devices(&visible) &&
                               is_users(request, &visible) == is_users(request, &swarm);
    const bool outranks_swarm = is_users(request, &visible) && !is_users(request, &swarm);
    if (swarm.source && !narrows_swarm && !outranks_swarm)
        return swarm;
    if (!visible.source && !own->source && request->legacy)
        list_add_value(&visible, LEGACY_SOURCE, "all");
    return visible;
}

/* Notes a list that grants nothing, so that the user is told. A list that the image is known to have set is dropped in
 * silence, unless someone chose gpu-hook by name and only the settings keep that list from counting. */
static void ignore(struct request *request, const struct word_list *list)
{
    if (!list_asks(list))
        return;
    if (origin_of_list(request, list) != ORIGIN_IMAGE || (request->origins.chosen && request->trust == TRUST_NONE))
        PUSH(request->ignored, *list);
}

/* `--gpus all` covers every vendor's GPUs, while a pod gets exactly what its device plugin gave it. */
static bool offer_covers_other_vendors(const struct request *request)
{
    if (!list_gives_devices(&request->offered))
        return false;
    if (strings_contain(request->settings->unprivileged_features, EXTRA_OTHER_VENDORS))
        return true;
    if (request->trust == TRUST_NONE || (request->origins.engine == ENGINE_KUBERNETES && request->trust != TRUST_ANY))
        return false;
    return equal_nocase(list_all_or_none(&request->offered), "all");
}

/* The annotation outranks the variable, unless only the variable is known to be the user's. */
static struct word_list choose_own_list(const struct request *request)
{
    const struct word_list variable = list_from_variable(request->container, OWN_DEVICES);
    if (variable.words.count && origin_of(&request->origins, OWN_DEVICES) == ORIGIN_USER &&
        origin_of(&request->origins, OWN_DEVICES_ANNOTATION) != ORIGIN_USER)
        return variable;
    return own_devices(request->container);
}

static void read_gpus(struct request *request)
{
    read_engines_offer(request);
    const struct word_list own = choose_own_list(request);
    struct word_list offer = {0}, amd = {0}, unread_resource = {0};
    if (!request->offered.source)
        offer = variables_offer(request, &own, &unread_resource);
    const bool amd_by_cdi = request->amd_devices.source;
    if (!amd_by_cdi)
        amd = list_from_variable(request->container, AMD_DEVICES);

    const bool person_named = request->offered.source || amd_by_cdi || is_users(request, &offer) ||
                              is_users(request, &own) || is_users(request, &amd);
    const bool anyone_may = request->trust == TRUST_ANY && !person_named && !list_asks(&unread_resource);
    if (!person_named)
        ignore(request, &unread_resource);
    if (offer.source && (anyone_may || is_users(request, &offer)))
        request->offered = offer;
    else
        ignore(request, &offer);

    /* Once there is an offer, even an empty one, another vendor's GPU is given only if the offer covers it or the user
     * asks for it. */
    const bool open = request->offered.source ? offer_covers_other_vendors(request) : anyone_may;
    request->own_list_grants = open || is_users(request, &own);
    if (amd.source && (is_users(request, &amd) || (open && !is_users(request, &own))))
        request->amd_devices = amd;
    else if (list_gives_devices(&request->offered) && !is_users(request, &own))
        request->amd_withheld = list_asks(&amd);
    else
        ignore(request, &amd);

    /* When only AMD's GPUs are granted, GPU_HOOK_DEVICES may narrow those, and no NVIDIA GPU is on offer. Once the
     * engine has named particular GPUs, "all" means those. */
    const bool adds_nvidia = request->own_list_grants && !(amd_by_cdi && equal_nocase(list_all_or_none(&own), "all"));
    if (!list_asks(&request->offered) && list_asks(&request->amd_devices) && !adds_nvidia)
        request->offered = (struct word_list){.source = request->amd_devices.source, .words = split("void", ",")};

    if (request->own_list_grants || list_asks(&request->offered) || list_asks(&request->amd_devices))
        request->devices = own;
    else
        ignore(request, &own);
}

static void read_imex_channels(struct request *request)
{
    if (mounts_count(request->settings, request->origins.strategy))
        request->imex_channels = list_from_mounts(request->container, "imex/");
    request->imex_from_engine = request->imex_channels.source || request->container->launcher.devices;
    if (!request->imex_channels.source)
        request->imex_channels = list_from_variable(request->container, IMEX_CHANNELS);
}

void device_lists_read(struct request *request)
{
    request->trust = trust_of(request);
    read_gpus(request);
    read_imex_channels(request);
}
