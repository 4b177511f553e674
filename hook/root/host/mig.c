#include "root/host/mig.h"

#include <limits.h>

#include "base/file.h"
#include "model/host_fields.h"
#include "model/places.h"
#include "root/host/nvml.h"

static unsigned capability_minor(const char *path)
{
    uint64_t minor;
    return parse_number(line_value(file_text(path, 4 * KIB), "DeviceFileMinor", ':'), UINT_MAX, &minor)
               ? (unsigned)minor
               : 0;
}

struct mig_scan {
    struct driver driver;
    struct devices devices;
};

/* Only a failed scan is cached, so only the members that describe a failure are stored. */
static const struct field failure_fields[] = {
    {NAMED_FIELD("state", mig_scan, driver.state, CHOICE), .choices = driver_state_names, .required = true},
    {NAMED_FIELD("detail", mig_scan, driver.detail, TEXT)},
    {0},
};

struct mig_input {
    const struct host_options *options;
    const struct host *host;
};

static bool scan_instances(const void *input, const void *earlier, void *result, struct watch *watch)
{
    (void)earlier, (void)watch;
    const struct mig_input *given = input;
    struct mig_scan *scan = result;
    scan->driver = given->host->driver;
    scan->devices = nvml_query(given->host->platform, &scan->driver, given->options->timeout_ms, true);
    return scan->driver.state != DRIVER_NVML_FAILED;
}

/* Instances come and go with no file changing, so NVML is always asked, unless it has already failed this start. */
static void ask_nvml(const struct host_options *options, struct host *host)
{
    const struct mig_input given = {.options = options, .host = host};
    const struct cached cached = {.name = "mig",
                                  .key = options->driver_root,
                                  .fields = failure_fields,
                                  .size = sizeof(struct mig_scan),
                                  .probe = scan_instances,
                                  .input = &given,
                                  .only_faults = true};
    const struct mig_scan *scan = options->get(&cached, options->timeout_ms);
    host->devices = scan->devices;
    if (scan->driver.state == DRIVER_NVML_FAILED) {
        host->driver.state = DRIVER_NVML_FAILED;
        host->driver.detail = scan->driver.detail;
    } else {
        host->driver = scan->driver;
    }
}

static void find_instances(const struct host_options *options, struct host *host)
{
    if (options->needs.mig == MIG_UNWANTED ||
        (options->needs.mig == MIG_IF_ANY && !paths_matching(PROC_CAPABILITIES "/gpu*/mig/gi*").count))
        return;
    ask_nvml(options, host);
    EACH (device, host->devices) {
        if (!device->is_mig)
            continue;
        device->mig.gi_minor = capability_minor(path_join(mig_proc_folder(device), "access"));
        device->mig.ci_minor = capability_minor(format("%s/ci%u/access", mig_proc_folder(device), device->mig.ci));
    }
}

void migs_find(const struct host_options *options, struct host *host)
{
    find_instances(options, host);
    if (options->needs.features) {
        host->module.mig_config_minor = capability_minor(PROC_CAPABILITIES "/mig/config");
        host->module.mig_monitor_minor = capability_minor(PROC_CAPABILITIES "/mig/monitor");
        EACH (gpu, host->devices)
            gpu->mig_capable = is_directory(format(PROC_CAPABILITIES "/gpu%u", gpu->minor));
    }
}
