/* `nvidia-container-cli list` and `info`. Launchers parse what they print, so the formats are NVIDIA's. */
#include <stdio.h>
#include <string.h>

#include "base/path.h"
#include "confined/verdict/denials.h"
#include "confined/verdict/driver.h"
#include "model/capability.h"
#include "root/cli/command.h"
#include "root/grant/grant.h"
#include "root/host/probe.h"
#include "root/route/programs.h"
#include "root/start/report.h"

/* The spellings that `info` prints; requirements take them in any letter case. */
static const char *const brand_spellings[] = {
    "Unknown", "Quadro", "Tesla",       "NVS",       "GRID",      "GeForce", "TITAN",      "VApps",   "VPC",
    "VCS",     "VWS",    "CloudGaming", "QuadroRTX", "NvidiaRTX", "Nvidia",  "GeForceRTX", "TitanRTX"};

static const char *const gpu_headings[] = {"Device Index", "Device Minor", "Model",       "Brand",
                                           "GPU UUID",     "Bus Location", "Architecture"};

static const struct {
    const char *option;
    enum file_kind kind;
} listed_kinds[] = {{"binaries", FILE_PROGRAM}, {"libraries", FILE_LIBRARY}, {"compat32", FILE_LIBRARY32},
                    {"ipcs", FILE_SOCKET},      {"ipcs", FILE_PIPES},        {"firmwares", FILE_FIRMWARE}};

static enum status refuse(struct finding finding)
{
    struct findings findings = {0};
    finding.severity = SEVERITY_REFUSAL;
    findings_add(&findings, finding);
    fputs(problems_text(findings_to_json(findings), stderr), stderr);
    return STATUS_REFUSED;
}

static enum status probe(const struct invocation *invocation, struct settings *settings, struct host *host)
{
    struct error error;
    if (!command_settings(invocation, settings, &error))
        return command_failed(&error);
    settings->driver_root = or_else(option_value(invocation, "root"), settings->driver_root);
    /* Admins run `nvidia-container-cli -k info` at boot, to have the modules loaded and the nodes made. */
    const bool prepare = option_value(invocation, "load-kmods");
    const struct host_needs needs = {
        .capabilities = CAN_DRIVER, .nvidia = true, .features = true, .mig = MIG_IF_ANY, .starting = prepare};
    /* Launchers tell a program from a library by its path, so the kept copy is only the last resort. */
    struct settings without_copy = *settings;
    without_copy.keep_driver = false;
    *host = host_examine(&without_copy, needs);
    if (host->driver.state != DRIVER_READY && settings->keep_driver)
        *host = host_examine(settings, needs);
    return host->driver.state == DRIVER_READY ? STATUS_OK : refuse(driver_fault(host));
}

/* In the order of gpu_headings. */
static struct strings gpu_fields(const struct device *gpu)
{
    const char *brand = brand_spellings[0];
    EACH_IN_ARRAY (spelling, brand_spellings)
        brand = equal_nocase(*spelling, gpu->brand) ? *spelling : brand;
    /* NVML pads the domain to eight digits. */
    const int padding = gpu->address ? 8 - (int)strcspn(gpu->address, ":") : 0;
    struct strings fields = {0};
    PUSH(fields, format("%u", gpu->index));
    PUSH(fields, format("%u", gpu->minor));
    PUSH(fields, printable(gpu->name, KIB));
    PUSH(fields, brand);
    PUSH(fields, or_else(gpu->uuid, ""));
    PUSH(fields, format("%.*s%s", padding, "00000000", or_else(gpu->address, "")));
    PUSH(fields, format("%u.%u", gpu->sm / 10, gpu->sm % 10));
    return fields;
}

static void print_csv(const struct driver *driver, struct devices gpus)
{
    printf("NVRM version,CUDA version\n%s,%s\n\n%s\n", driver->version, driver->cuda_version,
           join((struct strings){(const char **)gpu_headings, COUNT(gpu_headings)}, ","));
    EACH (gpu, gpus)
        puts(join(gpu_fields(gpu), ","));
}

static void print_text(const struct driver *driver, struct devices gpus)
{
    printf("%-15s %s\n%-15s %s\n", "NVRM version:", driver->version, "CUDA version:", driver->cuda_version);
    EACH (gpu, gpus) {
        const struct strings fields = gpu_fields(gpu);
        putchar('\n');
        for (size_t i = 0; i < COUNT(gpu_headings); i++)
            printf("%-15s %s\n", format("%s:", gpu_headings[i]), fields.items[i]);
    }
}

static enum status run_info(const struct invocation *invocation)
{
    struct settings settings;
    struct host host = {0};
    const enum status status = probe(invocation, &settings, &host);
    if (status != STATUS_OK)
        return status;
    const struct devices gpus = devices_nvidia_gpus(host.devices);
    EACH (gpu, gpus)
        if (gpu->fault)
            return refuse(gpu_lost(gpu));
    (option_value(invocation, "csv") ? print_csv : print_text)(&host.driver, gpus);
    return STATUS_OK;
}

static struct word_list option_list(const struct invocation *invocation, const char *name, const char *fallback)
{
    const struct strings words = split(join(option_values(invocation, name), ","), ",;" BLANKS);
    return (struct word_list){format("--%s", name), words.count ? words : split(fallback, ",")};
}

static bool names_a_part(const struct invocation *invocation)
{
    for (const struct option_spec *option = invocation->command->options; option->name; option++)
        if (option_value(invocation, option->name) && !equal(option->name, "imex-channel"))
            return true;
    return false;
}

/* Jetson's and WSL2's files keep their places, and their names say what they are. */
static enum file_kind listed_kind(const struct driver_file *file)
{
    if (file->kind != FILE_FIXED || file->folder)
        return file->kind;
    if (file->soname)
        return FILE_LIBRARY;
    return ends_with(path_parent(file->name), "bin") ? FILE_PROGRAM : FILE_FIXED;
}

static void print_nodes(const struct grant *grant)
{
    EACH (node, grant->nodes)
        if (!starts_with(node->path, "/dev/dri/"))
            puts(node->source);
    EACH (path, grant->proc_paths)
        if (strstr(*path, "/capabilities/"))
            puts(starts_with(path_name(*path), "ci") ? path_join(*path, "access") : *path);
}

static void print_files(const struct invocation *invocation, const struct grant *grant, bool everything)
{
    EACH_IN_ARRAY (listed, listed_kinds) {
        const bool named = option_value(invocation, listed->option) &&
                           (listed->kind != FILE_LIBRARY32 || option_value(invocation, "libraries"));
        EACH (file, grant->driver_files)
            if ((everything || named) && listed_kind(file) == listed->kind)
                puts(file->path);
    }
}

static enum status run_list(const struct invocation *invocation)
{
    struct settings settings;
    struct host host = {0};
    const enum status status = probe(invocation, &settings, &host);
    if (status != STATUS_OK)
        return status;
    const bool everything = !names_a_part(invocation);
    struct container container = {.privileged = true};
    PUSH(container.env, format("NVIDIA_MIG_CONFIG_DEVICES=%s", or_else(option_value(invocation, "mig-config"), "")));
    PUSH(container.env, format("NVIDIA_MIG_MONITOR_DEVICES=%s", or_else(option_value(invocation, "mig-monitor"), "")));
    const struct request request = {.container = &container,
                                    .settings = &settings,
                                    .offered = option_list(invocation, "device", everything ? "all" : "none"),
                                    .imex_channels = option_list(invocation, "imex-channel", ""),
                                    .imex_from_engine = true,
                                    .default_to_all_capabilities = true};
    const struct grant grant = grant_make(&request, &host);
    EACH (denial, grant.denials)
        if (denial_refuses(denial->kind))
            return refuse(denial_explain(&request, &host, denial));
    if (everything || option_value(invocation, "device") || request.imex_channels.words.count)
        print_nodes(&grant);
    print_files(invocation, &grant, everything);
    return STATUS_OK;
}

NAMED_COMMAND(info, .name = NVIDIA_CLI " info", .operands = "",
              .summary = "Shows NVIDIA's driver and GPUs; `gpu-hook info` shows more",
              .options = (const struct option_spec[]){{"csv", NULL, "print comma-separated values"}, {0}},
              .run = run_info);

NAMED_COMMAND(list, .name = NVIDIA_CLI " list", .operands = "",
              .summary = "Lists the host's nodes and files that a container can get; with no option, all of them",
              .options = (const struct option_spec[]){{"device", "LIST", "the nodes of these GPUs", 'd'},
                                                      {"libraries", NULL, "the libraries", 'l'},
                                                      {"compat32", NULL, "with --libraries, the 32-bit ones too"},
                                                      {"binaries", NULL, "the programs", 'b'},
                                                      {"ipcs", NULL, "the sockets", 'i'},
                                                      {"firmwares", NULL, "the firmware", 'f'},
                                                      {"mig-config", "all", "with --device, what configures MIG"},
                                                      {"mig-monitor", "all", "with --device, what monitors MIG"},
                                                      {"imex-channel", "LIST", "these IMEX channels"},
                                                      {0}},
              .run = run_list);
