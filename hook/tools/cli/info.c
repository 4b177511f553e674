/* Shows the host's GPU stack. */
#include "base/file.h"
#include "base/write.h"
#include "confined/verdict/readiness.h"
#include "root/cli/command.h"
#include "root/host/probe.h"
#include "root/start/report.h"
#include "tools/cli/host_view.h"
#include "tools/cli/output.h"
#include "tools/engine/kubernetes.h"
#include "tools/host_problems.h"
#include "tools/saved_host.h"

static bool are_our_labels(const char *text)
{
    return lines_all_begin(text, split("feature.node.kubernetes.io/gpu-hook.", " "));
}

static bool write_labels(const char *path, const char *text, struct error *error)
{
    static const struct output_kind kind = {.name = "gpu-hook's labels", .recognises = are_our_labels};
    return directory_make(path_parent(path), 0755, error) && output_replace(path, text, &kind, error);
}

static enum status run(const struct invocation *invocation)
{
    struct error error;
    struct settings settings;
    const char *labels = option_value(invocation, "labels");
    if (labels && option_value(invocation, "json"))
        return command_misused(invocation->command, "give --json or --labels, not both");
    if (!command_settings(invocation, &settings, &error)) {
        /* Every start with a GPU now fails, so earlier labels must not go on drawing pods here. */
        if (labels && is_regular_file(labels))
            write_labels(labels, "", &(struct error){0});
        return command_failed(&error);
    }
    const struct host host = host_examine(&settings, needs_everything);
    if (labels && !write_labels(labels, kubernetes_labels(&host), &error))
        return command_failed(&error);
    if (option_value(invocation, "json"))
        print_json(saved_host_write(&host));
    else if (!labels)
        print_host(&host, &settings);

    struct findings findings = {0};
    host_can_serve(&host, &findings);
    readiness_judge_host(&host, &findings);
    bool healthy = !findings_refuse(findings);
    EACH (gpu, host.devices)
        healthy = healthy && !gpu->fault;
    fflush(stdout);
    fputs(problems_text(findings_to_json(findings), stderr), stderr);
    return healthy ? STATUS_OK : STATUS_REFUSED;
}

COMMAND(.name = "info", .operands = "", .summary = "Shows the host's GPUs, driver, toolkits and Vulkan drivers",
        .options = (const struct option_spec[]){{"json", NULL, "print a saved host, for `check --host`"},
                                                {"labels", "FILE",
                                                 "write Node Feature Discovery labels to FILE, or print them for -"},
                                                {OPTION_CONFIG},
                                                {0}},
        .run = run);
