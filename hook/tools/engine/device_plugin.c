#include "tools/engine/device_plugin.h"

#include "base/file.h"
#include "model/places.h"
#include "root/host/tegra.h"
#include "root/request/device_lists.h"
#include "tools/engine/nvidia_names.h"
#include "tools/yaml_text.h"

#define DEFAULT_HOOK "/usr/bin/" NVIDIA_CTK
/* The kubelet makes this for the GPU Operator's pods, even for those that then fail to start. */
#define OPERATOR_FOLDER "/run/nvidia/validations"
#define OPERATOR_TOOLKIT_RUNS "/run/nvidia/toolkit/toolkit.pid"

enum installer {
    INSTALLER_UNKNOWN, /* no plugin runs */
    INSTALLER_CHART,
    INSTALLER_MANIFEST, /* NVIDIA's static one, which lacks the mounts that CDI needs */
    INSTALLER_OPERATOR,
};

struct plugin {
    enum installer installer;
    const char *strategies; /* NULL when it does not run, or may take them from a file that we cannot read */
    bool names_uuids;
    bool lacks_gpus;  /* its own container was given none */
    const char *hook; /* the program that its CDI spec names */
};

/* A flag outranks a variable. Each list has a setting's spellings, separated by spaces. */
static const char *setting_of(const struct daemon *daemon, const char *flags, const char *variables)
{
    const char *value = last_of(daemon_option(daemon, flags));
    const struct strings names = split(variables, " ");
    EACH (name, names)
        value = or_else(value, last_of(values_after(daemon->env, format("%s=", *name))));
    return value;
}

/* The plugin's config file, as its container sees it. NULL when it cannot be read. */
static json_t *config_of(const struct daemon *daemon, const char *root)
{
    const char *name = setting_of(daemon, "--config-file", "CONFIG_FILE");
    if (!name || !*name)
        return json_object();
    const char *path = path_real_in(root, name);
    struct bytes text;
    struct error ignored;
    return path && file_read(path, 16 * KIB, &text, &ignored) ? yaml_to_json(text, path, &ignored) : NULL;
}

/* Flags outrank the variable, and the variable outranks the file. The flag can be repeated, and the file has a word or
 * a list. */
static const char *strategies_of(const struct daemon *daemon, json_t *config)
{
    const struct strings flags = daemon_option(daemon, "--device-list-strategy");
    if (flags.count)
        return join(flags, ",");
    const char *variable = setting_of(daemon, "", "DEVICE_LIST_STRATEGY");
    if (variable || !config)
        return variable;
    const json_t *stated = json_at(config, "flags.plugin.deviceListStrategy");
    const char *words = or_else(json_string_value(stated), join(json_to_strings(stated), ","));
    return *words ? printable(words, KIB) : strategy_name(STRATEGY_ENV);
}

static struct plugin find_plugin(void)
{
    /* On a Jetson its name for the GPU is "tegra". */
    struct plugin plugin = {.names_uuids = !tegra_identity(), .hook = DEFAULT_HOOK};
    const daemon_list found = daemons_named("nvidia-device-plugin", true);
    if (is_directory(OPERATOR_FOLDER) && !found.count)
        plugin.installer = INSTALLER_OPERATOR;
    if (!found.count || !found.items[0].env.count)
        return plugin;
    const struct daemon *daemon = found.items;
    const char *root = format("/proc/%d/root", daemon->pid);
    if (is_directory(path_join(root, OPERATOR_FOLDER)))
        plugin.installer = INSTALLER_OPERATOR;
    else if (setting_of(daemon, "", "MPS_ROOT")) /* the chart always sets it */
        plugin.installer = INSTALLER_CHART;
    else
        plugin.installer = INSTALLER_MANIFEST;
    json_t *config = config_of(daemon, root);
    plugin.strategies = strategies_of(daemon, config);
    const char *ids = setting_of(daemon, "--device-id-strategy", "DEVICE_ID_STRATEGY");
    if (equal(or_else(ids, json_string_at(config, "flags.plugin.deviceIDStrategy")), "index"))
        plugin.names_uuids = false;
    plugin.hook =
        or_else(setting_of(daemon, "--nvidia-cdi-hook-path --nvidia-ctk-path", "NVIDIA_CDI_HOOK_PATH NVIDIA_CTK_PATH"),
                or_else(json_string_at(config, "flags.plugin.nvidiaCTKPath"), plugin.hook));
    struct stat node;
    plugin.lacks_gpus = file_status(NODE_CONTROL, &node) && is_directory(path_join(root, "dev")) &&
                        !file_status(path_join(root, NODE_CONTROL), &node);
    return plugin;
}

static bool uses(const struct plugin *plugin, enum pod_strategy strategy)
{
    const struct strings words = split(plugin->strategies, ",");
    EACH (word, words)
        if (strategy_named(*word) == strategy)
            return true;
    return false;
}

/* Under volume-mounts the plugin's variable names no GPU, even beside envvar. */
static bool is_served(const struct plugin *plugin, const struct settings *settings, enum pod_strategy strategy)
{
    if (strategy == STRATEGY_CDI)
        return uses(plugin, STRATEGY_CDI);
    if (uses(plugin, STRATEGY_MOUNTS))
        return mounts_count(settings, strategy);
    return strategy == STRATEGY_UUID && plugin->names_uuids && (!plugin->strategies || uses(plugin, STRATEGY_ENV));
}

static const char *set_up_with(const struct wiring *wiring, const char *strategy)
{
    struct wiring_options options = wiring->options;
    options.strategy = strategy;
    return wiring_command(wiring, options);
}

/* `values` are the chart's, and `variable` is the same setting in the plugin's own terms. The names of the release, the
 * namespaces and the DaemonSet are those of NVIDIA's instructions. */
static const char *change_plugin(const struct wiring *wiring, const struct plugin *plugin, const char *values,
                                 const char *variable)
{
    switch (plugin->installer) {
    case INSTALLER_CHART:
        return format("run `helm upgrade nvdp nvdp/nvidia-device-plugin -n nvidia-device-plugin "
                      "--reset-then-reuse-values --set %s`",
                      values);
    case INSTALLER_MANIFEST:
        return format("run `kubectl -n kube-system set env daemonset/nvidia-device-plugin-daemonset %s`", variable);
    case INSTALLER_OPERATOR:
        return format("add %s to devicePlugin.env in the GPU Operator's values", variable);
    case INSTALLER_UNKNOWN:
        break;
    }
    const bool serves_every_pod = wiring->options.make_default || wiring->options.nri;
    return format("install NVIDIA's Helm chart with `--set %s`%s", values,
                  serves_every_pod ? "" : ", and a runtimeClassName whose handler runs gpu-hook");
}

static const char *change_strategy(const struct wiring *wiring, const struct plugin *plugin, enum pod_strategy wanted)
{
    const char *name = wanted == STRATEGY_CDI ? "cdi-cri" : strategy_name(wanted);
    /* The chart mounts the host's driver, from which the plugin makes its spec, only when nvidiaDriverRoot is set. */
    const char *root =
        wanted == STRATEGY_CDI ? format(",nvidiaDriverRoot=%s", or_else(wiring->settings.driver_root, "/")) : "";
    return change_plugin(wiring, plugin, format("deviceListStrategy=%s%s", name, root),
                         format("DEVICE_LIST_STRATEGY=%s", name));
}

/* The plugin goes first, since its mounts count under the strategies that read variables too. */
static const char *move_to_mounts(const struct wiring *wiring, const struct plugin *plugin)
{
    return format("%s, then run %s", change_strategy(wiring, plugin, STRATEGY_MOUNTS), set_up_with(wiring, NULL));
}

static void report_strategy(struct wiring *wiring, const struct plugin *plugin, enum pod_strategy strategy)
{
    const char *need = strategy_name(strategy);
    if (strategy == STRATEGY_UUID)
        need = "envvar with UUIDs";
    else if (strategy == STRATEGY_CDI)
        need = "cdi-cri";
    const char *have = "no running device plugin whose strategy can be read", *fix;
    if (plugin->strategies)
        have = format("a plugin that runs with %s%s", plugin->strategies,
                      strategy == STRATEGY_UUID && !plugin->names_uuids ? ", and names no GPU by its UUID" : "");
    if ((strategy == STRATEGY_UUID && !plugin->names_uuids) ||
        (strategy == STRATEGY_CDI && plugin->installer == INSTALLER_MANIFEST))
        fix = move_to_mounts(wiring, plugin);
    else
        fix = change_strategy(wiring, plugin, strategy == STRATEGY_UUID ? STRATEGY_ENV : strategy);
    findings_add(&wiring->findings,
                 (struct finding){
                     .id = "plugin-strategy",
                     .severity = plugin->strategies ? SEVERITY_REFUSAL : SEVERITY_WARNING,
                     .summary = format("pods start without GPUs unless the device plugin's strategy is %s", need),
                     .need = format("deviceListStrategy: %s", need),
                     .have = have,
                     .fix = fix,
                 });
}

/* Such pods get their GPUs where the engine has CDI on and the spec's hook exists. Only `--strategy cdi` sees to both.
 */
static void report_unexpected_cdi(struct wiring *wiring, const struct plugin *plugin, enum pod_strategy strategy)
{
    findings_add(&wiring->findings,
                 (struct finding){
                     .id = "plugin-strategy",
                     .severity = SEVERITY_REFUSAL,
                     .summary = "the device plugin hands out CDI devices, and the node is not set up for them",
                     .need = "the node's strategy cdi",
                     .have = format("%s, and a plugin that runs with %s", strategy_name(strategy), plugin->strategies),
                     .fix = format("run %s", set_up_with(wiring, strategy_name(STRATEGY_CDI))),
                 });
}

/* With failOnInitError off, such a plugin goes on running, and its pod looks healthy. */
static void report_lack_of_gpus(struct wiring *wiring, const struct plugin *plugin)
{
    struct wiring_options as_default = wiring->options;
    as_default.make_default = true;
    const char *fix = format("run %s, restart %s, and delete the plugin's pod", wiring_command(wiring, as_default),
                             wiring->engine->name);
    if (wiring->options.make_default || wiring->options.nri)
        fix = "delete the plugin's pod, so that it starts again; if that does not help, see `gpu-hook log`";
    else if (plugin->installer == INSTALLER_CHART)
        fix = format("create the RuntimeClass " RUNTIME_NAME " if there is none, and %s",
                     change_plugin(wiring, plugin, "runtimeClassName=" RUNTIME_NAME, NULL));
    findings_add(&wiring->findings,
                 (struct finding){
                     .id = "plugin-without-gpus",
                     .severity = SEVERITY_REFUSAL,
                     .summary = "the device plugin's own container has no GPUs, so the node offers none to pods",
                     .need = "a plugin whose pod is served by gpu-hook",
                     .have = "no " NODE_CONTROL " in its container",
                     .fix = fix,
                 });
}

/* Our link cannot be at the plugin's default where /usr/bin is read-only. */
static void judge_hook(struct wiring *wiring, const struct plugin *plugin)
{
    const char *link = NULL;
    if (is_regular_file(plugin->hook) || !nvidia_name_link(wiring, NVIDIA_CTK, &link, &(struct error){0}) ||
        equal(link, plugin->hook))
        return;
    const char *path = or_else(link, path_join(path_parent(program_self()), NVIDIA_CTK));
    const char *fix =
        change_plugin(wiring, plugin, format("cdi.nvidiaHookPath=%s", path), format("NVIDIA_CDI_HOOK_PATH=%s", path));
    findings_add(&wiring->findings,
                 (struct finding){
                     .id = "plugin-hook-missing",
                     .severity = plugin->strategies ? SEVERITY_REFUSAL : SEVERITY_WARNING,
                     .summary = format("pods do not start while the device plugin's CDI spec names %s", plugin->hook),
                     .need = "a spec whose hooks run gpu-hook",
                     .have = format("no program at %s", plugin->hook),
                     .fix = link || is_regular_file(path)
                                ? fix
                                : format("run `ln -s %s %s`, then %s", program_self(), path, fix),
                 });
}

void device_plugin_judge(struct wiring *wiring, enum pod_strategy strategy)
{
    const struct plugin plugin = find_plugin();
    const bool served = is_served(&plugin, &wiring->settings, strategy);
    if (strategy == STRATEGY_ENV)
        findings_add(
            &wiring->findings,
            (struct finding){
                .id = "pods-not-isolated",
                .severity = SEVERITY_WARNING,
                .summary = "any pod can take every GPU, by setting NVIDIA_VISIBLE_DEVICES in its spec or image",
                .need = "a list of GPUs that a pod cannot set for itself",
                .have = "the device plugin's envvar strategy",
                .fix = move_to_mounts(wiring, &plugin),
            });
    else if (!served && uses(&plugin, STRATEGY_CDI) && plugin.installer != INSTALLER_MANIFEST)
        report_unexpected_cdi(wiring, &plugin, strategy);
    else if (!served)
        report_strategy(wiring, &plugin, strategy);
    /* A set-up comes before the restarts that mend this. */
    if (plugin.lacks_gpus && wiring->purpose == WIRING_CHECK)
        report_lack_of_gpus(wiring, &plugin);
    if (strategy == STRATEGY_CDI && plugin.installer != INSTALLER_MANIFEST)
        judge_hook(wiring, &plugin);
}

/* With its own toolkit, the Operator adds the handler itself or names none. */
void device_plugin_judge_operator(struct wiring *wiring)
{
    if (!is_directory(OPERATOR_FOLDER) || is_regular_file(OPERATOR_TOOLKIT_RUNS))
        return;
    struct wiring_options handlers = wiring->options;
    handlers.nri = false;
    handlers.make_default = true;
    findings_add(&wiring->findings,
                 (struct finding){
                     .id = "handler-missing",
                     .severity = SEVERITY_REFUSAL,
                     .summary = "the GPU Operator's pods name the RuntimeClass nvidia, and so do not start",
                     .need = "a handler named nvidia",
                     .have = "--nri, which adds no handler",
                     .fix = format("run %s", wiring_command(wiring, handlers)),
                 });
}
