/* Prints Prometheus text, for node_exporter's textfile collector. docs/reference/commands.md lists the metrics. */
#include <stdlib.h>

#include "root/cli/command.h"
#include "root/host/kernel_module.h"
#include "root/host/probe.h"
#include "root/start/report.h"
#include "root/user.h"
#include "tools/cli/output.h"
#include "tools/host_problems.h"
#include "tools/keep/store.h"
#include "tools/running/counters.h"
#include "tools/running/holders.h"

enum {
    MOST_VALUE = 256
};

/* The lines so far, and the family that samples go to. */
struct page {
    struct strings lines;
    const char *name;
    json_t *series; /* as a set: one that came twice would make the collector drop the whole file */
};

/* Names and values in turn. A label whose value is NULL is left out. */
#define LABELS(...) ((struct strings){(const char *[]){__VA_ARGS__}, COUNT(((const char *[]){__VA_ARGS__}))})
#define NO_LABELS ((struct strings){0})

static void family(struct page *page, const char *name, const char *help)
{
    page->name = format("gpu_hook_%s", name);
    PUSH(page->lines, format("# HELP %s %s\n# TYPE %s %s\n", page->name, help, page->name,
                             ends_with(name, "_total") ? "counter" : "gauge"));
}

/* Printable text leaves only the quote and the backslash to escape. */
static void write_label(const char *name, const char *value, FILE *stream)
{
    char *safe = printable(value, MOST_VALUE);
    fprintf(stream, "%s=\"", name);
    for (const char *at = safe; *at; at++) {
        if (*at == '"' || *at == '\\')
            fputc('\\', stream);
        fputc(*at, stream);
    }
    fputc('"', stream);
    free(safe);
}

static void sample(struct page *page, struct strings labels, size_t value)
{
    char *series;
    size_t size;
    FILE *stream = allocated(open_memstream(&series, &size));
    fputs(page->name, stream);
    bool labelled = false;
    for (size_t i = 0; i + 1 < labels.count; i += 2) {
        if (!labels.items[i + 1] || !*labels.items[i + 1])
            continue;
        fputc(labelled ? ',' : '{', stream);
        write_label(labels.items[i], labels.items[i + 1], stream);
        labelled = true;
    }
    if (labelled)
        fputc('}', stream);
    fclose(stream);
    if (!json_object_get(page->series, allocated(series)))
        PUSH(page->lines, format("%s %zu\n", series, value));
    json_object_set_new(page->series, series, json_true());
    free(series);
}

/* A rootless user's counters end with their last session, so each user has series of their own. */
static void add_starts(struct page *page, struct users_items counters)
{
    static const char *const outcomes[] = {"served", "warning", "refused", "error"};
    static const char *const severities[] = {"warning", "refusal"};
    family(page, "starts_total", "Starts of containers that asked for a GPU, since the boot.");
    EACH (user, counters)
        EACH_IN_ARRAY (outcome, outcomes)
            sample(page, LABELS("outcome", *outcome, "uid", format("%u", user->uid)), counter_value(user, *outcome));
    family(page, "start_findings_total", "Refusals and warnings at those starts.");
    EACH (user, counters) {
        size_t i;
        json_t *counter;
        json_array_foreach (user->items, i, counter) {
            EACH_IN_ARRAY (severity, severities) {
                const char *id = after(after(json_string_at(counter, "name"), *severity), ".");
                if (id)
                    sample(page, LABELS("finding", id, "severity", *severity, "uid", format("%u", user->uid)),
                           (size_t)json_integer_value(json_at(counter, "value")));
            }
        }
    }
}

static void add_omissions(struct page *page, struct omissions omissions)
{
    family(page, "user_left_out", "Some of this user's containers or counters are missing from these metrics.");
    EACH (omission, omissions)
        sample(page, LABELS("uid", omission->uid == ANY_USER ? "other" : format("%u", omission->uid)), 1);
}

/* NULL when the packages were removed and nothing took their place. */
static const char *installed_driver(const struct driver *driver)
{
    bool removed = driver->state == DRIVER_NO_LIBRARIES;
    EACH (file, driver->vanished)
        removed = removed || (file->kind == FILE_LIBRARY && equal(file->soname, "libnvidia-ml.so.1"));
    return removed ? driver->installed : newest_driver(driver);
}

static void add_host(struct page *page, const struct host *host, const struct settings *settings)
{
    const struct driver *driver = &host->driver;
    struct findings findings = {0};
    host_problems(host, settings, &findings);
    family(page, "host_healthy", "Whether the host check of doctor finds no problem. It may still warn.");
    sample(page, NO_LABELS, !findings_refuse(findings));
    family(page, "host_finding", "A problem or warning that the host has now.");
    EACH (finding, findings)
        sample(
            page,
            LABELS("finding", finding->id, "severity", finding->severity == SEVERITY_REFUSAL ? "refusal" : "warning"),
            1);
    family(page, "driver_info", "The NVIDIA driver that is loaded, and the one that is installed.");
    if (driver->version)
        sample(page,
               LABELS("loaded", driver->version, "installed", installed_driver(driver), "cuda", driver->cuda_version),
               1);
    family(page, "reboot_pending", "Whether the installed driver is not the loaded one.");
    sample(page, NO_LABELS, driver->version && !equal(driver->version, newest_driver(driver)));
    family(page, "driver_kept", "Whether a whole copy of the loaded driver is kept for an upgrade.");
    if (driver->version && host->platform == PLATFORM_LINUX && settings->keep_driver)
        sample(page, NO_LABELS, store_state(settings, driver->version, false) == COPY_WHOLE);
}

static const char *index_of(const struct device *device)
{
    return device->is_mig ? format("%u:%u", device->index, device->mig.index) : format("%u", device->index);
}

/* Indexes move when a GPU drops out, so a holder is matched by id. One of a MIG instance holds its GPU too. */
static bool holds(json_t *holder, const struct host *host, const struct device *device)
{
    for (size_t i = 0; i < json_array_size(json_at(holder, "gpus")); i++) {
        const char *id = json_string_at(json_array_get(json_at(holder, "gpus"), i), "id");
        EACH (held, host->devices)
            if ((held == device || (held->is_mig && equal(held->mig.parent_uuid, device->uuid))) &&
                equal(id, or_else(held->uuid, held->address)))
                return true;
    }
    return false;
}

#define GPU_LABELS(device)                                                                                             \
    "vendor", vendor_name((device)->vendor), "gpu", index_of(device), "id", or_else((device)->uuid, (device)->address)

/* When NVML fails as a whole, the GPUs must show as down and not vanish. NVML numbers them in the module's order. */
static void add_unanswering_gpus(struct host *host)
{
    const struct devices listed = kernel_module_gpus();
    EACH (gpu, listed) {
        gpu->index = (unsigned)(gpu - listed.items);
        gpu->fault = "no answer";
        PUSH(host->devices, *gpu);
    }
}

static void add_gpus(struct page *page, const struct host *host, const json_t *holders)
{
    family(page, "gpu_up", "Whether a GPU or MIG instance answers. For other vendors than NVIDIA, that it is there.");
    EACH (device, host->devices)
        sample(page, LABELS(GPU_LABELS(device), "model", device->name), !device->fault);
    family(page, "gpu_holders", "Running containers that were given it.");
    EACH (device, host->devices) {
        size_t count = 0;
        for (size_t i = 0; i < json_array_size(holders); i++)
            count += holds(json_array_get(holders, i), host, device);
        sample(page, LABELS(GPU_LABELS(device)), count);
    }
}

static void add_containers(struct page *page, const json_t *holders)
{
    size_t i, stale = 0;
    json_t *holder;
    family(page, "container_gpu", "A GPU or MIG instance that a running container was given.");
    json_array_foreach (holders, i, holder) {
        stale += json_is_true(json_at(holder, "stale"));
        for (size_t n = 0; n < json_array_size(json_at(holder, "gpus")); n++) {
            json_t *gpu = json_array_get(json_at(holder, "gpus"), n);
            sample(page,
                   LABELS("vendor", json_string_at(gpu, "vendor"), "gpu", json_string_at(gpu, "index"), "id",
                          json_string_at(gpu, "id"), "container_id", json_string_at(holder, "container"), "container",
                          json_string_at(holder, "name"), "pod", json_string_at(holder, "pod"), "namespace",
                          json_string_at(holder, "namespace"), "image", json_string_at(holder, "image")),
                   1);
        }
    }
    family(page, "containers", "Running containers that gpu-hook serves.");
    sample(page, NO_LABELS, json_array_size(holders));
    family(page, "containers_stale", "Those of them that have another driver than the installed one.");
    sample(page, NO_LABELS, stale);
}

static bool is_our_page(const char *text)
{
    static const char *prefixes[] = {"# HELP gpu_hook_", "# TYPE gpu_hook_", "gpu_hook_"};
    return lines_all_begin(text, (struct strings){prefixes, COUNT(prefixes)});
}

static const struct output_kind metrics_kind = {.name = "gpu-hook's metrics", .recognises = is_our_page};

static enum status run(const struct invocation *invocation)
{
    struct error error;
    struct settings settings;
    if (!user_is_root()) {
        error_set(&error, false, "only root sees every user's containers: run `gpu-hook metrics` as root");
        return command_failed(&error);
    }
    /* Broken settings fail every GPU start, which is when the metrics must go on. */
    const bool sound = command_settings(invocation, &settings, &error);
    if (!sound)
        command_failed(&error);
    struct host host = host_examine(&settings, needs_everything);
    struct holders holders = holders_list(newest_driver(&host.driver));
    const struct users_items counters = counters_read(&holders.omissions);
    struct page page = {.series = json_object()};
    family(&page, "settings_valid", "Whether the settings can be read. If not, every start with a GPU fails.");
    sample(&page, NO_LABELS, sound);
    add_starts(&page, counters);
    add_host(&page, &host, &settings);
    if (host.driver.state == DRIVER_NVML_FAILED && !devices_nvidia_gpus(host.devices).count)
        add_unanswering_gpus(&host);
    add_gpus(&page, &host, holders.list);
    add_containers(&page, holders.list);
    add_omissions(&page, holders.omissions);
    omissions_print(holders.omissions);
    const char *output = or_else(option_value(invocation, "output"), "-");
    return output_replace(output, join(page.lines, ""), &metrics_kind, &error) ? STATUS_OK : command_failed(&error);
}

COMMAND(.name = "metrics", .operands = "",
        .summary = "Prints Prometheus metrics of starts, GPUs, their holders and the host",
        .options = (const struct option_spec[]){{"output", "FILE",
                                                 "replace FILE atomically, for the textfile collector"},
                                                {OPTION_CONFIG},
                                                {0}},
        .run = run);
