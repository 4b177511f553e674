#include "tools/fleet/node_signs.h"

#include <fnmatch.h>
#include <stdint.h>
#include <string.h>

#define GKE_DRIVER "cloud.google.com/cuda.driver-version.full"
#define COREWEAVE_DRIVER "gpu.coreweave.cloud/driver-version"
#define HAMI_GPUS "hami.io/node-nvidia-register"
#define NFD_PCI "feature.node.kubernetes.io/pci-"

/* From the documentation of GKE ("Run GPUs in GKE Standard node pools"), EKS Auto Mode, Karpenter for AWS, AKS's node
 * auto-provisioning, CoreWeave, Alibaba's ACK and AMD's node labeller. */
static const char *const product_labels[] = {"cloud.google.com/gke-accelerator",
                                             "eks.amazonaws.com/instance-gpu-name",
                                             "karpenter.k8s.aws/instance-gpu-name",
                                             "karpenter.azure.com/sku-gpu-name",
                                             "gpu.nvidia.com/class",
                                             "aliyun.accelerator/nvidia_name",
                                             "amd.com/gpu.product-name",
                                             "beta.amd.com/gpu.product-name"};
static const char *const count_labels[] = {"cloud.google.com/gke-accelerator-count",
                                           "eks.amazonaws.com/instance-gpu-count",
                                           "karpenter.k8s.aws/instance-gpu-count",
                                           "karpenter.azure.com/sku-gpu-count",
                                           "gpu.nvidia.com/count",
                                           "aliyun.accelerator/nvidia_count"};

/* SageMaker puts "ml." before the name. Other clouds have the same families with other GPUs, but not these sizes. */
#define AWS(family) "?(ml.)" family ".@(*([0-9])xlarge|metal)"

/* Without a labeller, a node names only its machine. The first match counts; it may leave the product open. */
static const struct machine_type {
    const char *pattern, *product;
} machine_types[] = {
    {AWS("g4dn"), "T4"},
    {AWS("g5"), "A10G"},
    {AWS("g5g"), "T4G"},
    {AWS("g?(r)6"), "L4"},
    {AWS("g6e"), "L40S"},
    {AWS("p3"), "V100 16GB"},
    {AWS("p3dn"), "V100 32GB"},
    {AWS("p4d"), "A100 40GB"},
    {AWS("p4de"), "A100 80GB"},
    {AWS("p5"), "H100 80GB"},
    {AWS("p5e?(n)"), "H200"},
    {AWS("p6-b200"), "B200"},
    {AWS("p6-b300"), "B300"},
    {AWS("p6e-gb200"), "GB200"},
    {"?(ml.)@(g|gr|p|pi)[0-9]*.*@(large|metal)*"}, /* AWS's others, and Huawei's */
    {"Standard_NC*_T4_*", "T4"},
    {"Standard_N[CD]*_A100_*", "A100"},
    {"Standard_N[CD]*_H100_*", "H100"},
    {"Standard_ND*_H200_*", "H200"},
    {"Standard_ND*_MI300X_*", "MI300X"},
    {"Standard_N[CDGV]*"},
    {"*gpu*"},                              /* Google's A series, Oracle's and DigitalOcean's */
    {"g[24]-standard-*"},                   /* Google's */
    {"ecs.*([a-z])gn[0-9]*"},               /* Alibaba's */
    {"@(gx|gn|gt)[0-9]*.*"},                /* IBM's and Tencent's */
    {"[BHL]+([0-9])?(S)-*[0-9]-+([0-9])G"}, /* Scaleway's */
    {"gd-+([0-9])x*"},                      /* CoreWeave's */
};

const char *node_label(const json_t *labels, const char *key)
{
    const char *value = json_string_value(json_object_get(labels, key));
    return value && *value ? format("%s", value) : NULL;
}

static const char *first_label(json_t *node, const char *const *keys, size_t count)
{
    const char *value = NULL;
    for (size_t i = 0; i < count && !value; i++)
        value = node_label(json_at(node, "metadata.labels"), keys[i]);
    return value;
}

static bool matches(const char *pattern, const char *text)
{
    return text && fnmatch(pattern, text, FNM_CASEFOLD | FNM_EXTMATCH) == 0;
}

static const char *machine_of(json_t *node)
{
    return node_label(json_at(node, "metadata.labels"), "node.kubernetes.io/instance-type");
}

static const struct machine_type *machine_type_of(json_t *node)
{
    const char *machine = machine_of(node);
    EACH_IN_ARRAY (type, machine_types)
        if (matches(type->pattern, machine))
            return type;
    return NULL;
}

static bool mentions_gpus(const char *key)
{
    return strcasestr(key, "gpu") || strcasestr(key, "cuda");
}

/* Node Feature Discovery writes a PCI vendor with or without a class; 03xx is a display, and 12xx an accelerator. */
static bool is_gpu_label(const char *key, const char *value)
{
    if (!value || matches("@(false|no|none|off|0)", value))
        return false;
    /* CoreWeave gives every node the driver's version. A cluster's name is on its other nodes too. */
    if (equal(key, COREWEAVE_DRIVER) || matches("?(*[-_./])no?(n)?([-_])gpu*", key))
        return false;
    if (matches("?(nvidia?([-_]))gpu?(s)?(?([-_])pool)", value) && !strcasestr(key, "cluster"))
        return true;
    if (starts_with(key, NFD_PCI))
        return matches(NFD_PCI "@(10de|@(03|12)??_@(10de|1002))[._]*", key);
    return mentions_gpus(key) || starts_with(key, "aliyun.accelerator/nvidia") ||
           (ends_with(key, "accelerator") && matches("@(nvidia|amd)*", value));
}

/* Admins name the resources under these prefixes, and the same vendors' network cards and FPGAs are there too. */
static bool is_gpu_resource(const char *key)
{
    if (mentions_gpus(key) || matches("*/@(dri|render)", key))
        return true;
    return matches("@(nvidia|amd).com/*", key) &&
           !matches("*/*@(hostdev|sriov|rdma|roce|mlnx|mellanox|connectx|bluefield|infiniband|nic|net|rail|xilinx)*",
                    key) &&
           !matches("*/?(*[-_])@(ib|vf|sf|bf|cx|eth|dpu)*([0-9])?([-_]*)", key);
}

/* A capacity of 0 counts: that is what a node shows while its driver or device plugin is down. */
const char *node_gpu_sign(json_t *node)
{
    const char *key;
    json_t *value;
    size_t i;
    json_object_foreach (json_at(node, "status.capacity"), key, value)
        if (is_gpu_resource(key))
            return format("its resource %s", key);
    json_object_foreach (json_at(node, "metadata.labels"), key, value)
        if (is_gpu_label(key, json_string_value(value)))
            return format("its label %s", key);
    json_array_foreach (json_at(node, "spec.taints"), i, value)
        if (is_gpu_label(or_else(json_string_at(value, "key"), ""), or_else(json_string_at(value, "value"), "")))
            return format("its taint %s", json_string_at(value, "key"));
    if (json_object_get(json_at(node, "metadata.annotations"), HAMI_GPUS))
        return "its annotation " HAMI_GPUS;
    return machine_type_of(node) ? format("its machine type %s", machine_of(node)) : NULL;
}

const char *node_gpu_machine(json_t *node)
{
    return machine_type_of(node) ? machine_of(node) : NULL;
}

/* The machine type comes first, since it also tells a product's sizes of memory apart. */
const char *node_gpu_product(json_t *node)
{
    const struct machine_type *type = machine_type_of(node);
    return type && type->product ? type->product : first_label(node, product_labels, COUNT(product_labels));
}

const char *node_gpu_count(json_t *node)
{
    const json_t *capacity = json_at(node, "status.capacity");
    return or_else(first_label(node, count_labels, COUNT(count_labels)),
                   or_else(node_label(capacity, "nvidia.com/gpu"), node_label(capacity, "amd.com/gpu")));
}

const char *node_driver(json_t *node)
{
    const json_t *labels = json_at(node, "metadata.labels");
    const char *package = node_label(labels, COREWEAVE_DRIVER); /* "580.105.08-0ubuntu1" */
    if (package)
        return copy_part(package, strcspn(package, "-"));
    return or_else(node_label(json_at(node, "metadata.annotations"), GKE_DRIVER), node_label(labels, GKE_DRIVER));
}

static uint64_t count_at(const json_t *object, const char *key)
{
    uint64_t count;
    return parse_number(node_label(object, key), UINT32_MAX, &count) ? count : 0;
}

/* GPU Feature Discovery describes and counts only one of a node's products, while the device plugin offers them all.
 * The plugin also offers a shared GPU several times, and HAMi's does not say how often. */
bool node_offers_other_gpus(json_t *node)
{
    const json_t *labels = json_at(node, "metadata.labels"), *capacity = json_at(node, "status.capacity");
    const uint64_t described = count_at(labels, "nvidia.com/gpu.count");
    if (!described || json_object_get(json_at(node, "metadata.annotations"), HAMI_GPUS))
        return false;
    uint64_t shares = count_at(labels, "cloud.google.com/gke-max-shared-clients-per-gpu");
    if (!shares)
        shares = count_at(labels, "nvidia.com/gpu.replicas");
    const uint64_t offered = count_at(capacity, "nvidia.com/gpu") + count_at(capacity, "nvidia.com/gpu.shared");
    return offered > described * (shares ? shares : 1);
}

bool node_has_slices(json_t *node)
{
    const char *key;
    const json_t *value;
    json_object_foreach (json_at(node, "metadata.labels"), key, value)
        if (matches("@(nvidia.com/mig-*.memory|cloud.google.com/gke-gpu-partition-size)", key))
            return true;
    json_object_foreach (json_at(node, "status.capacity"), key, value)
        if (starts_with(key, "nvidia.com/mig-"))
            return true;
    return false;
}
