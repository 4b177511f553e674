/* Random requests, settings, hosts and routes. Each case is built from a known offer, so what it may get follows from
 * docs/reference/variables.md and not from the code under test. SEED draws another sample. */
#include "unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../fuzz/worlds.h"
#include "model/capability.h"
#include "model/places.h"
#include "root/grant/grant.h"
#include "root/request/read.h"

enum {
    CASES = 4000
};

enum route {
    BY_VARIABLE,
    BY_SWARM,
    BY_MOUNTS,
    BY_CDI,
    BY_GPUS_FLAG,
    ROUTES
};
enum list_kind {
    UNSET,
    VOID,
    NONE,
    ALL,
    PARTICULAR,
    VENDOR,
    LIST_KINDS
};

struct list {
    enum list_kind kind;
    unsigned mask; /* PARTICULAR and VENDOR: a bit for each of the host's devices */
    struct strings words;
};

struct sample {
    struct host host;
    struct settings settings;
    struct container container;
    const char *text;
    bool only_other_gpus, may_ask, offer_counts;
    struct list offer, own, amd;
};

static unsigned short state_of_chance[3];

static unsigned below(unsigned count)
{
    return (unsigned)nrand48(state_of_chance) % count;
}

/* Over the devices in `pool`. AMD's variable numbers its own GPUs. */
static struct list random_list(struct devices devices, unsigned pool, unsigned kinds, bool amd)
{
    static const char *const words[] = {[VOID] = "void", [NONE] = "none", [ALL] = "all"};
    struct list list = {below(kinds)};
    const enum vendor vendor = below(VENDOR_SOFTWARE);
    const unsigned chosen = below(1U << devices.count);
    for (unsigned i = 0; i < devices.count; i++) {
        const struct device *device = &devices.items[i];
        if (!(pool & 1U << i) ||
            !(list.kind == PARTICULAR ? chosen & 1U << i : list.kind == VENDOR && device->vendor == vendor))
            continue;
        list.mask |= 1U << i;
        strings_add_once(&list.words, list.kind == VENDOR ? vendor_name(vendor)
                                      : amd               ? format("%u", device->index)
                                      : device->vendor == VENDOR_NVIDIA && device->uuid && below(2)
                                          ? device->uuid
                                          : world_name(device));
    }
    if (list.kind >= PARTICULAR && !list.mask)
        list.kind = UNSET;
    if (list.kind != UNSET && list.kind < PARTICULAR)
        PUSH(list.words, words[list.kind]);
    return list;
}

static unsigned mask_of(struct devices devices, enum vendor vendor)
{
    unsigned mask = 0;
    for (unsigned i = 0; i < devices.count; i++)
        mask |= (unsigned)(devices.items[i].vendor == vendor) << i;
    return mask;
}

static void add_offer(struct strings *words, enum route route, const struct list *offer)
{
    static const char *const forms[] = {[BY_VARIABLE] = "user:NVIDIA_VISIBLE_DEVICES=%s",
                                        [BY_SWARM] = "user:DOCKER_RESOURCE_GPU=%s",
                                        [BY_MOUNTS] = "mount:%s",
                                        [BY_CDI] = "cdi:%s",
                                        [BY_GPUS_FLAG] = "gpus:%s"};
    if (offer->kind == UNSET)
        return;
    if (route != BY_MOUNTS && route != BY_CDI) {
        PUSH(*words, format(forms[route], join(offer->words, ",")));
        return;
    }
    EACH (word, offer->words)
        PUSH(*words, format(forms[route], *word));
}

/* A container under Docker, all of whose words but an image's NVIDIA_VISIBLE_DEVICES=all are the user's. */
static struct sample random_sample(void)
{
    static const char *const extras[] = {"A=b",
                                         "GPU_HOOK_REQUIRE=gpus>=2",
                                         "NVIDIA_DRIVER_CAPABILITIES=all",
                                         "NVIDIA_DRIVER_CAPABILITIES=video",
                                         "user:NVIDIA_MOFED=enabled",
                                         "user:NVIDIA_REQUIRE_JETPACK=csv-mounts=all",
                                         "NVIDIA_REQUIRE_CUDA=cuda>=12"};
    const enum world world = below(WORLDS);
    const enum route route = below(ROUTES);
    const bool open = below(2), privileged = !below(4);
    struct sample sample = {world_host(world), .only_other_gpus = world == ONLY_OTHER_GPUS,
                            .may_ask = open || privileged};
    const struct devices devices = sample.host.devices;
    sample.offer = random_list(devices, sample.only_other_gpus ? ~0U : mask_of(devices, VENDOR_NVIDIA), VENDOR, false);
    if (route == BY_CDI && (sample.offer.kind < ALL || sample.only_other_gpus))
        sample.offer = (struct list){UNSET}; /* our spec has no such device */
    sample.own = random_list(devices, ~0U, LIST_KINDS, false);
    sample.amd = below(3) ? (struct list){UNSET} : random_list(devices, mask_of(devices, VENDOR_AMD), VENDOR, true);
    sample.offer_counts = sample.offer.kind != UNSET && (route >= BY_MOUNTS || sample.may_ask);

    struct strings words = split("engine:docker", " ");
    if (route != BY_VARIABLE && sample.offer.kind != UNSET && below(2))
        PUSH(words, "image:NVIDIA_VISIBLE_DEVICES=all");
    add_offer(&words, route, &sample.offer);
    if (sample.own.kind != UNSET)
        PUSH(words,
             format("user:%s=%s", below(2) ? "GPU_HOOK_DEVICES" : "@gpu-hook.devices", join(sample.own.words, ",")));
    if (sample.amd.kind != UNSET)
        PUSH(words, format("user:AMD_VISIBLE_DEVICES=%s", join(sample.amd.words, ",")));
    PUSH(words, extras[below(COUNT(extras))]);
    PUSH(words, privileged ? "privileged" : "");
    const char *settings = format(
        "\"unprivileged_requests\": %d, \"volume_mount_requests\": 1, \"swarm_resources\": \"DOCKER_RESOURCE_GPU\", "
        "\"allowed_capabilities\": \"%s\"",
        open, below(4) ? "all" : "utility");
    sample.settings = world_settings(settings);
    sample.container = world_container(join(words, " "));
    sample.text = format("world %u, %s: %s", world, settings, join(words, " "));
    return sample;
}

static bool may_have(const struct sample *sample, unsigned i)
{
    const enum vendor vendor = sample->host.devices.items[i].vendor;
    const bool offered = sample->offer_counts && (sample->offer.kind == ALL || sample->offer.mask & 1U << i);
    if (vendor == VENDOR_NVIDIA)
        return sample->offer_counts ? offered : sample->may_ask;
    const bool amd_counts = vendor == VENDOR_AMD && sample->may_ask && sample->amd.kind != UNSET;
    if (amd_counts && sample->amd.kind != ALL && !(sample->amd.mask & 1U << i))
        return false;
    if (sample->only_other_gpus && sample->offer_counts && sample->offer.kind != VOID)
        return offered || (amd_counts && sample->offer.kind < ALL);
    return sample->may_ask && (amd_counts || sample->own.mask & 1U << i || sample->offer.kind != PARTICULAR);
}

static bool owns_node(const struct device *device, const struct host *host, const char *path)
{
    const struct node *node = nodes_at(host->nodes, path);
    if (device->vendor != VENDOR_NVIDIA)
        return equal(node->pci, device->address) || (equal(path, NODE_KFD) && device->vendor == VENDOR_AMD);
    return equal(path, node_of_gpu(device)) || equal(path, "/dev/nvhost-gpu") ||
           (device->is_mig && (equal(path, node_of_capability(device->mig.gi_minor)) ||
                               equal(path, node_of_capability(device->mig.ci_minor))));
}

static bool has_device(const struct start *start, const struct device *device)
{
    EACH (selected, start->grant.devices)
        if (equal(world_name(selected), world_name(device)))
            return true;
    return false;
}

static void check(bool holds, const struct sample *sample, const char *property)
{
    if (!holds)
        assert_string_equal(format("%s, for %s", property, sample->text), "no broken property");
}

static void check_within_grant(const struct sample *sample, const struct start *start)
{
    const struct devices devices = sample->host.devices;
    for (unsigned i = 0; i < devices.count; i++)
        check(!has_device(start, &devices.items[i]) || may_have(sample, i), sample, "a device outside the offer");
    EACH (step, start->judgement.plan) {
        if (step->kind != GRAFT_NODE || equal(step->path, NODE_CONTROL) || equal(step->path, NODE_UVM))
            continue;
        bool owned = nodes_at(sample->host.nodes, step->path)->feature && sample->may_ask;
        EACH (device, start->grant.devices)
            owned = owned || owns_node(device, &sample->host, step->path);
        check(owned, sample, "a node of no selected device");
    }
    check(sample->settings.allowed_capabilities != CAN_UTILITY || !(start->grant.capabilities & ~(unsigned)CAN_UTILITY),
          sample, "a barred capability");
}

static void check_served_or_told(const struct sample *sample, const struct start *start)
{
    const struct devices devices = sample->host.devices;
    const bool narrows_amd = sample->own.mask & mask_of(devices, VENDOR_AMD);
    const unsigned amd_named = narrows_amd ? sample->amd.mask & sample->own.mask : sample->amd.mask;
    const bool asked = sample->offer.kind >= ALL || sample->own.kind >= ALL || sample->amd.kind >= ALL;
    check(!asked || request_possible(&sample->container), sample, "a request that the hook passes over");
    if (start->judgement.findings.count)
        return;
    check(!asked || (start->grant.devices.count && start->judgement.plan.count), sample, "no GPU and no word");
    const unsigned named = (sample->own.kind == PARTICULAR ? sample->own.mask : 0) | amd_named |
                           (sample->own.kind == UNSET && sample->amd.kind == UNSET ? sample->offer.mask : 0);
    for (unsigned i = 0; i < devices.count; i++)
        check(!(named & 1U << i) || has_device(start, &devices.items[i]), sample, "a named device is silently missing");
}

static void draw_from_seed(void)
{
    const unsigned long seed = strtoul(or_else(getenv("SEED"), "1"), NULL, 10);
    printf("# SEED=%lu\n", seed);
    state_of_chance[0] = 0;
    state_of_chance[1] = (unsigned short)seed;
    state_of_chance[2] = (unsigned short)(seed >> 16);
}

TEST(selected_is_within_granted_and_asked_is_served_or_told)
{
    draw_from_seed();
    unsigned served = 0, refused = 0, warned = 0;
    for (unsigned i = 0; i < CASES; i++) {
        const struct sample sample = random_sample();
        const struct start *start = world_start(&sample.container, &sample.settings, &sample.host);
        check_within_grant(&sample, start);
        check_served_or_told(&sample, start);
        const bool refusal = findings_refuse(start->judgement.findings);
        check(!refusal || !start->judgement.plan.count, &sample, "steps for a refused container");
        refused += refusal;
        served += start->judgement.plan.count > 0;
        warned += !refusal && start->judgement.findings.count;
    }
    assert_true(served > CASES / 10 && refused > CASES / 10 && warned > CASES / 10);
}

/* Who starts the container, and whether the engine's records tell the user's words from the image's. */
static const struct place {
    const char *words;
    bool has_records;
    bool open; /* someone chose that any variable may ask for GPUs */
} places[] = {
    {"engine:docker", .has_records = true, .open = true},
    {"engine:docker", .open = true},
    {"engine:podman", .has_records = true},
    {"engine:podman privileged", .has_records = true},
    {"engine:podman"},
    {"engine:podman chosen", .has_records = true, .open = true},
    {"engine:pod"},
    {"engine:pod strategy:uuid"},
    {"engine:pod strategy:volume-mounts"},
    {"engine:pod strategy:cdi"},
    {"engine:pod strategy:envvar", .open = true},
    {"engine:pod privileged", .open = true},
    {"", .open = true},
};

static const char *const extra_words[] = {"NVIDIA_MOFED=enabled", "NVIDIA_IMEX_CHANNELS=0,1",
                                          "NVIDIA_REQUIRE_JETPACK=csv-mounts=all",
                                          "CUDA_MPS_PIPE_DIRECTORY=/tmp/nvidia-mps"};

/* Everything that an image can say. It cannot know a UUID. */
static struct strings image_words(struct devices devices)
{
    static const char *const lists[] = {"NVIDIA_VISIBLE_DEVICES", "GPU_HOOK_DEVICES",    "@gpu-hook.devices",
                                        "AMD_VISIBLE_DEVICES",    "DOCKER_RESOURCE_GPU", "DOCKER_RESOURCE_XGPU"};
    static const char *const values[] = {"all", "all", "void",  "none",      "0",         "1",
                                         "0,1", "amd", "0,amd", "all,intel", "0,software"};
    static const char *const others[] = {"CUDA_VERSION=10.0",
                                         "NVIDIA_DRIVER_CAPABILITIES=all",
                                         "@io.kubernetes.cri.container-type=sandbox",
                                         "GPU_HOOK_PICK=1",
                                         "GPU_HOOK_PICK=2",
                                         "@gpu-hook.pick=2",
                                         "@gpu-hook.pick=0"};
    struct strings words = {0};
    EACH_IN_ARRAY (list, lists) {
        const char *value = values[below(COUNT(values))];
        if (devices.count && !below(4))
            value = world_name(&devices.items[below((unsigned)devices.count)]);
        if (!below(3))
            PUSH(words, format("%s=%s", *list, value));
    }
    EACH_IN_ARRAY (word, extra_words)
        if (below(2))
            PUSH(words, *word);
    EACH_IN_ARRAY (word, others)
        if (!below(4))
            PUSH(words, *word);
    return words;
}

struct persons_words {
    struct strings words;
    bool names_devices, covers_other_vendors;
};

/* Only words that can be told from an image's: the engine's, UUIDs, and what the records show. */
static struct persons_words persons_words(const struct place *place, const struct host *host)
{
    const struct devices devices = host->devices;
    const bool pod = strstr(place->words, "engine:pod ") || equal(place->words, "engine:pod");
    struct persons_words person = {split(place->words, " ")};
    enum route route = below(ROUTES);
    if (route == BY_GPUS_FLAG && !equal(place->words, "engine:docker"))
        route = BY_CDI;
    if (route == BY_SWARM && !equal(place->words, "engine:docker"))
        route = BY_VARIABLE;
    if (route == BY_MOUNTS && strstr(place->words, "strategy:cdi"))
        route = BY_CDI;
    struct list offer = random_list(devices, mask_of(devices, VENDOR_NVIDIA), VENDOR, false);
    if ((route == BY_CDI && offer.kind < ALL) || (route <= BY_SWARM && !place->has_records))
        offer.kind = UNSET;
    add_offer(&person.words, route, &offer);
    person.names_devices = offer.kind != UNSET;
    person.covers_other_vendors = offer.kind == ALL && (!pod || place->open);
    if (offer.kind == UNSET && !place->has_records && !strstr(place->words, "strategy:") && below(2) && devices.count &&
        starts_with(devices.items[0].uuid, "GPU-")) {
        PUSH(person.words, format("NVIDIA_VISIBLE_DEVICES=%s", devices.items[0].uuid));
        person.names_devices = true;
    }
    if (!place->has_records)
        return person;
    const struct list own = below(3) ? (struct list){UNSET} : random_list(devices, ~0U, LIST_KINDS, false);
    const struct list amd =
        below(4) ? (struct list){UNSET} : random_list(devices, mask_of(devices, VENDOR_AMD), VENDOR, true);
    if (own.kind != UNSET) {
        PUSH(person.words, format("user:GPU_HOOK_DEVICES=%s", join(own.words, ",")));
        person.covers_other_vendors = false;
    }
    if (amd.kind != UNSET)
        PUSH(person.words, format("user:AMD_VISIBLE_DEVICES=%s", join(amd.words, ",")));
    if (!below(3))
        PUSH(person.words, format("user:%s", extra_words[below(COUNT(extra_words))]));
    person.names_devices = person.names_devices || own.kind != UNSET || amd.kind != UNSET;
    return person;
}

/* As engines merge them: the image's words first, and only those that the user did not set. */
static const char *merged(const struct place *place, struct strings image, struct strings person)
{
    struct strings words = {0};
    const char *users = join(person, " ");
    EACH (word, image)
        if (!strstr(users, copy_part(*word, strcspn(*word, "=") + 1)))
            PUSH(words, format("%s%s", place->has_records ? "image:" : "", *word));
    PUSH(words, users);
    return join(words, " ");
}

/* The ratings are those of a child that the image has taken over. A GPU is held if it has a bit in `held`. */
static struct grant settled(const struct start *start, const struct host *host, unsigned held)
{
    struct grant grant = start->grant;
    const struct candidates candidates = candidates_of(grant.devices);
    EACH (candidate, candidates) {
        candidate->rating =
            (struct rating){.suitability = below(4) ? SUITS : below(SUITS_REFUSED + 1), .warnings = below(3)};
        candidate->holder = held & 1U << candidate->device.index ? "someone" : NULL;
    }
    if (grant.to_pick && !grant.refused)
        grant_settle(&start->request, host, candidates, &grant);
    return grant;
}

static struct strings paths_granted(const char *words, const struct settings *settings, const struct host *host,
                                    bool *refused)
{
    const struct container container = world_container(words);
    const struct grant grant = settled(world_start(&container, settings, host), host, 0);
    struct strings paths = {0};
    EACH (node, grant.nodes)
        PUSH(paths, node->path);
    EACH (file, grant.files)
        PUSH(paths, file->path);
    *refused = grant.refused;
    return paths;
}

static bool is_unasked_extra(const char *path, const char *persons)
{
    static const struct {
        const char *path, *variable;
    } extras[] = {{"infiniband", "MOFED"}, {"imex", "IMEX"}, {"secret", "JETPACK"}, {"mps", "MPS"}};
    EACH_IN_ARRAY (extra, extras)
        if (strstr(path, extra->path))
            return !strstr(persons, extra->variable);
    return false;
}

/* The bound is what the person's words get with every capability, since an image chooses its capabilities. */
TEST(no_word_of_an_image_adds_a_node_or_a_host_file)
{
    draw_from_seed();
    const struct settings settings = world_settings("\"swarm_resources\": \"DOCKER_RESOURCE_GPU\"");
    unsigned served = 0, narrowed = 0, left_alone = 0;
    for (unsigned i = 0; i < CASES; i++) {
        const struct place *place = &places[below(COUNT(places))];
        const enum world world = below(WORLDS);
        const struct host host = world_host(world);
        const struct persons_words person = persons_words(place, &host);
        const char *alone = format("%s NVIDIA_DRIVER_CAPABILITIES=all", join(person.words, " "));
        const char *together = merged(place, image_words(host.devices), person.words);
        const struct sample sample = {.text = format("world %u: %s", world, together)};
        bool refused_alone, refused;
        const struct strings bound = paths_granted(alone, &settings, &host, &refused_alone);
        const struct strings got = paths_granted(together, &settings, &host, &refused);
        EACH (path, got) {
            const bool of_other_vendor = starts_with(*path, "/dev/dri/") || equal(*path, NODE_KFD);
            const bool may_choose_gpus = place->open && !person.names_devices;
            /* Narrowing can leave out a GPU that is lost, and so turn a refusal into a start. */
            check(refused_alone || strings_contain(bound, *path) || (of_other_vendor && person.covers_other_vendors) ||
                      (may_choose_gpus && !is_unasked_extra(*path, alone)),
                  &sample, format("the image added %s", *path));
        }
        if (!person.names_devices && !place->open) {
            check(!refused && !got.count, &sample, "a container that no person asked a GPU for is not left alone");
            left_alone++;
        }
        served += got.count > 0;
        narrowed += got.count && got.count < bound.count;
    }
    assert_true(served > CASES / 10 && narrowed > CASES / 50 && left_alone > CASES / 10);
}

TEST(a_pick_gives_no_more_than_the_person_asked_for_and_only_free_gpus_of_the_job)
{
    static const struct {
        const char *words;
        size_t most;
    } picks[] = {{"cdi:any", 1},
                 {"cdi:any user:GPU_HOOK_PICK=2", 2},
                 {"cdi:all user:GPU_HOOK_PICK=1", 1},
                 {"user:NVIDIA_VISIBLE_DEVICES=nvidia.com/gpu=any", 1},
                 {"user:NVIDIA_VISIBLE_DEVICES=all user:GPU_HOOK_PICK=1", 1}};
    static const char *const jobs[] = {NULL, NULL, "0", "1", "0,1", "none"};
    draw_from_seed();
    unsigned served = 0;
    for (unsigned i = 0; i < CASES; i++) {
        const struct place *place = &places[below(COUNT(places))];
        const unsigned pick = below(COUNT(picks)), held = below(4);
        if (!place->has_records && pick)
            continue;
        const struct host host = world_host(below(WORLDS));
        const char *words =
            merged(place, image_words(host.devices), split(format("%s %s", place->words, picks[pick].words), " "));
        struct container container = world_container(words);
        container.job_gpus = jobs[below(COUNT(jobs))];
        const struct sample sample = {.text = format("job %s: %s", or_else(container.job_gpus, "-"), words)};
        const struct start *start = world_start(&container, &settings_default, &host);
        EACH (node, start->grant.nodes)
            EACH (device, host.devices)
                check(!equal(node->path, node_of_device(&host, device)), &sample, "a GPU's node before the pick");
        const struct grant grant = settled(start, &host, held);
        if (grant.refused) {
            check(!grant.nodes.count && !grant.files.count, &sample, "nodes or files for a refused container");
            continue;
        }
        check(grant.devices.count <= picks[pick].most, &sample, "more GPUs than the person asked for");
        EACH (device, grant.devices) {
            check(!(held & 1U << device->index), &sample, "a GPU that is held");
            check(!container.job_gpus || device->vendor != VENDOR_NVIDIA ||
                      strstr(container.job_gpus, world_name(device)),
                  &sample, "a GPU outside the job");
        }
        served += grant.devices.count > 0;
    }
    assert_true(served > CASES / 50);
}

RUN_TESTS(cmocka_unit_test(a_pick_gives_no_more_than_the_person_asked_for_and_only_free_gpus_of_the_job),
          cmocka_unit_test(selected_is_within_granted_and_asked_is_served_or_told),
          cmocka_unit_test(no_word_of_an_image_adds_a_node_or_a_host_file))
