/* Docker, rootful or rootless: the hook under the name that --gpus looks for, the wrapper as a runtime, and CDI
 * switched on. */
#include <ctype.h>
#include <string.h>

#include "base/file.h"
#include "base/version.h"
#include "root/request/settings_file.h"
#include "tools/engine/cdi.h"
#include "tools/engine/engine.h"
#include "tools/engine/gvisor.h"
#include "tools/engine/nvidia_names.h"
#include "tools/engine/rootless_docker.h"

#define SETTINGS "/etc/docker/daemon.json"

static bool add_hook_link(struct wiring *wiring, struct error *error)
{
    struct change *link = changes_file(&wiring->changes, DOCKER_HOOK_LINK, CHANGE_LINK, error);
    if (!link)
        return false;
    const char *rival = link->base && !program_is_self(DOCKER_HOOK_LINK)
                            ? DOCKER_HOOK_LINK
                            : nvidia_name_rival(&wiring->changes, NVIDIA_HOOK);
    const bool can_precede = !starts_with(rival, "/usr/local/");
    if (!rival || (can_precede && wiring->options.replace)) {
        return changes_link(&wiring->changes, DOCKER_HOOK_LINK, program_self(), "the hook that --gpus runs", error);
    }
    findings_add(
        &wiring->findings,
        (struct finding){
            .id = "hook-conflict",
            .severity = SEVERITY_REFUSAL,
            .summary = format("`docker run --gpus` runs %s, not gpu-hook", rival),
            .need = "gpu-hook installed as " NVIDIA_HOOK,
            .have = format("another program at %s", rival),
            .fix = format("to keep both, add --runtime=" RUNTIME_NAME " where you want gpu-hook; to switch, %s",
                          can_precede ? "run `gpu-hook setup --replace docker`, which leaves that file as it is"
                                      : "remove that file and run `gpu-hook setup docker` again"),
        });
    return true;
}

static void warn_of_cdi_preference(struct wiring *wiring)
{
    const struct strings specs = cdi_foreign_specs();
    const char *helper = program_find(NVIDIA_CDI_HOOK);
    if (!specs.count || !helper || program_is_self(helper) || wiring->options.make_default)
        return;
    const char *version = engine_version(program_find("dockerd"), "--version");
    if (version && version_compare(version, "29.2") >= 0)
        findings_add(
            &wiring->findings,
            (struct finding){
                .id = "docker-prefers-cdi",
                .severity = SEVERITY_WARNING,
                .summary = "Docker 29.2 and later serve --gpus from NVIDIA's CDI spec, and gpu-hook does not run",
                .need = "gpu-hook to run for containers that use --gpus",
                .have = format("%s and %s", helper, join(specs, ", ")),
                .fix = "run `gpu-hook setup --default docker`, to have gpu-hook check those containers too; or "
                       "remove NVIDIA's spec",
            });
}

/* Swarm names a resource's variable after the kind that the daemon advertises, in upper case. */
static struct strings advertised_variables(json_t *daemon_settings)
{
    struct strings names = {0};
    const struct strings resources = json_to_strings(json_at(daemon_settings, "node-generic-resources"));
    EACH (resource, resources) {
        char *name = format("DOCKER_RESOURCE_%.*s", (int)strcspn(*resource, "="), *resource);
        for (char *at = name; *at; at++)
            *at = (char)toupper((unsigned char)*at);
        if (strstr(name, "GPU"))
            strings_add_once(&names, name);
    }
    strings_sort(names);
    return names;
}

static bool advertises_only_uuids(json_t *daemon_settings)
{
    const struct strings resources = json_to_strings(json_at(daemon_settings, "node-generic-resources"));
    EACH (resource, resources) {
        const size_t length = strcspn(*resource, "=");
        const char *value = *resource + length;
        if (strcasestr(copy_part(*resource, length), "GPU") && !after_nocase(value, "=GPU-") &&
            !after_nocase(value, "=MIG-"))
            return false;
    }
    return true;
}

/* A resource that names UUIDs needs no listing. A listed name that Swarm never sets is left for images to set. */
static void judge_swarm_names(struct wiring *wiring, json_t *daemon_settings, const char *path)
{
    struct settings own;
    const struct strings advertised = advertised_variables(daemon_settings);
    if (!advertised.count || !settings_load(NULL, &own, &(struct error){0}))
        return;
    if (!own.swarm_resources.count && advertises_only_uuids(daemon_settings))
        return;
    strings_sort(own.swarm_resources);
    const char *names = join(advertised, ", "), *listed = join(own.swarm_resources, ", ");
    if (!equal(names, listed))
        findings_add(&wiring->findings,
                     (struct finding){
                         .id = "swarm-mismatch",
                         .severity = SEVERITY_WARNING,
                         .summary = format("Swarm gives its GPUs through %s, but swarm_resources names %s", names,
                                           *listed ? listed : "nothing"),
                         .need = format("%s (node-generic-resources in %s)", names, path),
                         .have = *listed ? listed : "no swarm_resources",
                         .fix = format("set swarm_resources to \"%s\" in " SETTINGS_PATH, names),
                     });
}

static const char *runtime_path(const json_t *runtimes, const char *name)
{
    json_t *runtime = name ? json_object_get(runtimes, name) : NULL;
    return runtime ? or_else(json_string_at(runtime, "path"), name) : NULL;
}

static const char *usual_settings(const struct wiring *wiring, const struct daemon *daemon)
{
    return wiring->engine->per_user ? rootless_docker_settings(daemon) : SETTINGS;
}

/* A user's file is found through variables, which may not be the same for `doctor` or an undo as for the set-up. */
static const char *settings_path(const struct wiring *wiring)
{
    if (wiring->options.file || !wiring->engine->per_user)
        return or_else(wiring->options.file, SETTINGS);
    if (wiring->purpose == WIRING_CHECK || wiring->purpose == WIRING_UNDO)
        EACH (file, wiring->changes.files)
            if ((*file)->kind == CHANGE_JSON)
                return (*file)->path;
    struct daemon daemon = {0};
    wiring_daemon(wiring, &daemon);
    return rootless_docker_settings(&daemon);
}

/* Dev Containers asks for GPUs only when the path of the runtime "nvidia" holds the name of NVIDIA's program. */
static bool use_nvidia_runtime_link(struct wiring *wiring, const char **wrapper, struct error *error)
{
    const char *link;
    if (!nvidia_name_link(wiring, ends_with(*wrapper, "crun") ? NVIDIA_RUNTIME ".crun" : NVIDIA_RUNTIME, &link, error))
        return false;
    *wrapper = or_else(link, *wrapper);
    return true;
}

static void add_runtime(struct change *file, json_t *runtimes, const char *name, const char *wrapper)
{
    json_t *runtime = json_object_get(runtimes, name);
    const char *program = json_string_at(runtime, "path");
    /* What the admin has added to our own entry, or to NVIDIA's, stays. NVIDIA's program is known by its name: where
     * the name leads changes with the set-up, and a second run must plan the same as the first. */
    if (json_is_object(runtime) && !json_at(runtime, "runtimeType") &&
        (!program || starts_with(path_name(program), NVIDIA_RUNTIME) || is_our_program(program)))
        json_object_set_new(runtime, "path", json_string(wrapper));
    else
        json_object_set_new(runtimes, name, json_pack("{s:s}", "path", wrapper));
    PUSH(file->purpose, format("the runtime %s: %s", name, wrapper));
}

static bool wire(struct wiring *wiring, struct error *error)
{
    struct change *file = changes_file(&wiring->changes, settings_path(wiring), CHANGE_JSON, error);
    struct document settings;
    if (!file || !change_read_json(file->base, file->path, &settings, error))
        return false;
    json_t *runtimes = json_member(settings.root, "runtimes", JSON_OBJECT);
    json_t *features = json_member(settings.root, "features", JSON_OBJECT);
    if (!runtimes || !features)
        return fail(error, "%s: \"%s\" is not an object", file->path, runtimes ? "features" : "runtimes");
    const char *in_use = json_string_at(settings.root, "default-runtime");
    const char *wrapper = wiring_wrapper(wiring, runtime_path(runtimes, in_use), error);
    if (!wrapper)
        return false;

    add_runtime(file, runtimes, RUNTIME_NAME, wrapper);
    const char *holder = json_string_at(runtimes, NVIDIA_RUNTIME_NAME ".path");
    if (!holder)
        holder = json_string_at(runtimes, NVIDIA_RUNTIME_NAME ".runtimeType");
    const bool both = nvidia_runtime_is_free(wiring, holder, equal(in_use, NVIDIA_RUNTIME_NAME), file->path);
    if (both && !use_nvidia_runtime_link(wiring, &wrapper, error))
        return false;
    if (both)
        add_runtime(file, runtimes, NVIDIA_RUNTIME_NAME, wrapper);
    gvisor_wrap(wiring, file, runtimes);
    if (!json_object_get(features, "cdi")) {
        json_object_set_new(features, "cdi", json_true());
        PUSH(file->purpose, "CDI switched on");
    }
    if (wiring->options.make_default) {
        json_object_set_new(settings.root, "default-runtime", json_string(RUNTIME_NAME));
        PUSH(file->purpose, RUNTIME_NAME " as the default runtime");
    }
    if (wiring->options.make_default || (both && equal(in_use, NVIDIA_RUNTIME_NAME)))
        wiring_tell_of_variables(wiring, "A container");
    if (wiring->engine->per_user && !rootless_docker_wire_cdi(wiring, file, settings.root, error))
        return false;
    file->wanted = change_write_json(file->base, &settings);

    struct daemon daemon;
    if (wiring_daemon(wiring, &daemon))
        wiring_reads_elsewhere(
            wiring, or_else(last_of(daemon_option(&daemon, "--config-file")), usual_settings(wiring, &daemon)),
            file->path);
    warn_of_cdi_preference(wiring);
    judge_swarm_names(wiring, settings.root, file->path);
    if (wiring->engine->per_user) {
        rootless_docker_need_hook(wiring);
        return true;
    }
    return add_hook_link(wiring, error);
}

static bool unwire(struct wiring *wiring, struct error *error)
{
    struct change *file = changes_find(&wiring->changes, settings_path(wiring));
    struct document settings;
    if (!file || !change_pending(file))
        return true;
    if (!change_read_json(file->wanted, file->path, &settings, error))
        return false;
    /* The daemon does not start with a runtime that has arguments and no program. */
    json_t *runtimes = json_at(settings.root, "runtimes"), *runtime;
    const char *name;
    void *next;
    json_object_foreach_safe(runtimes, next, name,
                             runtime) if (is_our_runtime_name(name) && !json_at(runtime, "path") &&
                                          !json_at(runtime, "runtimeType")) json_object_del(runtimes, name);
    file->base = file->wanted = change_write_json(file->wanted, &settings);
    const char *restored = runtime_path(runtimes, NVIDIA_RUNTIME_NAME);
    if (nvidia_runtime_goes(wiring, restored))
        PUSH(wiring->effects, format("The runtime nvidia again names %s, but NVIDIA's toolkit is no longer installed: "
                                     "reinstall it, or remove that runtime from %s.",
                                     restored, file->path));
    const char *in_use = json_string_at(settings.root, "default-runtime");
    const char *program = runtime_path(runtimes, in_use);
    const bool lost = program ? nvidia_runtime_goes(wiring, program) : is_our_runtime_name(in_use);
    return !lost || fail_lost_default(file->path, in_use, error);
}

/* With the running daemon's flags, since it rejects a setting that is both a flag and in its file. */
static struct engine_opinion ask(const struct wiring *wiring)
{
    struct strings arguments = arguments_of(program_find("dockerd"), "--validate", NULL);
    struct daemon daemon = {0};
    wiring_daemon(wiring, &daemon);
    for (size_t i = 1; i < daemon.args.count && !equal(daemon.args.items[i], "--"); i++)
        PUSH(arguments, daemon.args.items[i]);
    /* dockerd fails on an absent file when --config-file names it, so standard input stands in for an absent file. */
    PUSH(arguments, format("--config-file=%s",
                           is_regular_file(settings_path(wiring)) ? settings_path(wiring) : "/proc/self/fd/0"));
    return engine_consult(arguments, "{}");
}

/* A container keeps the name of its runtime for life. */
static struct strings dependents(const struct wiring *wiring)
{
    struct strings names = {0};
    struct document now = {0}, then = {0};
    struct daemon daemon = {0};
    const struct change *file = changes_find(&wiring->changes, settings_path(wiring));
    if (!file || !change_read_json(file->current, "", &now, &(struct error){0}) ||
        !change_read_json(file->wanted, "", &then, &(struct error){0}))
        return names;
    wiring_daemon(wiring, &daemon);
    const char *usual = wiring->engine->per_user ? rootless_docker_data_root(&daemon) : "/var/lib/docker";
    const char *root =
        or_else(last_of(daemon_option(&daemon, "--data-root")), or_else(json_string_at(now.root, "data-root"), usual));
    const struct strings ids = directory_names(path_join(root, "containers"));
    EACH (id, ids) {
        const char *folder = format("%s/containers/%s", root, *id);
        json_t *host =
            json_read_object(path_join(folder, "hostconfig.json"), MIB, JSON_DECODE_INT_AS_REAL, &(struct error){0});
        json_t *config =
            json_read_object(path_join(folder, "config.v2.json"), MIB, JSON_DECODE_INT_AS_REAL, &(struct error){0});
        const char *runtime = json_string_at(host, "Runtime");
        const char *remaining = runtime_path(json_at(then.root, "runtimes"), runtime);
        /* A running container keeps using our program, even if the runtime's name goes back to NVIDIA's. */
        if (is_our_program(runtime_path(json_at(now.root, "runtimes"), runtime)) &&
            (!remaining || is_our_program(remaining) || json_is_true(json_at(config, "State.Running"))))
            PUSH(names, or_else(after(json_string_at(config, "Name"), "/"), *id));
    }
    return names;
}

/* The snap's daemon, for one, has its own PATH and its own view of the files. */
static void examine(const struct daemon *daemon, struct findings *findings)
{
    const char *search = last_of(values_after(daemon->env, "PATH="));
    if (!search || !program_is_self(DOCKER_HOOK_LINK))
        return;
    const struct strings folders = split(search, ":");
    const char *found = NULL;
    EACH (folder, folders) {
        const char *path = path_join(*folder, NVIDIA_HOOK);
        found = found || !is_regular_file(format("/proc/%d/root%s", daemon->pid, path)) ? found : path;
    }
    if (!program_is_self(found))
        findings_add(findings,
                     (struct finding){
                         .id = "daemon-cannot-see-hook",
                         .severity = SEVERITY_REFUSAL,
                         .summary = found ? format("the running dockerd finds %s before gpu-hook", found)
                                          : "the running dockerd cannot see the hook, so --gpus fails",
                         .need = DOCKER_HOOK_LINK,
                         .have = format("process %d, with PATH=%s", daemon->pid, search),
                         .fix = "put /usr/local/bin first on the daemon's PATH and restart it; Docker's snap cannot "
                                "see the host's programs, so install Docker from a package",
                     });
}

static void examine_rootless(const struct daemon *daemon, struct findings *findings)
{
    if (!rootless_docker_is_stale(daemon, findings))
        examine(daemon, findings);
}

const struct engine engine_docker = {.name = "docker",
                                     .program = "dockerd",
                                     .settings_path = SETTINGS,
                                     .restart = "systemctl restart docker",
                                     .restart_cost = "stops every running container, unless live-restore is on",
                                     .has_runtimes = true,
                                     .wire = wire,
                                     .unwire = unwire,
                                     .ask = ask,
                                     .dependents = dependents,
                                     .examine = examine};

const struct engine engine_rootless_docker = {.name = ROOTLESS_DOCKER,
                                              .program = "dockerd",
                                              .settings_path = "~/.config/docker/daemon.json",
                                              .restart = ROOTLESS_DOCKER_RESTART,
                                              .restart_cost = "stops every running container of yours",
                                              .has_runtimes = true,
                                              .per_user = true,
                                              .wire = wire,
                                              .installed = rootless_docker_installed,
                                              .unwire = unwire,
                                              .ask = ask,
                                              .dependents = dependents,
                                              .examine = examine_rootless};
