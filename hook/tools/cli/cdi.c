/* Prints one of our CDI specs, or brings the installed ones up to date. */
#include "tools/cli/cdi.h"

#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/write.h"
#include "model/capability.h"
#include "root/cli/command.h"
#include "root/host/probe.h"
#include "root/start/report.h"
#include "tools/engine/cdi.h"
#include "tools/host_problems.h"

static struct host examine(const struct settings *settings, bool prepare)
{
    return host_examine(settings, (struct host_needs){CAN_DRIVER, .nvidia = true, .other_vendors = true,
                                                      .mig = MIG_IF_ANY, .starting = prepare});
}

const char *live_cdi_spec(const struct settings *settings, bool prepare)
{
    const struct host host = examine(settings, prepare);
    const char *installed = host_lists_its_gpus(&host) ? NULL : file_text(CDI_SPEC_PATH, MIB);
    return installed ? installed : cdi_spec(&host, settings);
}

const char *live_amd_cdi_spec(const struct settings *settings)
{
    const struct host host = host_examine(settings, (struct host_needs){CAN_DEFAULT, .other_vendors = true});
    return cdi_amd_spec(&host);
}

static bool refresh_file(const char *path, const char *spec, struct error *error)
{
    return equal(spec, file_text(path, MIB)) || file_replace(path, spec, strlen(spec), 0644, error);
}

/* While amdgpu has no GPU, as early in a boot, the installed spec stays. */
static enum status run_for_amd(const struct settings *settings, bool refresh)
{
    struct error error = {.message = "this host has no AMD GPU"};
    const char *spec = live_amd_cdi_spec(settings);
    if (refresh)
        return !spec || refresh_file(CDI_AMD_SPEC_PATH, spec, &error) ? STATUS_OK : command_failed(&error);
    if (!spec)
        return command_failed(&error);
    fputs(spec, stdout);
    return STATUS_OK;
}

/* A spec made now lacks devices or their nodes, and would go on lacking them after the fault is mended. */
static void report_fault(const struct host *host, const struct settings *settings, const char *effect)
{
    struct findings findings = {0};
    host_problems(host, settings, &findings);
    while (findings.count && findings.items[findings.count - 1].severity != SEVERITY_REFUSAL)
        findings.count--;
    fprintf(stderr, "%sgpu-hook: %s\n", problems_text(findings_to_json(findings), stderr), effect);
}

static enum status run(const struct invocation *invocation)
{
    struct error error;
    struct settings settings;
    const bool refresh = option_value(invocation, "refresh");
    const bool amd = refresh ? is_regular_file(CDI_AMD_SPEC_PATH) : option_value(invocation, "amd") != NULL;
    const bool nvidia = refresh ? is_regular_file(CDI_SPEC_PATH) : !amd;
    if (!amd && !nvidia) {
        puts("There is no " CDI_SPEC_PATH " to refresh; `gpu-hook setup ENGINE` installs it.");
        return STATUS_OK;
    }
    if (!command_settings(invocation, &settings, &error))
        return command_failed(&error);
    const enum status of_amd = amd ? run_for_amd(&settings, refresh) : STATUS_OK;
    if (!nvidia || of_amd != STATUS_OK)
        return of_amd;
    const struct host host = examine(&settings, refresh);
    if (refresh && !host_lists_its_gpus(&host)) {
        report_fault(&host, &settings, CDI_SPEC_PATH " stays as it is until the driver lists its GPUs again");
        return STATUS_REFUSED;
    }
    if (!host_lists_its_gpus(&host) || host.driver.state == DRIVER_NO_MODULE || host.driver.unstarted)
        report_fault(&host, &settings, "the spec lacks the GPUs that do not answer now");
    const char *spec = cdi_spec(&host, &settings);
    if (!refresh)
        fputs(spec, stdout);
    else if (!refresh_file(CDI_SPEC_PATH, spec, &error))
        return command_failed(&error);
    return STATUS_OK;
}

COMMAND(.name = "cdi", .operands = "", .summary = "Prints the CDI spec that makes `--device " CDI_KIND "=0` work",
        .options = (const struct option_spec[]){{"refresh", NULL, "rewrite the specs that are installed in /etc/cdi"},
                                                {"amd", NULL, "print the spec for " CDI_AMD_KIND " instead"},
                                                {OPTION_CONFIG},
                                                {0}},
        .run = run);
