#include "tools/fleet/affinity.h"

#include <limits.h>

#include "base/version.h"
#include "model/compat.h"
#include "model/cuda.h"
#include "tools/fleet/node_labels.h"

#define REQUIRED "requiredDuringSchedulingIgnoredDuringExecution"

enum {
    NOWHERE = INT_MAX
};

/* CUDA versions are numbers here, as in the label cuda.number: 12040. */
struct gpu_need {
    unsigned sm;
    unsigned cuda; /* from which on every driver runs the image, or NOWHERE */
    bool any;      /* that is the oldest that drives this GPU, so a lower bound would admit no more nodes */
};

struct gpu_needs {
    struct gpu_need *items;
    size_t count;
};

/* `package` may be NULL. A node has its label only where it suits the GPUs, whatever their brand. */
static void add_host(struct fleet *fleet, unsigned sm, const char *driver, const struct compat *package)
{
    struct host *host = allocate(1, sizeof *host);
    if (!host_assume(split(format("%u", sm), " "), driver, "nvidia", host, &(struct error){0}))
        return;
    if (package && compat_host_obstacle(package, &host->driver, host->devices))
        return;
    host->devices.items->brand = NULL;
    host->driver.compats_off = !package;
    if (package)
        compat_assume_suitable(package->cuda_version, &host->driver);
    PUSH(fleet->hosts, {format("sm_%u with driver %s", sm, driver), host});
}

struct fleet affinity_hosts(void)
{
    struct fleet fleet = {0};
    const struct compats packages = compats_published();
    EACH (gpu, cuda_gpus)
        EACH (release, cuda_releases) {
            if (gpu->jetson || !cuda_driver_drives(release->driver, gpu->sm))
                continue;
            add_host(&fleet, gpu->sm, release->driver, NULL);
            EACH (package, packages)
                add_host(&fleet, gpu->sm, release->driver, package);
        }
    return fleet;
}

static unsigned cuda_number(const char *cuda)
{
    return version_field(cuda, 0) * 1000 + version_field(cuda, 1) * 10;
}

static struct gpu_needs needs_of(const struct fleet *fleet, const bool *runs)
{
    struct gpu_needs needs = {0};
    for (size_t i = 0; i < fleet->hosts.count; i++) {
        const struct host *host = fleet->hosts.items[i].host;
        if (host->driver.compats.count)
            continue;
        if (!needs.count || needs.items[needs.count - 1].sm != host->devices.items->sm)
            PUSH(needs, {host->devices.items->sm, NOWHERE, true});
        struct gpu_need *need = &needs.items[needs.count - 1];
        if (!runs[i])
            *need = (struct gpu_need){need->sm, NOWHERE};
        else if (need->cuda == NOWHERE)
            need->cuda = cuda_number(host->driver.cuda_version);
    }
    /* A GPU that runs it on all its drivers joins the term of an older one, which saves a term. */
    for (size_t i = 1; i < needs.count; i++)
        for (size_t older = 0; needs.items[i].any && older < i; older++)
            if (needs.items[older].cuda < needs.items[i].cuda)
                needs.items[i].cuda = needs.items[older].cuda;
    return needs;
}

static void require(json_t *term, const char *key, const char *operator, struct strings values)
{
    json_array_append_new(term, json_pack("{s:s, s:s, s:o*}", "key", key, "operator", operator, "values",
                                          values.count ? json_from_strings(values) : NULL));
}

static struct strings number(unsigned value)
{
    return split(format("%u", value), " ");
}

/* A pod may get any GPU of its node, so every kind in the node must do. */
static json_t *term_for_gpus(struct gpu_needs needs, unsigned cuda)
{
    struct strings good = {0}, bad = {0};
    size_t bad_between = 0;
    EACH (need, needs) {
        struct strings *list = need->cuda <= cuda ? &good : &bad;
        if (list == &good || good.count)
            PUSH(*list, format("%u", need->sm));
        bad_between = list == &good ? bad.count : bad_between;
    }
    json_t *term = json_array();
    require(term, OUR_LABEL "sm.min", "In", good);
    require(term, OUR_LABEL "sm.max", "In", good);
    for (size_t i = 0; i < bad_between; i++)
        require(term, format(OUR_LABEL "sm.%s", bad.items[i]), "DoesNotExist", (struct strings){0});
    return term;
}

static void add_our_term(json_t *terms, struct gpu_needs needs, unsigned cuda)
{
    json_t *term = term_for_gpus(needs, cuda);
    require(term, OUR_LABEL "cuda.number", "Gt", number(cuda - 1));
    json_array_append_new(terms, term);
}

/* Adds a term for the nodes that have this compat package, with the GPUs that run the image under every driver that the
 * package supports. The term is left out unless it admits a node that the other terms do not. */
static void add_compat_term(json_t *terms, const struct fleet *fleet, const bool *runs, struct gpu_needs needs,
                            const char *version)
{
    struct gpu_needs with_package = {0};
    bool admits_more = false;
    EACH (need, needs) {
        bool tried = false, always = true, gains = false;
        for (size_t i = 0; i < fleet->hosts.count; i++) {
            const struct host *host = fleet->hosts.items[i].host;
            if (host->devices.items->sm != need->sm || !host->driver.compats.count ||
                !equal(host->driver.compats.items->cuda_version, version))
                continue;
            tried = true;
            always = always && runs[i];
            gains = gains || cuda_number(host->driver.cuda_version) < need->cuda;
        }
        PUSH(with_package, {.sm = need->sm, .cuda = tried && always ? 0 : NOWHERE});
        admits_more = admits_more || (always && gains);
    }
    if (!admits_more)
        return;
    json_t *term = term_for_gpus(with_package, 0);
    require(term, format(OUR_LABEL "compat.%s", version), "Exists", (struct strings){0});
    json_array_append_new(terms, term);
}

/* NVIDIA's labels give each version in two parts. The deprecated names are those that every release writes. */
static void add_nvidia_terms(json_t *terms, struct gpu_needs needs, unsigned cuda)
{
    const unsigned cuda_major = cuda / 1000, cuda_minor = cuda % 1000 / 10;
    for (unsigned major = 0; needs.count && major <= needs.items[needs.count - 1].sm / 10; major++) {
        struct strings minors = {0};
        EACH (need, needs)
            if (need->sm / 10 == major && need->cuda == cuda)
                PUSH(minors, format("%u", need->sm % 10));
        for (unsigned later = cuda_minor ? 0 : 1; minors.count && later <= 1; later++) {
            json_t *term = json_array();
            require(term, NVIDIA_LABEL "gpu.compute.major", "In", number(major));
            require(term, NVIDIA_LABEL "gpu.compute.minor", "In", minors);
            require(term, NVIDIA_LABEL "cuda.runtime.major", later ? "Gt" : "In",
                    number(cuda_minor ? cuda_major : cuda_major - 1));
            if (!later)
                require(term, NVIDIA_LABEL "cuda.runtime.minor", "Gt", number(cuda_minor - 1));
            json_array_append_new(terms, term);
        }
    }
}

static unsigned next_cuda(struct gpu_needs needs, unsigned above)
{
    unsigned next = NOWHERE;
    EACH (need, needs)
        next = need->cuda > above && need->cuda < next ? need->cuda : next;
    return next;
}

json_t *affinity_of(const struct fleet *hosts, const bool *runs, const struct processor *processor,
                    enum label_source source)
{
    const struct gpu_needs needs = needs_of(hosts, runs);
    json_t *lists = json_array(), *terms = json_array(), *list;
    for (unsigned cuda = 0; (cuda = next_cuda(needs, cuda)) != NOWHERE;)
        (source == LABELS_OURS ? add_our_term : add_nvidia_terms)(lists, needs, cuda);
    const struct compats packages = compats_published();
    EACH (package, packages)
        if (source == LABELS_OURS)
            add_compat_term(lists, hosts, runs, needs, package->cuda_version);
    size_t i;
    json_array_foreach (lists, i, list) {
        if (processor)
            require(list, "kubernetes.io/arch", "In", split(processor->oci_name, " "));
        json_array_append_new(terms, json_pack("{s:O}", "matchExpressions", list));
    }
    return json_array_size(terms) ? json_pack("{s:{s:o}}", REQUIRED, "nodeSelectorTerms", terms) : NULL;
}

struct strings affinity_yaml(json_t *node_affinity)
{
    struct strings lines = {0};
    size_t i, j;
    json_t *term, *expression;
    PUSH(lines, "affinity:");
    PUSH(lines, "  nodeAffinity:");
    PUSH(lines, "    " REQUIRED ":");
    PUSH(lines, "      nodeSelectorTerms:");
    json_array_foreach (json_at(node_affinity, REQUIRED ".nodeSelectorTerms"), i, term) {
        PUSH(lines, "        - matchExpressions:");
        json_array_foreach (json_at(term, "matchExpressions"), j, expression) {
            const json_t *values = json_at(expression, "values");
            PUSH(lines, format("            - {key: %s, operator: %s%s%s}", json_string_at(expression, "key"),
                               json_string_at(expression, "operator"), values ? ", values: " : "",
                               values ? json_format(values, 0) : ""));
        }
    }
    return lines;
}
