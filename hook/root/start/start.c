#include "root/start/start.h"

#include "base/selinux.h"
#include "model/cdi_hooks.h"
#include "root/host/cache.h"
#include "root/request/hook_entries.h"
#include "root/request/job.h"
#include "root/request/launcher.h"
#include "root/request/read.h"
#include "root/request/settings_file.h"
#include "root/route/programs.h"
#include "root/start/assess.h"
#include "root/start/register.h"
#include "root/start/systemd.h"

/* Docker's --gpus, hooks.d, NRI and the wrapper each add a prestart entry that runs this program. */
static bool has_prestart_entry(const struct container *container)
{
    const json_t *hooks = json_at(container->config, "hooks.prestart");
    for (size_t i = 0; i < json_array_size(hooks); i++)
        if (program_is_self(json_string_at(json_array_get(hooks, i), "path")))
            return true;
    return false;
}

/* Each CDI device adds a hook entry, and the first entry to run serves them all. A prestart entry runs before those. */
static bool served_by_earlier_entry(const char *cdi_device, const struct container *container)
{
    if (!cdi_device)
        return false;
    const struct hook_entries entries = hook_entries(container);
    return has_prestart_entry(container) || (entries.count && !equal(entries.items[0].name, cdi_device));
}

/* Where NVIDIA's CDI hooks run this program, one run does the work of them all: our own hook if the spec has it, or
 * else the first of them. `running` has the arguments of the one that we run as, or is NULL. */
static bool find_cdi_hooks(struct container *container, const char *running, bool *ours_to_serve, struct error *error)
{
    const struct cdi_hooks hooks = cdi_hooks(container);
    const char *first = NULL;
    EACH (hook, hooks)
        if (!first && program_is_self(hook->path))
            first = join(hook->args, " ");
    container->launcher = (struct launcher){.inside = running != NULL, .leaves_cdi_hooks = first != NULL};
    *ours_to_serve = true;
    if (!running)
        return true;
    if (!first)
        return fail(error, "no createContainer hook of the container names a link to this program");
    const struct hook_entries own = hook_entries(container);
    const bool has_own_hook = own.count && program_is_self(own.items[0].program);
    *ours_to_serve = !has_own_hook && ends_with(first, running);
    return true;
}

/* The verdict has foreseen the blocked steps, unless the image changed meanwhile or a mount hid one of its links. */
static void report_unforeseen(struct plan plan, const enum graft_result *results, struct findings *findings)
{
    for (size_t i = plan.count; i-- > 0;) {
        if (results[i] == GRAFT_DONE || plan.items[i].kind == GRAFT_UNLINK || equal(plan.items[i].path, LINK_RECORD))
            continue;
        findings_add(findings, (struct finding){.id = "path-blocked",
                                                .severity = SEVERITY_WARNING,
                                                .summary = format("part of the driver is not at its usual path: %s %s",
                                                                  plan.items[i].path, graft_reason(results[i])),
                                                .fix = "use the files under " PRIVATE_DIR});
        return;
    }
}

static struct graft *prepare(const struct container *container, const struct container_handle *handle)
{
    LIST(struct graft_mount) mounts = {0};
    EACH (mount, container->mounts)
        PUSH(mounts, {.destination = mount->destination, .scratch = mount->scratch});
    /* With SELinux off, an engine may still name a label, and the kernel would reject the option. */
    const bool labelled = container->mount_label && selinux_enabled();
    return allocated(
        graft_prepare(&(struct graft_container){.process_fd = handle->process_fd,
                                                .root_fd = handle->root_fd,
                                                .label = labelled ? container->mount_label : NULL,
                                                .mounts = mounts.items,
                                                .mount_count = mounts.count,
                                                .inside = container->launcher.inside,
                                                .keep_device_access = container->launcher.manages_devices}));
}

static bool carry_out(struct graft *graft, const struct container *container, struct assessment *assessment,
                      struct error *error)
{
    struct judgement *judgement = &assessment->judgement;
    enum graft_result *results = allocate(judgement->plan.count, sizeof *results);
    struct graft_error cause;
    if (!container->launcher.manages_devices)
        systemd_allow_devices(container->pid, &assessment->grant, &judgement->findings);
    if (!graft_apply(graft, judgement->plan.items, judgement->plan.count, results, &cause))
        return fail(error, "cannot give the container its GPU: %s", cause.message);
    report_unforeseen(judgement->plan, results, &judgement->findings);
    return true;
}

/* The whole of a start: the grant, the confined child's verdict and steps, and libgraft. */
static bool serve(const struct request *request, json_t **granted, struct findings *findings, struct error *error)
{
    struct assessment assessment;
    if (!assess_begin(request, NULL, &assessment, error))
        return false;
    struct graft *graft = assessment.grant.selected ? prepare(request->container, &assessment.handle) : NULL;
    *granted = assessment.record;
    if (graft && !*granted) {
        *granted = register_describe(request->container, &assessment.host, &assessment.grant);
        register_write(*granted);
    }
    if (!assess_judge(request, &assessment, error))
        return false;
    if (assessment.judgement.plan.count && !carry_out(graft, request->container, &assessment, error))
        return false;
    assess_finish(request, &assessment);
    *findings = assessment.judgement.findings;
    return true;
}

/* A mistake in the settings must not stop a container whose only request is its image's. */
static bool load_settings(const char *path, const struct container *container, struct settings *settings,
                          struct error *error)
{
    if (settings_load(path, settings, error))
        return true;
    const struct request request = request_read(container, &settings_default);
    return !request_wants_gpu(&request) && !request.cdi_devices.count;
}

enum status start_described(struct container *container, const struct state *state, const struct start_options *options)
{
    struct error error;
    struct settings settings;
    if (!request_possible(container) || served_by_earlier_entry(options->cdi_device, container))
        return STATUS_OK;

    struct audience audience = {.id = container->id,
                                .pid = container->pid,
                                .runtime_hides_stderr = state->from_crun,
                                .relay = options->relay,
                                .caller = options->caller,
                                .container = container};
    if (!load_settings(options->settings_path, container, &settings, &error) ||
        ((container->launcher.inside || !container->config) && !launcher_read_mounts(container, &error)))
        return report_failure(&audience, &settings, &error);
    settings.driver_root = or_else(options->driver_root, settings.driver_root);
    container->sandbox = container->launcher.inside ? NULL : sandbox_of_process(container->pid);
    container->job_gpus = job_gpus_of_container(container);
    if (container->launcher.inside)
        cache_only_read();
    const struct request request = request_read(container, &settings);
    struct findings findings;
    if (!serve(&request, &audience.granted, &findings, &error))
        return report_failure(&audience, &settings, &error);
    report_start(&audience, &settings, findings);
    return findings_refuse(findings) ? STATUS_REFUSED : STATUS_OK;
}

enum status start_container(int state_fd, const struct start_options *options)
{
    struct error error;
    struct state state = {.pid = options->cdi_hook ? launcher_process() : 0};
    struct container container;
    bool ours_to_serve;
    if (!state_read(state_fd, &state, &error) || !state_container(&state, &container, &error) ||
        !find_cdi_hooks(&container, options->cdi_hook, &ours_to_serve, &error)) {
        struct settings settings;
        settings_load(options->settings_path, &settings, &(struct error){0});
        const struct audience audience = {.id = or_else(state.id, "unknown"), .relay = options->relay};
        return report_failure(&audience, &settings, &error);
    }
    return ours_to_serve ? start_described(&container, &state, options) : STATUS_OK;
}
