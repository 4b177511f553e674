/* A dry run: the verdict and the plan that a start would reach. */
#include "base/capability.h"
#include "cli/assess.h"
#include "cli/command.h"
#include "cli/report.h"
#include "host/saved.h"

enum {
    MOST_LINE = 1024
};

static const char *const step_names[] = {
    [GRAFT_TMPFS] = "tmpfs", [GRAFT_BIND] = "bind", [GRAFT_NODE] = "node",
    [GRAFT_FILE] = "write",  [GRAFT_LINK] = "link", [GRAFT_UNLINK] = "unlink",
};

static const char *outcome(const struct verdict *verdict)
{
    return findings_refuse(verdict->findings) ? "refused" : verdict->inject ? "served" : "untouched";
}

static const char *step_source(const struct graft_step *step)
{
    return step->kind == GRAFT_UNLINK ? NULL : step->source;
}

static json_t *to_json(const struct assessment *assessment)
{
    const struct verdict *verdict = &assessment->verdict;
    json_t *gpus = json_array(), *steps = json_array();
    EACH (gpu, verdict->gpus)
        json_array_append_new(gpus, json_pack("{s:i, s:s*, s:s, s:i}", "index", (int)gpu->index, "uuid", gpu->uuid,
                                              "name", gpu->name, "sm", (int)gpu->sm));
    EACH (step, assessment->plan)
        json_array_append_new(steps,
                              json_pack("{s:s, s:o, s:o}", "action", step_names[step->kind], "path",
                                        json_from_text(step->path), "source", json_from_text(step_source(step))));
    return json_pack("{s:s, s:o, s:o, s:o, s:o, s:o}", "verdict", outcome(verdict), "findings",
                     findings_to_json(verdict->findings), "gpus", gpus, "capabilities",
                     json_from_strings(capability_names(verdict->capabilities)), "toolkit",
                     json_from_text(verdict->toolkit ? verdict->toolkit->path : NULL), "plan", steps);
}

static void print_text(const struct assessment *assessment)
{
    const struct verdict *verdict = &assessment->verdict;
    fputs(findings_text(findings_to_json(verdict->findings), stdout), stdout);
    if (!verdict->inject) {
        if (!verdict->findings.count)
            puts("untouched: the container asks for no GPU (NVIDIA_VISIBLE_DEVICES or GPU_HOOK_DEVICES would)");
        return;
    }
    printf("served: %s\n", join(capability_names(verdict->capabilities), ", "));
    EACH (gpu, verdict->gpus)
        printf("  %s\n", printable(gpu_label(gpu), MOST_LINE));
    if (assessment->plan.count)
        puts("plan:");
    EACH (step, assessment->plan)
        printf("  %-7s%s%s\n", step_names[step->kind], printable(step->path, MOST_LINE),
               step_source(step) ? format(" <- %s", printable(step->source, MOST_LINE)) : "");
}

/* Sets `*host` to NULL for the live one. */
static enum status choose_host(const struct invocation *invocation, const struct host **host)
{
    const char *saved = option_value(invocation, "host");
    const char *sms = option_value(invocation, "sm");
    const char *driver = option_value(invocation, "driver");
    const char *brand = option_value(invocation, "brand");
    struct host *chosen = allocate(1, sizeof *chosen);
    struct error error;
    *host = saved || sms ? chosen : NULL;
    if (!sms != !driver || (brand && !sms) || (saved && sms))
        return command_misused(invocation->command, "give either --host, or both --sm and --driver");
    if (sms && !host_assume(split(sms, ",;" BLANKS), trim(driver), brand ? trim(brand) : NULL, chosen, &error))
        return command_misused(invocation->command, error.message);
    return saved && !host_load(saved, chosen, &error) ? command_failed(&error) : STATUS_OK;
}

static enum status run(const struct invocation *invocation)
{
    const struct host *host;
    const enum status status = choose_host(invocation, &host);
    if (status != STATUS_OK)
        return status;
    const char *target = invocation->operands.items[0];
    struct error error;
    struct settings settings;
    struct container container;
    if (!container_from_bundle(equal(path_name(target), "config.json") ? path_parent(target) : target, &container,
                               &error) ||
        !command_settings(invocation, &settings, &error))
        return command_failed(&error);

    const struct request request = request_read(&container, &settings);
    struct assessment assessment;
    if (!assess(&request, host, &assessment, &error))
        return command_failed(&error);
    if (option_value(invocation, "json"))
        print_json(to_json(&assessment));
    else
        print_text(&assessment);
    return findings_refuse(assessment.verdict.findings) ? STATUS_REFUSED : STATUS_OK;
}

COMMAND(.name = "check", .operands = "BUNDLE", .fewest_operands = 1, .most_operands = 1,
        .summary = "Shows the verdict and the plan for a bundle, and changes nothing",
        .options = (const struct option_spec[]){{"host", "FILE", "judge against a host saved by `info --json`"},
                                                {"sm", "LIST", "judge against assumed GPUs, such as 86 or 75,90"},
                                                {"driver", "VERSION", "their driver, such as 550.54.14"},
                                                {"brand", "NAME", "their brand, such as tesla or geforce"},
                                                {OPTION_JSON},
                                                {OPTION_CONFIG},
                                                {0}},
        .run = run);
