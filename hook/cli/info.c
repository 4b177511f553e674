/* Shows the host's GPU stack. */
#include "cli/command.h"
#include "cli/host_view.h"
#include "cli/report.h"
#include "host/saved.h"
#include "verdict/driver.h"

static enum status run(const struct invocation *invocation)
{
    struct error error;
    struct settings settings;
    if (!command_settings(invocation, &settings, &error))
        return command_failed(&error);
    const struct host host = probe_host(&settings, NULL);
    if (option_value(invocation, "json"))
        print_json(host_to_json(&host));
    else
        print_host(&host);

    struct findings findings = {0};
    bool healthy = driver_judge(&host, &findings);
    EACH (gpu, host.gpus)
        healthy = healthy && !gpu->fault;
    fflush(stdout);
    fputs(problems_text(findings_to_json(findings), stderr), stderr);
    return healthy ? STATUS_OK : STATUS_REFUSED;
}

COMMAND(.name = "info", .operands = "", .summary = "Shows the host's GPUs, driver, toolkits and Vulkan drivers",
        .options = (const struct option_spec[]){{"json", NULL, "print a saved host, for `check --host`"},
                                                {OPTION_CONFIG},
                                                {0}},
        .run = run);
