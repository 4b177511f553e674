#include "host/host.h"

#include <stdlib.h>
#include <string.h>

#include "base/capability.h"
#include "base/cuda.h"
#include "base/file.h"
#include "base/version.h"
#include "host/cache.h"
#include "host/driver_files.h"
#include "host/kernel_module.h"
#include "host/manifests.h"
#include "host/nodes.h"
#include "host/nvml.h"
#include "host/toolkits.h"

static bool probe_driver(const struct host_options *options, struct host *host, struct watch *watch)
{
    const struct strings prefixes = driver_files_find(options->driver_root, host, watch);
    manifests_find(options->driver_root, prefixes, host, watch);
    if (host->state == DRIVER_READY)
        nvml_query(host, options->timeout_ms);
    /* A fault may pass, so only a healthy answer is kept. */
    bool healthy = host->state == DRIVER_READY;
    EACH (gpu, host->gpus)
        healthy = healthy && !gpu->fault;
    return healthy;
}

static bool probe_toolkits(const struct host_options *options, struct host *host, struct watch *watch)
{
    toolkits_find(options->toolkit_paths, host, watch);
    return true;
}

struct host host_probe(const struct host_options *options)
{
    struct host host = {0};
    const char *identity = kernel_module_read(&host);
    if (identity)
        cache_fill("driver.json", format("%s\n%s", options->driver_root, identity), probe_driver, options, &host);
    else
        manifests_find(options->driver_root, (struct strings){0}, &host, &(struct watch){0});
    nodes_find(options->driver_root, &host);
    driver_sockets_find(options->driver_root, &host);

    if (options->toolkit_paths.count) {
        struct host_options expanded = *options;
        expanded.toolkit_paths = toolkits_expand(options->toolkit_paths);
        struct host found = {0};
        cache_fill("toolkits.json", join(expanded.toolkit_paths, "\n"), probe_toolkits, &expanded, &found);
        host.toolkits = found.toolkits;
    }
    return host;
}

bool host_assume(struct strings sms, const char *driver, const char *brand, struct host *host, struct error *error)
{
    const struct cuda_release *release = version_valid(driver) ? cuda_release_of_driver(driver) : NULL;
    if (!release)
        return fail(error, "\"%s\" is not a driver version such as 550.54.14", driver);
    *host = (struct host){.assumed = true, .driver_version = driver, .cuda_version = release->version};
    EACH (text, sms) {
        const unsigned index = (unsigned)host->gpus.count;
        struct gpu gpu = {.index = index, .minor = index, .name = "an assumed GPU", .brand = brand};
        if (!cuda_parse_sm(*text, &gpu.sm))
            return fail(error, "\"%s\" is not an sm such as 86 or 8.6", *text);
        PUSH(host->gpus, gpu);
    }
    return host->gpus.count || fail(error, "no sm is given");
}

const struct driver_file *host_library(const struct host *host, const char *name)
{
    EACH (file, host->files)
        if (file->kind == FILE_LIBRARY && (equal(file->name, name) || equal(file->soname, name)))
            return file;
    return NULL;
}

const struct node *host_node(const struct host *host, const char *path)
{
    EACH (node, host->nodes)
        if (equal(node->path, path))
            return node;
    return NULL;
}

const struct manifest *host_driver_manifest(const struct host *host, enum manifest_kind kind)
{
    EACH (manifest, host->manifests)
        if (manifest->kind == kind && host_library(host, path_name(manifest->library)))
            return manifest;
    return NULL;
}

const char *host_vulkan_version(const struct host *host)
{
    static const struct {
        unsigned branch;
        const char *version;
    } firsts[] = {{570, "1.4.0"}, {510, "1.3.0"}, {450, "1.2.0"}, {396, "1.1.0"}, {0, "1.0.0"}};
    const struct manifest *icd = host_driver_manifest(host, MANIFEST_VULKAN_ICD);
    if (icd && version_valid(icd->api_version))
        return icd->api_version;
    if (host->assumed || host_library(host, "libGLX_nvidia.so.0") || host_library(host, "libEGL_nvidia.so.0"))
        EACH_IN_ARRAY (first, firsts)
            if (version_field(host->driver_version, 0) >= first->branch)
                return first->version;
    return NULL;
}

struct strings host_vulkan_libraries(const struct host *host, unsigned capabilities)
{
    struct strings names = {0};
    EACH (manifest, host->manifests)
        if ((capabilities & CAN_GRAPHICS) && manifest->kind == MANIFEST_VULKAN_ICD)
            PUSH(names, path_name(manifest->library));
    return names;
}

const char *pci_address(const char *text)
{
    const struct strings parts = split(text, ":.");
    if (parts.count < 3 || parts.count > 4 || !strchr(text, ':') || !strchr(text, '.'))
        return NULL;
    unsigned long numbers[4] = {0};
    for (size_t i = 0; i < parts.count; i++) {
        char *end;
        numbers[i + 4 - parts.count] = strtoul(parts.items[i], &end, 16);
        if (*end)
            return NULL;
    }
    return format("%04lx:%02lx:%02lx.%lx", numbers[0], numbers[1], numbers[2], numbers[3]);
}
