#include "tools/engine/kubernetes.h"

#include <limits.h>

#include "base/version.h"
#include "model/compat.h"
#include "root/request/device_lists.h"
#include "root/request/origins.h"
#include "root/request/settings_file.h"
#include "tools/engine/device_plugin.h"
#include "tools/engine/own_settings.h"

#define LABEL "feature.node.kubernetes.io/gpu-hook."

static enum pod_strategy strategy_of(const struct wiring_options *options)
{
    return options->strategy ? strategy_named(options->strategy) : STRATEGY_MOUNTS;
}

static bool is_by_variable(enum pod_strategy strategy)
{
    return strategy == STRATEGY_UUID || strategy == STRATEGY_ENV;
}

static struct finding settings_conflict(enum pod_strategy strategy, enum severity severity)
{
    return (struct finding){
        .id = "strategy-conflict",
        .severity = severity,
        .summary = format("the %s strategy is not in force, because the settings let no variable ask for a GPU",
                          strategy_name(strategy)),
        .need = "settings that let a variable ask for GPUs",
        .have = "unprivileged_requests off in " SETTINGS_PATH,
        .fix = "remove that key, or choose the volume-mounts strategy",
    };
}

static void judge_strategy(struct wiring *wiring, const struct engine_use *strictest)
{
    const enum pod_strategy own = strategy_of(&wiring->options), in_force = strategy_of(&strictest->options);
    const char *name = strategy_name(own);
    if (wiring->purpose == WIRING_CHECK)
        settings_load(NULL, &wiring->settings, &(struct error){0});
    if (is_by_variable(own) && in_force != own)
        findings_add(&wiring->findings,
                     (struct finding){
                         .id = "strategy-conflict",
                         .severity = SEVERITY_REFUSAL,
                         .summary = format("the %s strategy is not in force, because %s is set up for %s", name,
                                           strictest->engine->name, strategy_name(in_force)),
                         .need = "one strategy for the node's pods",
                         .have = "the stricter of the two",
                         .fix = format("set %s up with --strategy %s too, or undo it", strictest->engine->name, name),
                     });
    else if (is_by_variable(own) && wiring->settings.unprivileged_requests == CHOICE_NO)
        findings_add(&wiring->findings, settings_conflict(own, SEVERITY_REFUSAL));
    else
        device_plugin_judge(wiring, own);

    if (in_force == STRATEGY_ENV)
        wiring_tell_of_variables(wiring, "A pod");
    else if (in_force == STRATEGY_UUID)
        PUSH(wiring->effects, "An unprivileged pod gets the GPUs whose UUIDs the device plugin or the pod's own spec "
                              "names. Its image cannot ask for any.");
    else
        PUSH(wiring->effects, "An unprivileged pod gets only the GPUs that the device plugin gives it. "
                              "NVIDIA_VISIBLE_DEVICES in the pod is ignored.");
}

static enum trust trust_now(void)
{
    struct settings settings;
    settings_load(NULL, &settings, &(struct error){0});
    return pod_trust(&settings, pod_strategy_read());
}

/* Once the plan is written. Both files count, since earlier records hold the strategy as keys of the settings. */
static enum trust trust_afterwards(const struct wiring *wiring)
{
    const struct change *file = changes_find(&wiring->shared, SETTINGS_PATH);
    const struct change *strategy = changes_find(&wiring->shared, POD_STRATEGY_PATH);
    struct settings settings;
    if (file)
        own_settings_parse(file->wanted, &settings, &(struct error){0});
    else
        settings_load(NULL, &settings, &(struct error){0});
    return pod_trust(&settings, strategy ? strategy_named(strategy->wanted) : pod_strategy_read());
}

void kubernetes_tell_of_undo(struct wiring *wiring)
{
    const enum trust afterwards = trust_afterwards(wiring);
    if (!wiring->engine->kubernetes || wiring->options.nri || afterwards <= trust_now())
        return;
    PUSH(wiring->effects,
         format("The strategy goes at once, while %s goes on running gpu-hook until it is restarted. "
                "Until then a new pod may get %s.",
                wiring->engine->name, afterwards == TRUST_ANY ? "every GPU" : "a GPU whose UUID its spec names"));
}

void kubernetes_judge_unwired(const struct engine *engine, struct findings *findings)
{
    if (!engine->kubernetes || pod_strategy_read() != STRATEGY_UNSET || trust_now() != TRUST_ANY)
        return;
    findings_add(findings,
                 (struct finding){
                     .id = "pods-not-isolated",
                     .severity = SEVERITY_WARNING,
                     .summary = format(
                         "a pod can take every GPU by setting NVIDIA_VISIBLE_DEVICES, if %s runs gpu-hook for that pod",
                         engine->name),
                     .need = "a list of GPUs that a pod cannot set for itself",
                     .have = "unprivileged_requests on in " SETTINGS_PATH ", and no strategy",
                     .fix = format("remove that key, or run `gpu-hook setup %s`", engine->name),
                 });
}

/* Where engines differ, the stricter strategy decides, so the order of their set-ups does not matter. */
bool kubernetes_preset(struct wiring *wiring, struct error *error)
{
    if (wiring->purpose == WIRING_CHECK && !wiring->engine->kubernetes)
        return true;
    const struct engine_use *strictest = NULL;
    const engine_uses uses = wiring_uses(wiring);
    EACH (use, uses)
        if (use->engine->kubernetes && (!strictest || strategy_of(&use->options) < strategy_of(&strictest->options)))
            strictest = use;
    /* Earlier records hold the strategy as two keys of the settings, which now go. */
    struct change *settings = changes_find(&wiring->shared, SETTINGS_PATH);
    if (settings && wiring->purpose == WIRING_UNDO)
        settings->wanted = settings->base;

    const enum pod_strategy in_force = strictest ? strategy_of(&strictest->options) : STRATEGY_UNSET;
    const char *name = strictest ? strategy_name(in_force) : NULL;
    if (!changes_own_file(&wiring->shared, POD_STRATEGY_PATH, name ? format("%s\n", name) : NULL,
                          name ? format("the strategy for pods: %s", name) : NULL, error))
        return false;
    const bool judged = wiring->engine->kubernetes && wiring->purpose != WIRING_UNDO;
    if (!judged && is_by_variable(in_force) && trust_now() != TRUST_NONE && trust_afterwards(wiring) == TRUST_NONE)
        findings_add(&wiring->findings, settings_conflict(in_force, SEVERITY_WARNING));
    if (!wiring->engine->kubernetes)
        return true;
    if (!strictest)
        kubernetes_tell_of_undo(wiring);
    else if (judged)
        judge_strategy(wiring, strictest);
    else if (in_force == STRATEGY_ENV && change_pending(changes_find(&wiring->shared, POD_STRATEGY_PATH)))
        PUSH(wiring->effects, "The engines that remain use the envvar strategy, so any pod can now take every GPU.");
    return true;
}

static void add_version(struct strings *lines, const char *name, const char *version)
{
    if (!version)
        return;
    PUSH(*lines, format(LABEL "%s=%s\n", name, version));
    PUSH(*lines, format(LABEL "%s.major=%u\n", name, version_field(version, 0)));
}

/* Node affinity compares whole numbers only, so each version comes as one too. */
const char *kubernetes_labels(const struct host *host)
{
    struct strings lines = {0};
    unsigned count = 0, lowest = UINT_MAX, highest = 0;
    const struct devices gpus = devices_nvidia_gpus(host->devices);
    EACH (gpu, gpus) {
        if (gpu->fault || !gpu->sm)
            continue;
        count++;
        lowest = gpu->sm < lowest ? gpu->sm : lowest;
        highest = gpu->sm > highest ? gpu->sm : highest;
        strings_add_once(&lines, format(LABEL "sm.%u=true\n", gpu->sm));
    }
    if (!count)
        return "";
    PUSH(lines, format(LABEL "sm.min=%u\n" LABEL "sm.max=%u\n" LABEL "gpus=%u\n", lowest, highest, count));
    add_version(&lines, "driver", host->driver.version);
    add_version(&lines, "cuda", host->driver.cuda_version);
    if (host->driver.cuda_version)
        PUSH(lines, format(LABEL "cuda.number=%u\n", version_field(host->driver.cuda_version, 0) * 1000 +
                                                         version_field(host->driver.cuda_version, 1) * 10));
    /* A pod may get any GPU of its node, so a package counts only if it suits them all. */
    EACH (compat, host->driver.compats)
        if (!compat_host_obstacle(compat, &host->driver, gpus))
            strings_add_once(&lines, format(LABEL "compat.%s=true\n", version_major_minor(compat->cuda_version)));
    return join(lines, "");
}
