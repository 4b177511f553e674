#include "tools/fleet/node_labels.h"

#include <limits.h>
#include <string.h>

#include "base/version.h"
#include "model/compat.h"
#include "model/cuda.h"
#include "tools/fleet/node_signs.h"

enum {
    MOST_GPUS = 64,
    MOST_COMPATS = 16
};

/* Any of these may be NULL. */
struct facts {
    struct strings sms, compats;
    const char *count, *driver, *cuda, *product, *memory_mib;
    bool sliced; /* a pod may get only a part of the memory */
};

/* GPU Feature Discovery has written NAME-version.full since 0.15, and before that only the parts. */
static const char *nvidia_version(const json_t *labels, const char *name)
{
    const char *full = node_label(labels, format(NVIDIA_LABEL "cuda.%s-version.full", name));
    const struct strings keys = split("major minor rev", " ");
    struct strings parts = {0};
    EACH (key, keys) {
        const char *part = node_label(labels, format(NVIDIA_LABEL "cuda.%s.%s", name, *key));
        if (part)
            PUSH(parts, part);
    }
    if (full)
        return full;
    return parts.count ? join(parts, ".") : NULL;
}

/* Of the labels PREFIX.VERSION=true. */
static struct strings versions_labelled(json_t *labels, const char *prefix)
{
    struct strings versions = {0};
    const char *key;
    const json_t *value;
    json_object_foreach (labels, key, value)
        if (version_valid(after(key, prefix)) && equal(json_string_value(value), "true"))
            PUSH(versions, format("%s", after(key, prefix)));
    strings_sort(versions);
    return versions;
}

/* gpu-hook's labels name every kind of GPU in a node, while NVIDIA's name only one kind. Only NVIDIA's labels give the
 * product and its memory. */
static struct facts facts_of(json_t *node, struct assumptions given)
{
    json_t *labels = json_at(node, "metadata.labels");
    struct facts facts = {
        .sms = versions_labelled(labels, OUR_LABEL "sm."),
        .compats = versions_labelled(labels, OUR_LABEL "compat."),
        .count = or_else(node_label(labels, OUR_LABEL "gpus"), node_label(labels, NVIDIA_LABEL "gpu.count")),
        .driver = or_else(node_label(labels, OUR_LABEL "driver"), nvidia_version(labels, "driver")),
        .cuda = or_else(node_label(labels, OUR_LABEL "cuda"), nvidia_version(labels, "runtime")),
    };
    const char *major = node_label(labels, NVIDIA_LABEL "gpu.compute.major");
    const char *minor = node_label(labels, NVIDIA_LABEL "gpu.compute.minor");
    if (!facts.sms.count && major && minor)
        PUSH(facts.sms, format("%s%s", major, minor));
    if (facts.sms.count <= 1) {
        facts.product = or_else(node_label(labels, NVIDIA_LABEL "gpu.product"), node_gpu_product(node));
        facts.memory_mib = node_label(labels, NVIDIA_LABEL "gpu.memory");
    }
    facts.count = or_else(facts.count, node_gpu_count(node));
    facts.driver = or_else(facts.driver, or_else(node_driver(node), given.driver));
    facts.sliced = node_has_slices(node);
    return facts;
}

/* No label has NVML's brand, which decides whether an image's forward-compatibility libraries count. */
static const char *brand_of(const char *product)
{
    static const struct {
        const char *word, *brand;
    } signs[] = {{"GeForce", "geforce"}, {"TITAN", "titan"},  {"Quadro", "quadro"},
                 {"RTX", "nvidiartx"},   {"Tesla-", "tesla"}, {"NVIDIA-", "nvidia"}};
    EACH_IN_ARRAY (sign, signs)
        if (product && strstr(product, sign->word))
            return sign->brand;
    return NULL;
}

/* The labels that come from the driver outrank what the product's name implies. */
static bool model_of(const struct facts *facts, struct gpu_model *model)
{
    const bool named = facts->product && gpu_model_find(facts->product, model, NULL);
    unsigned sm;
    if (!facts->sms.count)
        return named;
    if (!named || !cuda_parse_sm(facts->sms.items[0], &sm) || sm != model->sm)
        *model = (struct gpu_model){.name = facts->product, .brand = brand_of(facts->product)};
    return true;
}

static bool assume(struct facts facts, struct gpu_model model, const char *brand, struct host *host,
                   struct error *error)
{
    uint64_t count, memory_mib;
    /* MIG and time-slicing multiply the count, and more GPUs of one kind change no verdict. */
    if (!parse_number(facts.count, UINT64_MAX, &count) || !count)
        count = 1;
    if (count > MOST_GPUS)
        count = MOST_GPUS;
    if (parse_number(facts.memory_mib, UINT_MAX, &memory_mib))
        model.memory_mib = (unsigned)memory_mib;
    if (facts.sliced)
        model.memory_mib = 0;
    if (!facts.sms.count)
        return host_assume_model(&model, count, (struct assumptions){facts.driver, brand}, host, error);
    while (facts.sms.count < count)
        PUSH(facts.sms, facts.sms.items[0]);
    if (!host_assume(facts.sms, facts.driver, or_else(model.brand, brand), host, error))
        return false;
    host->driver.cuda_version = version_valid(facts.cuda) ? facts.cuda : host->driver.cuda_version;
    for (size_t i = 0; i < facts.compats.count && i < MOST_COMPATS; i++)
        compat_assume_suitable(facts.compats.items[i], &host->driver);
    EACH (gpu, host->devices) {
        gpu->name = or_else(model.name, gpu->name);
        gpu->memory_mib = model.memory_mib;
    }
    return true;
}

/* Its operating system or processor when that is one we cannot judge, else NULL. */
static const char *foreign_platform(const json_t *labels)
{
    const char *os = node_label(labels, "kubernetes.io/os"), *arch = node_label(labels, "kubernetes.io/arch");
    if (os && !equal(os, "linux"))
        return os;
    return processor_named(arch) ? NULL : arch;
}

/* `made` has the place in the fleet of the first node with each set of facts. */
static void add_node(json_t *node, struct assumptions given, json_t *made, struct fleet *fleet)
{
    const char *sign = node_gpu_sign(node);
    if (!sign) {
        fleet->without_gpu++;
        return;
    }
    json_t *labels = json_at(node, "metadata.labels");
    const struct facts facts = facts_of(node, given);
    struct gpu_model model;
    const bool known = model_of(&facts, &model);
    const char *sign_name = strrchr(sign, ' ') + 1; /* of "its resource nvidia.com/gpu" */
    struct fleet_host added = {format("%s", or_else(json_string_at(node, "metadata.name"), "a node with no name")),
                               .processor = processor_named(node_label(labels, "kubernetes.io/arch")),
                               .product = known ? model.name
                                                : or_else(facts.product, or_else(node_gpu_machine(node), sign_name))};
    const char *key = format("%s/%s/%s/%s/%s/%s/%s/%d", join(facts.sms, ","), join(facts.compats, ","),
                             or_else(facts.count, ""), or_else(facts.driver, ""), or_else(facts.cuda, ""),
                             or_else(facts.product, ""), or_else(facts.memory_mib, ""), facts.sliced);
    const json_t *earlier = json_object_get(made, key);
    struct host *host;
    struct error error;
    if (foreign_platform(labels))
        added.unknown = format("the node is %s, and only Linux on amd64 and arm64 is judged", foreign_platform(labels));
    else if (earlier)
        added.host = fleet->hosts.items[json_integer_value(earlier)].host;
    else if (!known)
        added.unknown = format("the node may have a GPU, going by %s, but no label names one that gpu-hook knows; save "
                               "the node with `gpu-hook info --json` instead",
                               sign);
    else if (!model.gfx && !facts.driver)
        added.unknown = "no label of the node states its driver; give the version that nvidia-smi shows with --driver";
    else if (assume(facts, model, given.brand, host = allocate(1, sizeof *host), &error))
        added.host = host;
    else
        added.unknown = format("the node's labels make no sense: %s", error.message);
    if (!earlier && added.host)
        json_object_set_new(made, key, json_integer((json_int_t)fleet->hosts.count));
    PUSH(fleet->hosts, added);
    if (added.host && !node_label(labels, OUR_LABEL "gpus") && node_offers_other_gpus(node))
        PUSH(fleet->hosts,
             {format("the other GPUs of %s", added.name), .processor = added.processor,
              .unknown = "the node offers more GPUs than its labels describe, so it may have a second kind; "
                         "save the node with `gpu-hook info --json` instead"});
}

bool nodes_are_in(json_t *document)
{
    return json_string_at(document, "kind") && json_at(document, "apiVersion");
}

bool nodes_add(json_t *document, struct assumptions given, struct fleet *fleet, struct error *error)
{
    if (*or_else(json_string_at(document, "metadata.continue"), ""))
        return fail(error, "it is only one page of the cluster's nodes; `kubectl get nodes -o json` prints them all");
    json_auto_t *made = json_object();
    json_auto_t *nodes =
        json_at(document, "items") ? json_incref(json_at(document, "items")) : json_pack("[O]", document);
    const size_t before = fleet->hosts.count;
    size_t i;
    json_t *node;
    json_array_foreach (nodes, i, node) {
        /* The API's own list leaves each item's kind out. */
        const char *kind = or_else(json_string_at(node, "kind"), json_string_at(document, "kind"));
        if (!equal(kind, "Node") && !equal(kind, "NodeList"))
            return fail(error, "it has a %s, and only nodes were expected: kubectl get nodes -o json", kind);
        add_node(node, given, made, fleet);
    }
    return fleet->hosts.count > before ||
           fail(error, "none of its %zu nodes has a GPU, going by their labels and capacity", json_array_size(nodes));
}
