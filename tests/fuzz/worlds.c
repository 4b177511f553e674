#include "worlds.h"

#include <string.h>
#include <sys/sysmacros.h>

#include "confined/answer.h"
#include "confined/plan/plan.h"
#include "confined/verdict/verdict.h"
#include "fuzz.h"
#include "model/capability.h"
#include "model/feature.h"
#include "model/places.h"
#include "root/grant/grant.h"
#include "root/request/bundle.h"
#include "root/request/read.h"
#include "root/request/settings_file.h"

static struct node *add_node(struct host *host, const char *path, unsigned major, unsigned minor)
{
    PUSH(host->nodes, {path, path, makedev(major, minor)});
    return &host->nodes.items[host->nodes.count - 1];
}

static void add_library(struct host *host, const char *stem, unsigned capabilities)
{
    const char *name = format("%s.so.550.54.14", stem);
    PUSH(host->driver.files,
         {FILE_LIBRARY, capabilities, name, format("/usr/lib64/%s", name), format("%s.so.1", stem)});
}

static void add_driver(struct host *host)
{
    host->driver = (struct driver){DRIVER_READY, .version = "550.54.14", .cuda_version = "12.4"};
    add_library(host, "libcuda", CAN_COMPUTE);
    add_library(host, "libnvidia-ptxjitcompiler", CAN_COMPUTE);
    add_library(host, "libnvidia-ml", CAN_UTILITY);
    add_library(host, "libnvcuvid", CAN_VIDEO);
    add_library(host, "libnvidia-encode", CAN_VIDEO);
    PUSH(host->driver.files, {FILE_PROGRAM, CAN_UTILITY, "nvidia-smi", "/usr/bin/nvidia-smi"});
    PUSH(host->driver.files, {FILE_SOCKET, CAN_UTILITY, "nvidia-persistenced", "/run/nvidia-persistenced/socket"});
    PUSH(host->driver.files, {FILE_PIPES, CAN_COMPUTE, "/tmp/nvidia-mps", "/tmp/nvidia-mps", .folder = true});
    add_node(host, NODE_CONTROL, 195, 255);
    add_node(host, NODE_UVM, 510, 0);
    add_node(host, "/dev/infiniband/uverbs0", 231, 192)->feature = "MOFED";
    host->module.imex_major = 506;
}

static void add_gpus(struct host *host)
{
    add_driver(host);
    for (unsigned index = 0; index < 2; index++) {
        PUSH(host->devices,
             {VENDOR_NVIDIA, index, "NVIDIA A100", format("0000:0%u:00.0", 6 + index),
              format("GPU-abcdef0%u-1111", index), 40960, .sm = 80, .minor = 1 - index, .brand = "nvidia"});
        add_node(host, node_of_gpu(&host->devices.items[index]), 195, 1 - index);
    }
}

static void add_instances(struct host *host)
{
    for (unsigned index = 0; index < 2; index++) {
        const struct mig mig = {index, .gi = 1 + index, .gi_minor = 10 + 10 * index, .ci_minor = 11 + 10 * index};
        PUSH(host->devices, device_instance_of(host->devices.items, format("MIG-1234560%u-5555", index), 9856, mig));
        add_node(host, node_of_capability(mig.gi_minor), 511, mig.gi_minor);
        add_node(host, node_of_capability(mig.ci_minor), 511, mig.ci_minor);
    }
}

static void add_other_gpus(struct host *host)
{
    static const struct device other_gpus[] = {
        {VENDOR_INTEL, 0, "Intel GPU", "0000:00:02.0"},
        {VENDOR_AMD, 0, "AMD GPU", "0000:03:00.0", "abc0000000a0", .gfx = "1101"},
        {VENDOR_AMD, 1, "AMD GPU", "0000:04:00.0", "abc0000000a1", .gfx = "1101"}};
    for (unsigned i = 0; i < COUNT(other_gpus); i++) {
        PUSH(host->devices, other_gpus[i]);
        add_node(host, format("/dev/dri/renderD%u", 128 + i), 226, 128 + i)->pci = other_gpus[i].address;
    }
    add_node(host, NODE_KFD, 509, 0);
}

static void add_jetson(struct host *host)
{
    host->platform = PLATFORM_TEGRA;
    host->driver = (struct driver){DRIVER_READY, .version = "35.3.1", .cuda_version = "11.4"};
    PUSH(host->driver.files,
         {FILE_FIXED, CAN_ANYTHING, "/usr/lib/tegra//libcuda.so.1.1", "/usr/lib/tegra/libcuda.so.1.1", "libcuda.so.1"});
    PUSH(host->devices, {.name = "Orin", .sm = 87, .brand = "unknown"});
    add_node(host, "/dev/nvhost-gpu", 508, 0);
    add_node(host, "/dev/secret", 507, 0)->feature = FEATURE_ALL_CSV;
}

struct host world_host(enum world world)
{
    struct host host = {.driver.state = DRIVER_NO_GPU};
    if (world == TWO_GPUS || world == MIG_HOST || world == MIXED_HOST || world == LOST_GPU)
        add_gpus(&host);
    if (world == MIG_HOST)
        add_instances(&host);
    if (world == LOST_GPU && host.devices.count)
        host.devices.items[1].fault = "GPU is lost";
    if (world == UNSTARTED)
        host.driver = (struct driver){DRIVER_NO_GPU, "GeForce RTX 5090 at 0000:01:00.0", "570.86.16"};
    if (world == MIXED_HOST || world == ONLY_OTHER_GPUS || world == UNSTARTED)
        add_other_gpus(&host);
    if (world == JETSON)
        add_jetson(&host);
    return host;
}

const char *world_name(const struct device *device)
{
    if (device->vendor != VENDOR_NVIDIA)
        return device->address;
    return device->is_mig ? format("%u:%u", device->index, device->mig.index) : format("%u", device->index);
}

static json_t *cdi_entry(const char *word)
{
    const struct strings parts = split(word, "/");
    struct strings args = split("gpu-hook createRuntime", " ");
    PUSH(args, format("--cdi-device=%s", parts.items[0]));
    if (parts.count > 1)
        PUSH(args, format("--cdi-minor=%s", parts.items[1]));
    return json_pack("{s:o}", "args", json_from_strings(args));
}

struct container world_container(const char *words)
{
    json_t *config = json_pack("{s:{s:[], s:{s:[]}}, s:{}, s:{s:[]}, s:[], s:{s:[]}}", "process", "env", "capabilities",
                               "bounding", "annotations", "hooks", "createRuntime", "mounts", "linux", "devices");
    json_object_set_new(config, "world", json_string(words));
    const struct strings list = split(words, " ");
    EACH (item, list) {
        const char *word = or_else(after(*item, "user:"), or_else(after(*item, "image:"), *item));
        if (starts_with(word, "engine:") || starts_with(word, "strategy:") || equal(word, "chosen"))
            continue;
        if (starts_with(word, "gpus:"))
            word = format(VISIBLE_DEVICES "=%s", after(word, "gpus:"));
        if (equal(word, "privileged"))
            json_array_append_new(json_at(config, "process.capabilities.bounding"), json_string("CAP_SYS_ADMIN"));
        else if (*word == '@')
            json_object_set_new(json_at(config, "annotations"), copy_part(word + 1, strcspn(word + 1, "=")),
                                json_string(strchr(word, '=') + 1));
        else if (after(word, "cdi:"))
            json_array_append_new(json_at(config, "hooks.createRuntime"), cdi_entry(after(word, "cdi:")));
        else if (after(word, "node:"))
            json_array_append_new(json_at(config, "linux.devices"), json_pack("{s:s}", "path", after(word, "node:")));
        else if (after(word, "mount:"))
            json_array_append_new(json_at(config, "mounts"),
                                  json_pack("{s:s, s:s}", "source", "/dev/null", "destination",
                                            format("/var/run/nvidia-container-devices/%s", after(word, "mount:"))));
        else
            json_array_append_new(json_at(config, "process.env"), json_string(word));
    }
    struct container container;
    EXPECT(container_from_config(config, "/bundle", &container, &(struct error){0}));
    return container;
}

struct settings world_settings(const char *json)
{
    struct settings settings;
    char *text = format("{%s}", json);
    EXPECT(settings_parse((struct bytes){text, strlen(text)}, "settings", &settings, &(struct error){0}));
    return settings;
}

static const char *name_in(const char *word)
{
    word = or_else(after(word, "@"), word);
    return copy_part(word, strcspn(word, "="));
}

/* What root/request/origins.c would learn from the engine. */
static struct origins origins_of(const struct container *container)
{
    const struct strings words = split(json_string_at(container->config, "world"), " ");
    struct origins origins = {.chosen = strings_contain(words, "chosen")};
    EACH (word, words) {
        if (starts_with(*word, "user:"))
            PUSH(origins.users, name_in(after(*word, "user:")));
        if (starts_with(*word, "image:"))
            PUSH(origins.images, name_in(after(*word, "image:")));
        if (starts_with(*word, "gpus:"))
            origins.gpus_flag = true;
        if (starts_with(*word, "strategy:"))
            origins.strategy = strategy_named(after(*word, "strategy:"));
    }
    if (strings_contain(words, "engine:podman")) {
        origins.engine = ENGINE_PODMAN;
    } else if (strings_contain(words, "engine:pod")) {
        origins.engine = ENGINE_KUBERNETES;
        origins.chosen = container->privileged;
    } else {
        origins.engine = origins.gpus_flag || strings_contain(words, "engine:docker") ? ENGINE_DOCKER : ENGINE_OTHER;
        origins.chosen = true;
    }
    return origins;
}

struct start *world_start(const struct container *container, const struct settings *settings, const struct host *host)
{
    struct start *start = allocate(1, sizeof *start);
    start->request = request_with_origins(container, settings, origins_of(container));
    start->grant = grant_make(&start->request, host);
    const struct situation situation = {&start->request, host,
                                        &(struct image){.library_dir = "/usr/lib", .has_proc_driver = true}};
    const struct verdict verdict = verdict_reach(&situation, &start->grant);
    start->answer = answer_write(&verdict, NULL, plan_make(&situation, &verdict), SECOND_ANSWER_NONE);
    /* Root must accept whatever an honest child says. */
    EXPECT(answer_validate(start->answer, &start->grant, &start->judgement, &(struct error){0}));
    return start;
}
