/* The hook. */
#include <unistd.h>

#include "cli/assess.h"
#include "cli/command.h"
#include "cli/report.h"

static struct graft_container graft_target(const struct container *container, const struct container_handle *handle)
{
    LIST(struct graft_mount) mounts = {0};
    EACH (mount, container->mounts)
        PUSH(mounts, {mount->destination, mount->scratch});
    /* With SELinux off, an engine may still name a label, and the kernel would reject the option. */
    const bool labelled = container->mount_label && access("/sys/fs/selinux/enforce", F_OK) == 0;
    return (struct graft_container){handle->process_fd, handle->root_fd, labelled ? container->mount_label : NULL,
                                    mounts.items, mounts.count};
}

static bool carry_out(const struct container *container, struct assessment *assessment, struct error *error)
{
    const struct plan *plan = &assessment->plan;
    const struct graft_container target = graft_target(container, &assessment->handle);
    enum graft_result *results = allocate(plan->count, sizeof *results);
    struct graft_error cause;
    if (!graft_apply(&target, plan->items, plan->count, results, &cause))
        return fail(error, "cannot give the container its GPU: %s", cause.message);
    plan_judge_results(plan, results, &assessment->verdict.findings);
    return true;
}

static enum status run(const struct invocation *invocation)
{
    struct error error;
    struct container container;
    if (isatty(STDIN_FILENO))
        return command_misused(invocation->command,
                               "a container runtime runs this, with the container's state as input");
    if (!container_from_state(STDIN_FILENO, &container, &error))
        return command_failed(&error);
    if (!request_possible(&container))
        return STATUS_OK;

    struct settings settings;
    if (!command_settings(invocation, &settings, &error))
        return report_failure(&container, &settings, &error);
    const struct request request = request_read(&container, &settings);
    struct assessment assessment;
    if (!assess(&request, NULL, &assessment, &error) ||
        (assessment.plan.count && !carry_out(&container, &assessment, &error)))
        return report_failure(&container, &settings, &error);
    report_start(&container, &settings, assessment.verdict.findings);
    return findings_refuse(assessment.verdict.findings) ? STATUS_REFUSED : STATUS_OK;
}

COMMAND(.name = "prestart", .alias = "createRuntime", .operands = "< STATE",
        .summary = "The OCI hook (also createRuntime): judges a container and gives it its GPUs",
        .options = (const struct option_spec[]){{OPTION_CONFIG}, {0}}, .run = run);
