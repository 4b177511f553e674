#include "tools/engine/rancher.h"

#include <string.h>

#include "base/file.h"
#include "tools/engine/containerd.h"
#include "tools/engine/containerd_check.h"
#include "tools/engine/nvidia_names.h"
#include "tools/engine/rancher_options.h"

#define GENERATED "agent/etc/containerd/config.toml"
#define OUR_OPTIONS "zz-gpu-hook.yaml"
/* Where the GPU Operator puts NVIDIA's runtime. It is searched before PATH. */
#define OPERATOR_RUNTIME "/usr/local/nvidia/toolkit/" NVIDIA_RUNTIME
#define BASE_TEMPLATE "{{ template \"base\" . }}\n"

/* A file that cannot be read is left out here, and reported by a set-up. */
static struct rancher_options options_of(const char *name)
{
    struct rancher_options options;
    rancher_options_read(name, &options, &(struct error){0});
    return options;
}

static const char *data_folder(const char *name, const struct rancher_options *options)
{
    return or_else(rancher_option(options, "data-dir d", NULL).value, format("/var/lib/rancher/%s", name));
}

static bool has_program(const char *name, const struct rancher_options *options)
{
    return options->has_service || program_find(name) || programs_in("/opt/bin:/opt/rke2/bin", name).count;
}

/* A node that has run but made no containerd settings uses another engine, or is only a control plane. */
bool rancher_installed(const char *name)
{
    const struct rancher_options options = options_of(name);
    const char *data = data_folder(name, &options);
    bool docker = false;
    parse_switch(or_else(rancher_option(&options, "docker", NULL).value, ""), &docker);
    if (docker || rancher_option(&options, "container-runtime-endpoint", NULL).value)
        return false;
    return is_regular_file(path_join(data, GENERATED)) ||
           (has_program(name, &options) && !is_directory(path_join(data, "agent/etc")));
}

void rancher_locate(const struct wiring *wiring, struct containerd_place *place)
{
    const char *name = wiring->engine->name;
    const struct rancher_options options = options_of(name);
    const char *data = data_folder(name, &options);
    const char *settings = or_else(wiring->options.file, path_join(data, GENERATED));
    if (ends_with(settings, GENERATED))
        data = copy_part(settings, strlen(settings) - strlen(GENERATED));
    *place = (struct containerd_place){
        .settings = settings,
        .program = path_join(data, equal(name, "k3s") ? "data/current/bin/containerd" : "bin/containerd"),
        .state = "/run/k3s/containerd",
        .generated = settings};
}

/* The template that is in use, or else the one that would be. */
static const char *template_path(const struct containerd_place *place, unsigned version)
{
    const char *folder = path_parent(place->settings);
    const char *old = path_join(folder, "config.toml.tmpl"), *new = path_join(folder, "config-v3.toml.tmpl");
    return version >= 3 && (is_regular_file(new) || !is_regular_file(old)) ? new : old;
}

/* Adds only the handler "gpu-hook". The base template may have "nvidia" too, and a table that appears twice would stop
 * containerd. */
static bool extend_template(struct wiring *wiring, const struct containerd_place *place, struct error *error)
{
    struct toml generated;
    if (!toml_read(place->settings, &generated, error))
        return false;
    const unsigned version = containerd_file_version(&generated);
    struct change *file = changes_file(&wiring->changes, template_path(place, version), CHANGE_LINES, error);
    const char *wrapper = file ? wiring_wrapper(wiring, "runc", error) : NULL;
    if (!wrapper)
        return false;
    if (file->base && strstr(file->base, RUNTIME_NAME))
        return fail(error, "%s already names " RUNTIME_NAME ": take that handler out, and run setup again", file->path);
    const char *cri = containerd_cri_table(version), *table = format("%s." CRI_HANDLERS "." RUNTIME_NAME, cri);
    /* A template of the admin's may fix the cgroup driver, so the model's value is copied from what was made of it. */
    const char *driver =
        file->base && strstr(file->base, "SystemdCgroup")
            ? or_else(toml_word(&generated, format("%s." CRI_HANDLERS ".runc.options.SystemdCgroup", cri)), "false")
            : "{{ .SystemdCgroup }}";
    file->wanted = or_else(file->base, BASE_TEMPLATE);
    change_append(file, format("[%s]\n  runtime_type = \"" CONTAINERD_SHIM "\"\n  pod_annotations = [\"gpu-hook.*\"]\n"
                               "[%s.options]\n  BinaryName = %s\n  SystemdCgroup = %s\n",
                               table, table, toml_quote(wrapper), driver));
    PUSH(file->purpose, format("the handler " RUNTIME_NAME ": %s", wrapper));
    return true;
}

/* A flag outranks our drop-in, and so does a drop-in whose name sorts after it. */
static bool make_found_handler_default(struct wiring *wiring, const struct rancher_options *options,
                                       struct error *error)
{
    const char *name = wiring->engine->name, *path = path_join(options->drop_ins, OUR_OPTIONS);
    const struct rancher_option theirs = rancher_option(options, "default-runtime", path);
    if (theirs.value && !equal(theirs.value, NVIDIA_RUNTIME_NAME) &&
        (theirs.is_flag || strcmp(theirs.origin, path) > 0))
        findings_add(&wiring->findings,
                     (struct finding){
                         .id = "engine-overridden",
                         .severity = SEVERITY_REFUSAL,
                         .summary = format("%s's default runtime stays %s", name, theirs.value),
                         .need = "default-runtime: " NVIDIA_RUNTIME_NAME,
                         .have = format("%s in %s", theirs.value, theirs.origin),
                         .fix = format("take default-runtime out of %s, then run setup again", theirs.origin),
                     });
    return changes_own_file(
        &wiring->changes, path,
        format("# Written by `gpu-hook setup %s`.\ndefault-runtime: " NVIDIA_RUNTIME_NAME "\n", name),
        NVIDIA_RUNTIME_NAME " as the default handler", error);
}

/* k3s and RKE2 accept as the default only a handler that they found themselves. So the default has to be "nvidia",
 * which they find through our link. */
static bool use_found_handler(struct wiring *wiring, const struct rancher_options *options, struct error *error)
{
    const char *name = wiring->engine->name, *link;
    if (!nvidia_name_link(wiring, NVIDIA_RUNTIME, &link, error))
        return false;
    const char *rival = NULL;
    if (is_regular_file(OPERATOR_RUNTIME))
        rival = OPERATOR_RUNTIME;
    else if (!link)
        rival = or_else(nvidia_name_rival(&wiring->shared, NVIDIA_RUNTIME), "no program");
    const bool needed = wiring->options.make_default || wiring->options.replace;
    if (rival)
        findings_add(&wiring->findings,
                     (struct finding){
                         .id = "runtime-conflict",
                         .severity = needed ? SEVERITY_REFUSAL : SEVERITY_WARNING,
                         .summary = format("%s's runtime \"" NVIDIA_RUNTIME_NAME "\" still runs %s", name, rival),
                         .need = "gpu-hook as the first " NVIDIA_RUNTIME " that it finds",
                         .have = rival,
                         .fix = path_within(rival, "/usr/local") || wiring->options.replace
                                    ? "remove that program, and run setup again"
                                    : format("name the runtime \"" RUNTIME_NAME
                                             "\" instead, or run `gpu-hook setup --replace %s`",
                                             name),
                     });
    else
        PUSH(wiring->effects,
             format("%s makes the handler nvidia from our link. That one passes on no gpu-hook.* annotation.", name));
    return rival || !wiring->options.make_default || make_found_handler_default(wiring, options, error);
}

/* They look for their default only among the runtimes that they know, and not among containerd's handlers. */
static void judge_default(struct wiring *wiring, const struct rancher_options *options)
{
    const struct rancher_option chosen = rancher_option(options, "default-runtime", NULL);
    if (!equal(chosen.value, RUNTIME_NAME))
        return;
    struct wiring_options as_default = wiring->options;
    as_default.make_default = true;
    findings_add(&wiring->findings,
                 (struct finding){
                     .id = "settings-invalid",
                     .severity = SEVERITY_REFUSAL,
                     .summary = format("%s will not start with default-runtime: " RUNTIME_NAME, wiring->engine->name),
                     .need = "a default runtime that it finds by itself",
                     .have = format(RUNTIME_NAME " in %s", chosen.origin),
                     .fix = format("take default-runtime out of %s, and run %s", chosen.origin,
                                   wiring_command(wiring, as_default)),
                 });
}

static bool has_template_on_record(const struct wiring *wiring)
{
    EACH (file, wiring->changes.files)
        if ((*file)->kind == CHANGE_LINES)
            return true;
    return false;
}

bool rancher_wire(struct wiring *wiring, struct error *error)
{
    const struct containerd_place place = containerd_locate(wiring);
    const char *name = wiring->engine->name;
    const bool has_run = is_regular_file(place.settings);
    struct rancher_options options;
    if (!rancher_options_read(name, &options, error))
        return false;
    if (!has_run && (wiring->options.file || !rancher_installed(name)))
        return fail(error,
                    "there is no %s: %s is not installed, runs no containerd here, or has another data-dir, "
                    "whose config.toml --file can name",
                    place.settings, name);
    judge_default(wiring, &options);
    /* A set-up that was made before the first start still works afterwards, so `doctor` judges it as it was made. */
    const bool early =
        !has_run || (wiring->purpose == WIRING_CHECK && !wiring->originals && !has_template_on_record(wiring));
    if (wiring->options.nri ||
        (!early && !has_template_on_record(wiring) && containerd_drop_in(&place, &wiring->changes)))
        return containerd_wire(wiring, error);
    wiring->originals = NULL;
    if (early)
        findings_add(
            &wiring->findings,
            (struct finding){
                .id = "engine-not-started",
                .severity = SEVERITY_WARNING,
                .summary = format("%s had not started when it was set up, so it gets only the handler nvidia", name),
                .need = place.settings,
                .have = "no such file when setup ran",
                .fix = "for the handler gpu-hook as well, run setup again once it has started; if it has, name "
                       "the config.toml in its data-dir with --file",
            });
    return (early || extend_template(wiring, &place, error)) && use_found_handler(wiring, &options, error);
}

/* The default handler of its last start, if that runs gpu-hook. It shows what a template did, or a flag that we cannot
 * see. */
static const char *our_generated_default(const char *path)
{
    struct containerd_settings generated;
    if (!containerd_parse(file_text(path, MIB), &generated, &(struct error){0}))
        return NULL;
    const char *name = toml_word(&generated.cri, CRI_DEFAULT);
    return name && (equal(name, RUNTIME_NAME) || is_our_program(containerd_handler_program(&generated.cri, name)))
               ? name
               : NULL;
}

/* k3s and RKE2 do not start when they cannot find their default runtime. `wiring` may be another engine's. */
static bool keeps_its_default(const struct wiring *wiring, const char *name, const char *generated, struct error *error)
{
    const struct rancher_options options = options_of(name);
    const char *ours = path_join(options.drop_ins, OUR_OPTIONS);
    const struct rancher_option chosen = rancher_option(&options, "default-runtime", ours);
    const bool nvidia_stays = is_regular_file(OPERATOR_RUNTIME) || nvidia_name_rival(&wiring->shared, NVIDIA_RUNTIME);
    if (equal(chosen.value, NVIDIA_RUNTIME_NAME) && !nvidia_stays)
        return fail_lost_default(chosen.origin, chosen.value, error);
    const char *in_use = our_generated_default(generated);
    if (!in_use || (equal(in_use, NVIDIA_RUNTIME_NAME) && (nvidia_stays || changes_find(&wiring->changes, ours))))
        return true;
    return fail(error,
                "%s last started with \"%s\" as its default runtime, as %s shows, and would not start without it; take "
                "that out of its flags, config.yaml or template, and restart it first",
                name, in_use, generated);
}

bool rancher_unwire(struct wiring *wiring, struct error *error)
{
    return keeps_its_default(wiring, wiring->engine->name, containerd_find(wiring).generated, error) &&
           containerd_unwire(wiring, error);
}

bool rancher_outlasts_links(const struct wiring *wiring, struct error *error)
{
    static const char *const names[] = {"k3s", "rke2"};
    if (!nvidia_runtime_goes(wiring, NVIDIA_RUNTIME))
        return true;
    EACH_IN_ARRAY (name, names) {
        const struct rancher_options options = options_of(*name);
        if (!equal(*name, wiring->engine->name) && has_program(*name, &options) &&
            !keeps_its_default(wiring, *name, path_join(data_folder(*name, &options), GENERATED), error))
            return false;
    }
    return true;
}
