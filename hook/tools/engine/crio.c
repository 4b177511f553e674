/* CRI-O: the hook for every container, and the wrapper as a runtime handler; or else the NRI plugin. */
#include <string.h>

#include "base/file.h"
#include "tools/engine/device_plugin.h"
#include "tools/engine/hooks_d.h"
#include "tools/engine/nri.h"
#include "tools/engine/nvidia_names.h"
#include "tools/engine/toml_edit.h"

#define SETTINGS "/etc/crio/crio.conf"
#define DROP_INS "/etc/crio/crio.conf.d"
#define OUR_DROP_IN DROP_INS "/99-gpu-hook.conf"
/* To follow a file that sorts after the usual name, as NVIDIA's 99-nvidia.toml does. */
#define OUR_LATE_DROP_IN DROP_INS "/zz-gpu-hook.conf"
/* For a node whose settings name no hooks folder. */
#define OUR_HOOKS "/etc/gpu-hook/crio-hooks.d"
#define HANDLERS "crio.runtime.runtimes"
#define DEFAULT_HANDLER "crio.runtime.default_runtime"
#define HOOKS_DIR "crio.runtime.hooks_dir"

/* CRI-O reads every file beneath the folder, whatever its name. */
// NOLINTNEXTLINE(misc-no-recursion): a path's length bounds the depth
static void list_files(const char *folder, struct strings *paths)
{
    const struct strings names = directory_names(folder);
    EACH (name, names) {
        const char *path = path_join(folder, *name);
        struct stat status;
        if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode))
            list_files(path, paths);
        else if (!strstr(*name, "-gpu-hook.conf"))
            PUSH(*paths, path);
    }
}

/* A file that names a handler replaces all of that handler's keys. */
static void lay_over(struct toml *merged, const struct toml *later)
{
    struct toml kept = {0};
    EACH (entry, *merged) {
        const char *rest = after(entry->path, HANDLERS ".");
        if (!rest || !toml_has(later, format(HANDLERS ".%.*s", (int)strcspn(rest, "."), rest)))
            PUSH(kept, *entry);
    }
    toml_overlay(&kept, later);
    *merged = kept;
}

/* The merged settings without us or, given our drop-in, with it in its place. */
static bool read_settings(const struct change *ours, struct toml *merged, struct error *error)
{
    struct strings paths = {0};
    list_files(DROP_INS, &paths);
    if (ours)
        PUSH(paths, ours->path);
    strings_sort(paths);
    if (!toml_read(SETTINGS, merged, error))
        return false;
    EACH (path, paths) {
        struct toml later;
        if (ours && *path == ours->path ? !toml_parse(ours->wanted, *path, &later, error)
                                        : !toml_read(*path, &later, error))
            return false;
        lay_over(merged, &later);
    }
    return true;
}

static const char *drop_in_path(const struct toml *settings)
{
    static const char *const keys[] = {DEFAULT_HANDLER, HOOKS_DIR, HANDLERS "." RUNTIME_NAME,
                                       HANDLERS "." NVIDIA_RUNTIME_NAME};
    EACH (entry, *settings)
        EACH_IN_ARRAY (key, keys)
            if (toml_within(entry->path, *key) && strcmp(entry->origin, OUR_DROP_IN) > 0)
                return OUR_LATE_DROP_IN;
    return OUR_DROP_IN;
}

static const char *usual_runtime(void)
{
    return program_find("crun") ? "crun" : "runc";
}

/* The handler to copy: the default one, unless that is no plain OCI runtime, or is only a wrapper itself. */
static const char *model_name(const struct toml *settings)
{
    const char *name = or_else(toml_word(settings, DEFAULT_HANDLER), usual_runtime());
    const char *type = toml_word(settings, format("%s.runtime_type", toml_join(HANDLERS, name)));
    if (!is_our_runtime_name(name) && !equal(type, "vm"))
        return name;
    return toml_has(settings, HANDLERS ".runc") && !toml_has(settings, HANDLERS ".crun") ? "runc" : usual_runtime();
}

/* A handler that copies every key of the model but its program, because packages keep conmon at a path that only the
 * model's keys name. */
static const char *handler(const struct toml *model, const char *name, const char *wrapper)
{
    const char *text = format("\n[" HANDLERS ".%s]\nruntime_path = %s\n", name, toml_quote(wrapper));
    EACH (entry, *model)
        if (toml_is_leaf(entry) && !equal(entry->path, "runtime_path") &&
            !equal(entry->path, "inherit_default_runtime") && !toml_within(entry->path, "platform_runtime_paths"))
            text = format("%s%s = %s\n", text, entry->path, entry->value);
    return text;
}

static const char *program_of(const struct toml *settings, const char *name)
{
    const char *table = toml_join(HANDLERS, name);
    return toml_has(settings, table) ? or_else(toml_word(settings, format("%s.runtime_path", table)), name) : NULL;
}

static const char *file_with(const struct toml *settings, const char *path)
{
    EACH (entry, *settings)
        if (toml_within(entry->path, path) && *entry->origin)
            return entry->origin;
    return "its merged settings";
}

static bool add_handlers(struct wiring *wiring, const struct toml *settings, struct change *file, struct error *error)
{
    const char *name = model_name(settings);
    const struct toml model = toml_beneath(settings, toml_join(HANDLERS, name));
    const char *wrapper = wiring_wrapper(wiring, or_else(toml_word(&model, "runtime_path"), name), error);
    if (!wrapper)
        return false;
    const bool both = nvidia_runtime_is_free(wiring, program_of(settings, NVIDIA_RUNTIME_NAME),
                                             equal(toml_word(settings, DEFAULT_HANDLER), NVIDIA_RUNTIME_NAME),
                                             file_with(settings, HANDLERS "." NVIDIA_RUNTIME_NAME));
    file->wanted = format("%s%s%s", file->wanted, handler(&model, RUNTIME_NAME, wrapper),
                          both ? handler(&model, NVIDIA_RUNTIME_NAME, wrapper) : "");
    PUSH(file->purpose, format("%s: %s", both ? "the handlers gpu-hook and nvidia" : "the handler gpu-hook", wrapper));
    return true;
}

static bool keeps_its_default(const struct wiring *wiring, const struct toml *settings, struct error *error)
{
    const char *name = toml_word(settings, DEFAULT_HANDLER), *program = name ? program_of(settings, name) : NULL;
    const bool lost = program ? nvidia_runtime_goes(wiring, program) : is_our_runtime_name(name);
    return !lost || fail_lost_default(file_with(settings, DEFAULT_HANDLER), name, error);
}

static bool unwire(struct wiring *wiring, struct error *error)
{
    struct toml settings;
    if (!read_settings(NULL, &settings, error))
        return false;
    /* As after `crio config >crio.conf`, which copies our handlers. */
    EACH (entry, settings)
        if (equal(entry->name, "runtime_path") && is_our_wrapper(last_of(entry->words)))
            return fail(error,
                        "%s has a handler of its own that runs gpu-hook, and would go on without the strategy that "
                        "keeps pods to their own GPUs; remove [%s] first",
                        entry->origin, toml_parent(entry));
    return keeps_its_default(wiring, &settings, error);
}

static bool wire(struct wiring *wiring, struct error *error)
{
    struct toml settings;
    struct daemon daemon;
    if (!read_settings(NULL, &settings, error))
        return false;
    struct strings folders = drop_ins_words(&settings, HOOKS_DIR, VENDOR_HOOKS);
    hooks_d_conflicts(wiring, folders, SEVERITY_REFUSAL,
                      "crio runs NVIDIA's hook too, which would add the driver a second time");
    if (wiring->options.nri) {
        nri_wire(wiring, toml_word(&settings, "crio.nri.nri_plugin_dir"));
        if (!toml_has(&settings, HANDLERS "." NVIDIA_RUNTIME_NAME))
            device_plugin_judge_operator(wiring);
        return keeps_its_default(wiring, &settings, error);
    }
    if (wiring_daemon(wiring, &daemon))
        wiring_reads_elsewhere(wiring, last_of(daemon_option(&daemon, "--config-dir -d")), DROP_INS);

    struct change *file = changes_file(&wiring->changes, drop_in_path(&settings), CHANGE_OWN, error);
    if (!file)
        return false;
    const bool make_default = wiring->options.make_default;
    file->wanted =
        format("# Written by `gpu-hook setup crio`.\n%s%s%s", make_default || !folders.count ? "[crio.runtime]\n" : "",
               make_default ? "default_runtime = \"" RUNTIME_NAME "\"\n" : "",
               folders.count ? "" : "hooks_dir = [\"" OUR_HOOKS "\"]\n");
    if (make_default)
        PUSH(file->purpose, RUNTIME_NAME " as the default handler");
    wiring->promise = "gpu-hook checks every pod and gives it its GPUs; no RuntimeClass is needed.";
    return add_handlers(wiring, &settings, file, error) &&
           changes_own_file(&wiring->changes, path_join(folders.count ? folders.items[0] : OUR_HOOKS, HOOK_FILE),
                            hooks_d_file("prestart"), "the hook, for every container", error);
}

static struct engine_opinion ask(const struct wiring *wiring)
{
    return engine_consult(arguments_of(program_find(wiring->engine->program), "config", NULL), NULL);
}

static const struct change *our_drop_in(const struct wiring *wiring)
{
    EACH (file, wiring->changes.files)
        if (path_within((*file)->path, DROP_INS) && (*file)->wanted)
            return *file;
    return NULL;
}

static void judge_nri(struct wiring *wiring, const struct toml *settings)
{
    if (toml_lists(settings, "crio.nri.enable_nri", "false"))
        nri_barred(wiring, "enable_nri = false", "enable_nri = true in [crio.nri]");
    EACH (entry, *settings)
        if (equal(entry->name, "nri_validator_reject_oci_hook_adjustment") && equal(entry->value, "true") &&
            toml_lists(settings, toml_join(toml_parent(entry), "nri_enable_default_validator"), "true"))
            nri_barred(wiring, "a validator that rejects hooks", "nri_validator_reject_oci_hook_adjustment = false");
}

static void judge(struct wiring *wiring, const char *dump)
{
    const struct change *ours = our_drop_in(wiring);
    struct toml merged, settings, wanted;
    if (!read_settings(ours, &merged, &(struct error){0}))
        return;
    if (!dump || !toml_parse(dump, "", &settings, &(struct error){0}) || !settings.count)
        settings = merged;
    if (!ours || !toml_parse(ours->wanted, "", &wanted, &(struct error){0})) {
        judge_nri(wiring, &settings);
        return;
    }
    EACH (entry, wanted) {
        const struct toml_entry *found = toml_find(&settings, entry->path);
        if (strings_contain(split("runtime_path default_runtime hooks_dir", " "), entry->name) &&
            (!found || !equal(found->value, entry->value)))
            findings_add(
                &wiring->findings,
                (struct finding){
                    .id = "engine-overridden",
                    .severity = SEVERITY_REFUSAL,
                    .summary = format("a file that crio reads after gpu-hook's sets %s", entry->path),
                    .need = entry->value,
                    .have = format("%s, in %s", found ? found->value : "no value", file_with(&merged, entry->path)),
                    .fix = format("take that key out of the file, or rename the file to sort before %s",
                                  path_name(ours->path)),
                });
    }
}

/* Each container has a conmon process, whose arguments name its runtime. A conmon with --exit-command is Podman's, and
 * does not count. */
static struct strings dependents(const struct wiring *wiring)
{
    struct strings names = {0};
    const daemon_list monitors = wiring->options.nri ? (daemon_list){0} : daemons_named("conmon", false);
    EACH (monitor, monitors)
        if (is_our_program(last_of(daemon_option(monitor, "--runtime -r"))) &&
            !daemon_option(monitor, "--exit-command").count)
            PUSH(names, or_else(last_of(daemon_option(monitor, "--name -n")), "a pod"));
    return names;
}

const struct engine engine_crio = {.name = "crio",
                                   .program = "crio",
                                   .restart = "systemctl restart crio",
                                   .has_runtimes = true,
                                   .kubernetes = true,
                                   .wire = wire,
                                   .unwire = unwire,
                                   .ask = ask,
                                   .judge = judge,
                                   .dependents = dependents};
