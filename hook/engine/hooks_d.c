/* Podman and CRI-O, which run the hooks that files in their hooks.d folders describe. */
#include <string.h>

#include "base/file.h"
#include "engine/engine.h"
#include "engine/spec.h"
#include "engine/toml_edit.h"

#define HOOK_FILE "gpu-hook.json"
#define VENDOR_HOOKS "/usr/share/containers/oci/hooks.d"
#define ADMIN_HOOKS "/etc/containers/oci/hooks.d"
/* A folder that CRI-O does not read: it rejects a file that names the precreate stage. */
#define PODMAN_HOOKS "/etc/gpu-hook/podman-hooks.d"
#define PODMAN_DROP_IN "/etc/containers/containers.conf.d/zz-gpu-hook.conf"

/* For every container, because a request can come by variable, annotation or mount. */
static const char *hook_file(const char *stage)
{
    const json_t *file = json_pack("{s:s, s:o, s:{s:b}, s:[s]}", "version", "1.0.0", "hook",
                                   spec_hook(split(stage, " ")), "when", "always", true, "stages", stage);
    return format("%s\n", json_format(file, JSON_INDENT(2)));
}

struct setting {
    struct strings words;
    const char *file; /* that set it last, or NULL */
};

/* `patterns` lists the engine's settings files in the order in which it reads them. */
static bool read_setting(const char *patterns, const char *key, struct setting *setting, struct error *error)
{
    const struct strings list = split(patterns, " ");
    EACH (pattern, list) {
        const struct strings paths = paths_matching(*pattern);
        EACH (path, paths) {
            struct toml toml = {0};
            if (!equal(*path, PODMAN_DROP_IN) && !toml_read(*path, &toml, error))
                return false;
            const struct toml_entry *entry = toml_find(&toml, key);
            if (entry && entry->words.count)
                *setting = (struct setting){entry->words, *path};
        }
    }
    return true;
}

static void look_for_nvidia_hook(struct wiring *wiring, struct strings folders, enum severity severity,
                                 const char *summary)
{
    EACH (folder, folders) {
        const struct strings files = paths_matching(path_join(*folder, "*.json"));
        EACH (file, files) {
            const char *text = or_else(file_text(*file, MIB), "");
            if (strstr(text, NVIDIA_HOOK) || strstr(text, "nvidia-container-toolkit"))
                findings_add(
                    &wiring->findings,
                    (struct finding){"hook-conflict", severity, summary, "one hook that adds the driver", *file,
                                     format("move that file away, or keep NVIDIA's hook and run `gpu-hook setup "
                                            "--undo %s`",
                                            wiring->engine->name)});
        }
    }
}

static const char *podman_drop_in(struct strings folders, struct strings logging_runtimes)
{
    struct strings others = {0};
    EACH (runtime, logging_runtimes)
        if (!equal(*runtime, "crun"))
            PUSH(others, *runtime);
    return format("# Written by `gpu-hook setup podman`. Run that again after changing these keys elsewhere.\n"
                  "[engine]\n"
                  "# Rootless Podman reads no hooks folder unless one is named.\n"
                  "hooks_dir = %s\n"
                  "# Without crun, whose log lacks a hook's words: Podman then shows a refusal in full.\n"
                  "runtime_supports_json = %s\n",
                  toml_array(folders), toml_array(others));
}

static bool wire_podman(struct wiring *wiring, struct error *error)
{
    static const char files[] = "/usr/share/containers/containers.conf /etc/containers/containers.conf "
                                "/etc/containers/containers.conf.d/*.conf";
    struct setting hooks = {.words = split(VENDOR_HOOKS " " ADMIN_HOOKS, " ")};
    struct setting logging = {.words = split("runc kata runsc youki krun ocijail", " ")};
    if (!read_setting(files, "engine.hooks_dir", &hooks, error) ||
        !read_setting(files, "engine.runtime_supports_json", &logging, error))
        return false;
    if (path_within(hooks.file, path_parent(PODMAN_DROP_IN)) && strcmp(hooks.file, PODMAN_DROP_IN) > 0 &&
        !strings_contain(hooks.words, PODMAN_HOOKS))
        findings_add(&wiring->findings,
                     (struct finding){
                         "engine-overridden", SEVERITY_REFUSAL,
                         format("%s sets hooks_dir after our own file, so Podman does not run the hook", hooks.file),
                         PODMAN_HOOKS " in hooks_dir", join(hooks.words, ", "),
                         format("add that folder to hooks_dir in %s", hooks.file)});
    look_for_nvidia_hook(wiring, hooks.words, SEVERITY_WARNING,
                         "podman has NVIDIA's hook too, which gpu-hook takes out of each GPU container's spec");
    strings_add_once(&hooks.words, PODMAN_HOOKS);
    return wiring_own_file(wiring, PODMAN_HOOKS "/" HOOK_FILE, hook_file("precreate"), error) &&
           wiring_own_file(wiring, PODMAN_DROP_IN, podman_drop_in(hooks.words, logging.words), error);
}

static bool wire_crio(struct wiring *wiring, struct error *error)
{
    struct setting hooks = {.words = split(VENDOR_HOOKS, " ")};
    if (!read_setting("/etc/crio/crio.conf /etc/crio/crio.conf.d/*", "crio.runtime.hooks_dir", &hooks, error))
        return false;
    look_for_nvidia_hook(wiring, hooks.words, SEVERITY_REFUSAL,
                         "crio runs NVIDIA's hook too, which would add the driver a second time");
    return wiring_own_file(wiring, path_join(hooks.words.items[0], HOOK_FILE), hook_file("prestart"), error);
}

const struct engine engine_podman = {.name = "podman", .program = "podman", .wire = wire_podman};
const struct engine engine_crio = {
    .name = "crio", .program = "crio", .restart = "systemctl restart crio", .kubernetes = true, .wire = wire_crio};
