#include "tools/engine/containerd_check.h"

#include <string.h>

#include "base/file.h"
#include "tools/engine/containerd.h"
#include "tools/engine/nri.h"

struct engine_opinion containerd_ask(const struct wiring *wiring)
{
    const struct containerd_place place = containerd_find(wiring);
    if (place.render)
        return engine_consult(arguments_of(place.program, "--config", "/proc/self/fd/0", "config", "dump", NULL),
                              place.render(or_else(file_text(place.settings, MIB), "")));
    /* A template, and a drop-in for k0s before 1.36, reach containerd only through the file that is made from them. */
    bool stale = place.generated && !is_regular_file(place.generated);
    EACH (file, wiring->changes.files)
        if (place.generated && ((*file)->kind == CHANGE_LINES || place.drop_in_version == 2))
            stale = stale || change_pending(*file) || written_later((*file)->path, place.generated);
    if (stale)
        return (struct engine_opinion){ENGINE_NOT_ASKED, "it makes containerd's settings only when it starts"};
    /* containerd fails on an absent file when --config names it, so empty standard input stands in for an absent
     * file. */
    const char *path = is_regular_file(place.settings) ? place.settings : "/proc/self/fd/0";
    return engine_consult(arguments_of(place.program, "--config", path, "config", "dump", NULL), NULL);
}

struct judged {
    struct wiring *wiring;
    struct containerd_place place;
    struct containerd_settings ours; /* as we merge the files, which tells where a value comes from */
    struct toml cri;                 /* as containerd does, if it said */
};

static void overridden(const struct judged *judged, const char *path, const char *need)
{
    struct wiring *wiring = judged->wiring;
    const struct toml_entry *found = toml_find(&judged->cri, path), *source = toml_find(&judged->ours.cri, path);
    const char *later = judged->ours.cri_origin;
    const struct change *changed = changes_find(&wiring->changes, later);
    struct wiring_options there = wiring->options;
    there.file = later;
    if (!judged->place.deep && later && !wiring->engine->locate && !(changed && changed->purpose.count))
        findings_add(
            &wiring->findings,
            (struct finding){
                .id = "engine-overridden",
                .severity = SEVERITY_REFUSAL,
                .summary = format("before containerd 2.0, %s replaces the section that has gpu-hook's runtime", later),
                .need = "one file with the CRI plugin's table",
                .have = format("%s and %s", judged->place.settings, later),
                .fix = format("run %s", wiring_command(wiring, there)),
            });
    else
        findings_add(&wiring->findings,
                     (struct finding){
                         .id = "engine-overridden",
                         .severity = SEVERITY_REFUSAL,
                         .summary = format("%s's merged settings do not have gpu-hook's value for %s",
                                           wiring->engine->name, path),
                         .need = need,
                         .have = found ? found->value : "no value",
                         .fix = source && found && equal(source->value, found->value)
                                    ? format("take that key out of %s, then run setup again", source->origin)
                                    : "give all of containerd's files the same version, then run setup again",
                     });
}

static const char *cgroup_driver(const struct toml *cri, const char *handler)
{
    return or_else(toml_word(cri, format("%s.options.SystemdCgroup", toml_join(CRI_HANDLERS, handler))), "false");
}

static void judge_handler(const struct judged *judged, const char *name)
{
    const char *options = format(CRI_HANDLERS ".%s.options", name);
    const char *driver = cgroup_driver(&judged->cri, containerd_model(judged->wiring, &judged->cri));
    if (!is_our_program(containerd_handler_program(&judged->cri, name)))
        overridden(judged, toml_join(options, "BinaryName"), "our wrapper");
    else if (!equal(cgroup_driver(&judged->cri, name), driver))
        overridden(judged, toml_join(options, "SystemdCgroup"), format("%s, as in the default handler", driver));
}

static void judge_handlers(const struct judged *judged)
{
    const struct wiring_options *options = &judged->wiring->options;
    judge_handler(judged, RUNTIME_NAME);
    if (options->replace || !json_at(judged->wiring->originals, NVIDIA_RUNTIME_NAME))
        judge_handler(judged, NVIDIA_RUNTIME_NAME);
    const char *in_use = or_else(toml_word(&judged->cri, CRI_DEFAULT), "runc");
    if (options->make_default && !is_our_program(containerd_handler_program(&judged->cri, in_use)))
        overridden(judged, CRI_DEFAULT, "\"" RUNTIME_NAME "\"");
}

static void judge_nri(const struct judged *judged, const struct toml *all, bool dumped)
{
    struct wiring *wiring = judged->wiring;
    const struct toml nri = toml_beneath(all, CONTAINERD_NRI);
    if (dumped && !nri.count)
        nri_barred(wiring, "a containerd without NRI", "up containerd 1.7 or later");
    else if (toml_lists(&nri, "disable", "true") || toml_lists(all, "disabled_plugins", "io.containerd.nri.v1.nri"))
        nri_barred(wiring, "NRI switched off, as it is by default before containerd 2.0",
                   "disable = false in [" CONTAINERD_NRI "]");
    if (toml_lists(&nri, "default_validator.enable", "true") &&
        toml_lists(&nri, "default_validator.reject_oci_hook_adjustment", "true"))
        nri_barred(wiring, "a validator that rejects hooks", "reject_oci_hook_adjustment = false");
}

/* Checks enable_cdi, which we cannot set under --nri or through a k3s template. Before containerd 2.0 it is off by
 * default. */
static void judge_cdi(const struct judged *judged)
{
    const char *stated = toml_word(&judged->cri, "enable_cdi");
    if (containerd_needs_cdi(judged->wiring) && (stated ? equal(stated, "false") : !judged->place.deep))
        findings_add(
            &judged->wiring->findings,
            (struct finding){
                .id = "cdi-disabled",
                .severity = SEVERITY_REFUSAL,
                .summary = format("%s has CDI switched off, so pods do not get their CDI devices",
                                  judged->wiring->engine->name),
                .need = "enable_cdi = true in the CRI plugin's table",
                .have = "enable_cdi off",
                .fix = "set enable_cdi = true in containerd's settings or their template, or move to containerd 2",
            });
}

static void judge_cri(struct wiring *wiring, const struct toml *all)
{
    static const char *const names[] = {"cri", "io.containerd.grpc.v1.cri", "io.containerd.cri.v1.runtime"};
    const struct toml_entry *disabled = toml_find(all, "disabled_plugins");
    EACH_IN_ARRAY (name, names)
        if (disabled && strings_contain(disabled->words, *name))
            findings_add(
                &wiring->findings,
                (struct finding){
                    .id = "cri-disabled",
                    .severity = SEVERITY_REFUSAL,
                    .summary = "containerd's CRI plugin is disabled, so it runs no pods",
                    .need = "the cri plugin",
                    .have = format("disabled_plugins = %s in %s", disabled->value, disabled->origin),
                    .fix = "take the CRI plugin off that list; for Docker, run `gpu-hook setup docker` instead",
                });
}

static bool uses_template(const struct wiring *wiring)
{
    EACH (file, wiring->changes.files)
        if ((*file)->kind == CHANGE_LINES && (*file)->purpose.count)
            return true;
    return false;
}

void containerd_judge(struct wiring *wiring, const char *dump)
{
    struct judged judged = {wiring, containerd_locate(wiring)};
    struct containerd_settings theirs;
    if (!containerd_merge(&judged.place, &wiring->changes, &judged.ours, &(struct error){0}))
        return;
    const bool dumped = dump && containerd_parse(dump, &theirs, &(struct error){0}) && theirs.all.count;
    judged.cri = dumped && theirs.cri.count ? theirs.cri : judged.ours.cri;
    judge_cri(wiring, &judged.ours.all);
    judge_cdi(&judged);
    if (wiring->options.nri)
        judge_nri(&judged, dumped ? &theirs.all : &judged.ours.all, dumped);
    else if (dumped && uses_template(wiring))
        judge_handler(&judged, RUNTIME_NAME);
    else if (wiring->originals)
        judge_handlers(&judged);
}

/* The built-in runc handler gives way to ours, which has the same meaning with fewer keys. */
static bool is_ours_to_change(const struct toml_entry *entry)
{
    static const char *const parts[] = {"." CRI_HANDLERS "." RUNTIME_NAME ".",
                                        "." CRI_HANDLERS "." NVIDIA_RUNTIME_NAME "."};
    EACH_IN_ARRAY (part, parts)
        if (strstr(entry->path, *part))
            return true;
    return strings_contain(split("version imports default_runtime_name enable_cdi", " "), entry->name);
}

static bool is_unset(const struct toml_entry *entry)
{
    return !entry || strings_contain(split("\"\" [] 0 false", " "), entry->value) || equal(entry->name, "sandboxer") ||
           equal(entry->name, "sandbox_mode");
}

static const char *first_difference(const struct toml *one, const struct toml *other)
{
    EACH (entry, *one) {
        const struct toml_entry *match = toml_find(other, entry->path);
        if (toml_is_leaf(entry) && !is_ours_to_change(entry) && !(is_unset(entry) && is_unset(match)) &&
            !(match && equal(match->value, entry->value)))
            return format("%s from %s to %s", entry->path, entry->value, match ? match->value : "no value");
    }
    return NULL;
}

const char *containerd_side_effect(const char *before, const char *after)
{
    struct toml old, new;
    return toml_parse(before, "", &old, &(struct error){0}) && toml_parse(after, "", &new, &(struct error){0})
               ? first_difference(&old, &new)
               : NULL;
}

/* The shim notes each task's runtime in the task's bundle, and runs it for every exec, kill and delete. */
struct strings containerd_dependents(const struct wiring *wiring)
{
    struct strings names = {0};
    const struct strings notes =
        paths_matching(format("%s/io.containerd.runtime.v2.task/k8s.io/*/runtime", containerd_find(wiring).state));
    EACH (note, notes) {
        if (!is_our_program(file_text(*note, 4 * KIB)))
            continue;
        json_t *config = json_read_object(path_join(path_parent(*note), "config.json"), 16 * MIB,
                                          JSON_DECODE_INT_AS_REAL, &(struct error){0});
        const json_t *pod = json_object_get(json_at(config, "annotations"), "io.kubernetes.cri.sandbox-name");
        strings_add_once(&names, or_else(json_string_value(pod), path_name(path_parent(*note))));
    }
    return names;
}

/* Docker and each distribution start a containerd of their own, which is recognised by its config's or its program's
 * path. k3s hides its containerd's arguments, but that program's path has k3s in it in any data-dir. */
bool containerd_is_its_daemon(const struct wiring *wiring, const struct daemon *daemon)
{
    static const char *const others[] = {"/docker/", "/k3s/", "/rke2/", "/k0s/", "/microk8s/"};
    const char *config = last_of(daemon_option(daemon, "--config -c"));
    const char *signs =
        format("%s %s/", or_else(config, ""), or_else(path_real(format("/proc/%d/exe", daemon->pid)), ""));
    if (wiring->engine->locate)
        return equal(config, containerd_find(wiring).generated) || strstr(signs, format("/%s/", wiring->engine->name));
    EACH_IN_ARRAY (other, others)
        if (strstr(signs, *other))
            return false;
    return true;
}
