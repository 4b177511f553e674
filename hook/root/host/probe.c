#include "root/host/probe.h"

#include "base/file.h"
#include "model/capability.h"
#include "model/host_fields.h"
#include "model/places.h"
#include "model/readiness.h"
#include "root/host/compats.h"
#include "root/host/driver_files.h"
#include "root/host/fabric.h"
#include "root/host/features.h"
#include "root/host/kept.h"
#include "root/host/kernel_module.h"
#include "root/host/manifests.h"
#include "root/host/mig.h"
#include "root/host/modprobe.h"
#include "root/host/nodes.h"
#include "root/host/nvml.h"
#include "root/host/other_gpus.h"
#include "root/host/tegra.h"
#include "root/host/toolkits.h"
#include "root/host/vendor_library.h"
#include "root/host/vulkan_drivers.h"
#include "root/host/wsl.h"
#include "root/user.h"

/* A package manager is taken to be still at work for this long after it last changed something. */
enum {
    SETTLING_SECONDS = 60
};

const struct host_needs needs_everything = {
    .capabilities = CAN_ANYTHING, .nvidia = true, .other_vendors = true, .features = true, .mig = MIG_IF_ANY};

/* What is cached of NVIDIA's driver. */
struct driver_scan {
    struct driver driver;
    struct devices gpus;
};

#define DRIVER_FIELD(member, kind) NAMED_FIELD(#member, driver_scan, driver.member, kind)

static const struct field scan_fields[] = {
    {DRIVER_FIELD(state, CHOICE), .choices = driver_state_names, .required = true},
    {DRIVER_FIELD(detail, TEXT)},
    {DRIVER_FIELD(version, VERSION)},
    {DRIVER_FIELD(cuda_version, VERSION)},
    {DRIVER_FIELD(files, RECORDS), ITEMS(driver_file)},
    {DRIVER_FIELD(vanished, RECORDS), ITEMS(driver_file)},
    {DRIVER_FIELD(manifests, RECORDS), ITEMS(manifest)},
    {DRIVER_FIELD(linux_driver, TEXT)},
    {DRIVER_FIELD(distribution, TEXT)},
    {DRIVER_FIELD(kept, SWITCH)},
    {DRIVER_FIELD(installed, TEXT)},
    {DRIVER_FIELD(unstarted, TEXT)},
    {DRIVER_FIELD(barred, TEXT)},
    {DRIVER_FIELD(unmanaged_switch, SWITCH)},
    {DRIVER_FIELD(compats, RECORDS), ITEMS(compat)},
    {DRIVER_FIELD(compats_off, SWITCH)},
    {LIST_FIELD(driver_scan, gpus, device)},
    {0},
};

static const struct field toolkits_fields[] = {
    {LIST_FIELD(toolkits, usable, toolkit)}, {FIELD(toolkits, windows, TEXTS)}, {0}};
static const struct field mesa_fields[] = {{LIST_FIELD(mesa, libraries, shared_library)}, {0}};

struct scan_input {
    const struct host_options *options;
    const struct host *host; /* as far as it is known */
};

static const char *read_distribution(const char *root)
{
    const char *text = file_text(or_else(path_real_in(root, "/etc/os-release"), "/usr/lib/os-release"), 64 * KIB);
    return format("%s %s", or_else(line_value(text, "ID", '='), ""), or_else(line_value(text, "ID_LIKE", '='), ""));
}

/* Whether the result may be cached. A state that can change with no file changing must be probed again by the next
 * start. Lost firmware is such a state: the GPU answers now, and fails once it falls idle. */
static bool is_cacheable(const struct driver *driver, struct devices gpus)
{
    const bool only_other_gpus = driver->state == DRIVER_NO_GPU && gpus.count;
    if (driver->state != DRIVER_READY && !only_other_gpus)
        return false;
    if (driver->unstarted)
        return false;
    if (driver->kept && driver_lost_firmware(driver))
        return false;
    if (!driver->kept && driver->vanished.count)
        return false;
    EACH (gpu, gpus)
        if (gpu->fault || gpu_awaits_fabric(driver, gpu) || gpu->mig_mode == MIG_MODE_EMPTY)
            return false;
    return true;
}

static bool scan_driver(const void *input, const void *earlier, void *result, struct watch *watch)
{
    const struct scan_input *given = input;
    const struct host_options *options = given->options;
    const enum platform platform = given->host->platform;
    struct driver_scan *scan = result;
    struct driver *driver = &scan->driver;
    struct strings prefixes = {0};
    driver->version = given->host->driver.version;
    if (platform == PLATFORM_WSL)
        scan->gpus = wsl_find(options, driver, watch);
    else if (platform == PLATFORM_TEGRA)
        scan->gpus = tegra_find(options, driver, watch);
    else
        prefixes = driver_files_find(options->driver_root, driver, watch);
    manifests_find(options->driver_root, prefixes, driver, watch);
    if (platform == PLATFORM_LINUX && options->keep_driver)
        kept_fall_back(driver, watch);
    /* An installer removes a file before it writes the new one, so a probe in between finds only part of the driver. */
    if (earlier && platform == PLATFORM_LINUX && !driver->kept && time(NULL) - watch->newest < SETTLING_SECONDS)
        driver_note_vanished(&((const struct driver_scan *)earlier)->driver, driver);
    if (driver->state == DRIVER_READY && platform == PLATFORM_LINUX)
        scan->gpus = nvml_query(platform, driver, options->timeout_ms, false);
    driver->distribution = read_distribution(options->driver_root);
    driver->unmanaged_switch = fabric_is_unmanaged(options->driver_root, &given->host->module, watch);
    driver->compats_off = !options->forward_compat;
    if (platform == PLATFORM_LINUX && options->forward_compat)
        driver->compats = compats_find(options->compat_paths, watch);
    return is_cacheable(driver, scan->gpus);
}

static bool scan_toolkits(const void *folders, const void *earlier, void *result, struct watch *watch)
{
    (void)earlier;
    toolkits_find(*(const struct strings *)folders, result, watch);
    return true;
}

static bool scan_mesa(const void *drivers, const void *earlier, void *result, struct watch *watch)
{
    (void)earlier;
    vulkan_drivers_find(*(const struct strings *)drivers, result, watch);
    return true;
}

/* Sets the platform. Returns a text that identifies the loaded driver, for the cache's key, or NULL when there is no
 * driver. */
static const char *identify(const struct host_options *options, struct host *host)
{
    const char *identity = tegra_identity();
    if (identity) {
        host->platform = PLATFORM_TEGRA;
        return identity;
    }
    identity = kernel_module_read(host);
    if (!identity && host->driver.state == DRIVER_NO_MODULE && options->needs.nvidia && modprobe(options, "nvidia")) {
        *host = (struct host){0};
        identity = kernel_module_read(host);
    }
    if (identity)
        return identity;
    identity = wsl_identity();
    if (identity)
        *host = (struct host){.platform = PLATFORM_WSL};
    return identity;
}

static void add_nvidia(const struct host_options *options, const char *identity, struct host *host)
{
    const char *compats = options->forward_compat ? join(options->compat_paths, ":") : "off";
    const struct cached cached = {
        .name = "driver",
        .key = format("%s\n%d\n%s\n%s", options->driver_root, options->keep_driver, compats, identity),
        .fields = scan_fields,
        .size = sizeof(struct driver_scan),
        .probe = scan_driver,
        .input = &(struct scan_input){.options = options, .host = host}};
    const struct driver_scan *scan = options->get(&cached, options->timeout_ms);
    host->driver = scan->driver;
    host->devices = scan->gpus;
    if (host->platform == PLATFORM_TEGRA)
        tegra_nodes_find(options, host);
    if (host->platform == PLATFORM_WSL && node_at(NODE_DXG).device)
        PUSH(host->nodes, node_at(NODE_DXG));
    if (host->platform != PLATFORM_LINUX)
        return;
    if (host->driver.state == DRIVER_READY)
        migs_find(options, host);
    nodes_find(options, host);
    driver_sockets_find(options->driver_root, &host->driver);
    if (options->needs.features)
        features_find(options->driver_root, host);
}

static void add_toolkits(const struct host_options *options, struct host *host)
{
    struct strings patterns = {0};
    EACH (pattern, options->toolkit_paths)
        PUSH(patterns, *pattern);
    if (host->platform == PLATFORM_WSL)
        PUSH(patterns, WSL_TOOLKITS);
    const struct strings folders = toolkits_expand(patterns);
    const struct cached cached = {.name = "toolkits",
                                  .key = join(folders, "\n"),
                                  .fields = toolkits_fields,
                                  .size = sizeof(struct toolkits),
                                  .probe = scan_toolkits,
                                  .input = &folders};
    host->toolkits = *(struct toolkits *)options->get(&cached, options->timeout_ms);
}

static void add_mesa(const struct host_options *options, bool other_vendors, struct host *host)
{
    const struct strings drivers = vulkan_drivers_named(host, other_vendors);
    const struct cached cached = {.name = "vulkan",
                                  .key = join(drivers, "\n"),
                                  .fields = mesa_fields,
                                  .size = sizeof(struct mesa),
                                  .probe = scan_mesa,
                                  .input = &drivers};
    if (drivers.count)
        host->mesa = *(struct mesa *)options->get(&cached, options->timeout_ms);
}

static struct host probe(const struct settings *settings, struct host_needs needs, cache_getter *get)
{
    const struct host_options options = {.driver_root = settings->driver_root,
                                         .toolkit_paths = settings->toolkit_paths,
                                         .timeout_ms = settings->probe_timeout_ms,
                                         .load_modules = settings->load_modules,
                                         .needs = needs,
                                         .keep_driver = settings->keep_driver,
                                         .forward_compat = settings->forward_compat,
                                         .compat_paths = settings->compat_paths,
                                         .get = get};
    struct host host = {0};
    const char *identity = identify(&options, &host);
    if (identity && (needs.nvidia || host.platform == PLATFORM_WSL))
        add_nvidia(&options, identity, &host);
    else
        manifests_find("/", (struct strings){0}, &host.driver, &(struct watch){0});
    const bool other_vendors = needs.other_vendors || host.driver.state == DRIVER_NO_GPU;
    if (other_vendors)
        other_gpus_find(&host);
    if (needs.capabilities & CAN_GRAPHICS)
        add_mesa(&options, other_vendors, &host);
    if (needs.capabilities & CAN_NVCC)
        add_toolkits(&options, &host);
    host.rootless = !user_is_host_root();
    return host;
}

struct host host_probe(const struct settings *settings, struct host_needs needs)
{
    return probe(settings, needs, cache_get);
}

struct host host_examine(const struct settings *settings, struct host_needs needs)
{
    return probe(settings, needs, cache_bypass);
}
