/* Podman: the precreate hook, and the wrapper in front of crun and runc. */
#include <string.h>

#include "base/file.h"
#include "tools/engine/hooks_d.h"
#include "tools/engine/selinux_module.h"
#include "tools/engine/toml_edit.h"

/* A folder that CRI-O does not read: it rejects a file that names the precreate stage. */
#define OUR_HOOKS "/etc/gpu-hook/podman-hooks.d"
#define HOOKS_DIR "engine.hooks_dir"
#define DEFAULT_HOOKS VENDOR_HOOKS " /etc/containers/oci/hooks.d"
#define DROP_INS "/etc/containers/containers.conf.d"
#define OUR_DROP_IN DROP_INS "/zz-gpu-hook.conf"
/* Debian's package of its SELinux policy makes this folder. */
#define POLICY_FOLDER "/usr/share/selinux/default"

/* An array with the member {append = true} extends that of the earlier files. */
static bool read_settings(struct toml *settings, struct strings *folders, struct error *error)
{
    struct strings paths = split("/usr/share/containers/containers.conf /etc/containers/containers.conf", " ");
    const struct strings drop_ins = paths_matching(DROP_INS "/*.conf");
    EACH (path, drop_ins)
        if (!equal(*path, OUR_DROP_IN))
            PUSH(paths, *path);
    *settings = (struct toml){0};
    *folders = split(DEFAULT_HOOKS, " ");
    bool appending = false;
    EACH (path, paths) {
        if (!drop_in_read(*path, settings, error))
            return false;
        const struct toml_entry *entry = toml_find(settings, HOOKS_DIR);
        if (!entry || !equal(entry->origin, *path))
            continue;
        appending = strstr(entry->value, "{append = ") ? strstr(entry->value, "{append = true}") != NULL : appending;
        if (!appending)
            *folders = (struct strings){0};
        EACH (folder, entry->words)
            strings_add_once(folders, *folder);
    }
    return true;
}

static void judge_later_file(struct wiring *wiring, const struct toml *settings)
{
    const struct toml_entry *entry = toml_find(settings, HOOKS_DIR);
    if (entry && path_within(entry->origin, DROP_INS) && strcmp(entry->origin, OUR_DROP_IN) > 0 &&
        !strings_contain(entry->words, OUR_HOOKS) && !strstr(entry->value, "{append = true}"))
        findings_add(&wiring->findings,
                     (struct finding){
                         .id = "engine-overridden",
                         .severity = SEVERITY_REFUSAL,
                         .summary = format("%s sets hooks_dir after gpu-hook's file, so Podman does not run the hook",
                                           entry->origin),
                         .need = OUR_HOOKS " in hooks_dir",
                         .have = entry->value,
                         .fix = format("add that folder to hooks_dir in %s", entry->origin),
                     });
}

/* Podman runs the first of these that exists. The detour to the runtime itself begins to exist when Debian's SELinux
 * policy is installed. Under that policy a service's conmon may not run the wrapper, and no container would start. */
static struct strings runtime_paths(const char *runtime, const char *wrapper)
{
    struct strings paths = {0};
    if (!is_directory(POLICY_FOLDER))
        PUSH(paths, format(POLICY_FOLDER "/../../../..%s", runtime));
    PUSH(paths, wrapper);
    return paths;
}

/* The wrapper is listed under the runtime's own name, so that containers made meanwhile still work after an undo.
 * `loss` is what goes wrong without the wrapper, or NULL if that is too little to warn of. Adds a line of the table
 * engine.runtimes. */
static bool wrap(struct wiring *wiring, const struct toml *settings, const char *name, const char *loss,
                 struct strings *lines, struct error *error)
{
    const char *runtime = program_find(name), *chosen = NULL;
    const struct strings listed =
        drop_ins_words(settings, format("engine.runtimes.%s", name),
                       format("/usr/bin/%s /usr/sbin/%s /usr/local/bin/%s", name, name, name));
    EACH (path, listed)
        chosen = chosen || !is_regular_file(*path) ? chosen : *path;
    const bool differs = chosen && !program_is_self(chosen) && !equal(path_real(chosen), path_real(runtime));
    if (differs && loss)
        findings_add(
            &wiring->findings,
            (struct finding){
                .id = "runtime-differs",
                .severity = SEVERITY_WARNING,
                .summary = format("under Podman's %s %s", name, loss),
                .need = format("the %s that is first on PATH", name),
                .have = format("%s, which Podman uses", chosen),
                .fix = format("run `ln -s %s /usr/local/sbin/%s && gpu-hook setup podman` as root", chosen, name),
            });
    if (differs || !runtime)
        return true;
    const char *wrapper = wiring_wrapper(wiring, runtime, error);
    if (wrapper)
        PUSH(*lines, format("%s = %s\n", name, toml_array(runtime_paths(runtime, wrapper))));
    return wrapper;
}

/* `podman --runtime WRAPPER update` would not help, since a container keeps the runtime that it was made with. */
static void tell_of_missing_wrapper(struct wiring *wiring, const struct toml *settings)
{
    PUSH(wiring->effects, format("This SELinux policy does not let a service's conmon run the wrapper, so it is left "
                                 "out. To build with a GPU, run `podman --runtime %s build`.",
                                 program_beside_self(WRAPPER_PREFIX "crun")));
    if (!program_find("crun") || !ends_with(or_else(toml_word(settings, "engine.runtime"), "crun"), "crun"))
        return;
    findings_add(&wiring->findings,
                 (struct finding){
                     .id = "update-loses-gpus",
                     .severity = SEVERITY_WARNING,
                     .summary = "`podman update` takes a container's GPUs away until the container is restarted",
                     .need = "runc, or gpu-hook's wrapper in front of crun",
                     .have = "crun, and an SELinux policy that forbids the wrapper",
                     .fix = "install runc, set runtime = \"runc\" under [engine] in /etc/containers/containers.conf, "
                            "and create the containers again",
                 });
}

static bool wrap_runtimes(struct wiring *wiring, const struct toml *settings, const char **text, struct error *error)
{
    /* Our module could allow the wrapper, but then no service's container would start once the module was gone. */
    if (selinux_confines_conmon()) {
        tell_of_missing_wrapper(wiring, settings);
        return true;
    }
    struct strings lines = {0};
    if (!wrap(wiring, settings, "crun", "`podman update` takes the GPU away", &lines, error) ||
        !wrap(wiring, settings, "runc", NULL, &lines, error))
        return false;
    if (lines.count)
        *text = format(
            "%s\n# The wrapper shows a refusal, which crun drops, and serves `podman update`, `exec` and `build`.\n"
            "# A path through selinux/ bypasses it if Debian's SELinux policy, which forbids it, is installed later.\n"
            "[engine.runtimes]\n%s",
            *text, join(lines, ""));
    return true;
}

/* Under Docker, making gpu-hook the default runtime lets an image's variables get GPUs. Podman runs the hook for every
 * container anyway, so a marker file records that choice instead. */
static bool plan_default(struct wiring *wiring, struct error *error)
{
    if (!wiring->options.make_default) {
        PUSH(wiring->effects,
             "A container gets GPUs by --device nvidia.com/gpu=all, or by --env NVIDIA_VISIBLE_DEVICES=all. "
             "The same variable in its image is ignored.");
        return true;
    }
    wiring_tell_of_variables(wiring, "A container");
    return changes_own_file(&wiring->changes, PODMAN_DEFAULT_PATH,
                            "Written by `gpu-hook setup --default podman`. While this file is here, an image's "
                            "variables get GPUs under Podman.\n",
                            "GPUs by an image's variables", error);
}

static bool wire(struct wiring *wiring, struct error *error)
{
    struct toml settings;
    struct strings folders;
    if (!read_settings(&settings, &folders, error))
        return false;
    judge_later_file(wiring, &settings);
    hooks_d_conflicts(wiring, folders, SEVERITY_WARNING,
                      "podman has NVIDIA's hook too, which gpu-hook takes out of each GPU container's spec");
    if (!folders.count)
        PUSH(wiring->effects, "hooks_dir is empty, and gets only gpu-hook's folder. Podman took the empty list, for "
                              "root, to mean its two default folders; hooks in those no longer run.");
    strings_add_once(&folders, OUR_HOOKS);
    const char *text =
        format("# Written by `gpu-hook setup podman`. Run that again after changing these keys elsewhere.\n"
               "[engine]\n"
               "# Rootless Podman reads no hooks folder unless one is named.\n"
               "hooks_dir = %s\n",
               toml_array(folders));
    if (!plan_default(wiring, error))
        return false;
    return wrap_runtimes(wiring, &settings, &text, error) &&
           changes_own_file(&wiring->changes, OUR_HOOKS "/" HOOK_FILE, hooks_d_file("precreate"),
                            format("the hook: %s", program_self()), error) &&
           changes_own_file(&wiring->changes, OUR_DROP_IN, text,
                            format("that folder in hooks_dir%s", strstr(text, "[engine.runtimes]")
                                                                     ? ", and the wrapper in front of crun and runc"
                                                                     : ""),
                            error);
}

const struct engine engine_podman = {.name = "podman", .program = "podman", .wire = wire};
