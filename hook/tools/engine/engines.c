#include "tools/engine/engines.h"

#include <string.h>

#include "base/path.h"
#include "model/nri_names.h"
#include "tools/engine/rancher.h"
#include "tools/engine/shared.h"

#define RANCHER_FOLDER "/agent/etc/containerd/"

/* Those of Kubernetes come last, so that an undo of all keeps the preset for as long as the links. */
const struct engine *const engines[] = {&engine_docker,     &engine_podman,   &engine_lxc, &engine_names,
                                        &engine_containerd, &engine_crio,     &engine_k3s, &engine_rke2,
                                        &engine_k0s,        &engine_microk8s, NULL};

const struct engine *engine_by_name(const char *name)
{
    if (equal_nocase(join(split(name, "-" BLANKS), "-"), engine_rootless_docker.name))
        return &engine_rootless_docker;
    const struct engine *const *engine = engines;
    while (*engine && !equal_nocase((*engine)->name, join(split(name, "-" BLANKS), "")))
        engine++;
    return *engine;
}

/* Guides name a distribution's template or drop-in as often as the file that is made from those. `file` becomes the
 * file that the distribution makes, or NULL when that is at its usual place. */
static const struct engine *engine_owning(const char **file)
{
    const char *named = *file;
    if (path_within(named, "/etc/k0s")) {
        *file = NULL;
        return &engine_k0s;
    }
    if (path_within(named, "/var/snap/microk8s")) {
        *file = NULL;
        return &engine_microk8s;
    }
    const char *rancher = strstr(named, RANCHER_FOLDER);
    if (!rancher)
        return &engine_containerd;
    const struct engine *engine = &engine_k3s;
    if (!strstr(named, "/k3s/") && (strstr(named, "/rke2/") || engine_rke2.installed()))
        engine = &engine_rke2;
    const char *generated = format("%.*s" RANCHER_FOLDER "config.toml", (int)(rancher - named), named);
    *file = equal(generated, engine->settings_path) ? NULL : generated;
    return engine;
}

static bool is_present(const struct engine *engine, bool undo)
{
    return undo ? changes_recorded(engine->name) : engine->installed();
}

const struct engine *engine_meant(const struct engine *engine, const char **file, bool undo, struct error *error)
{
    if (engine == &engine_docker && engine_installed(&engine_rootless_docker))
        return &engine_rootless_docker;
    if (engine != &engine_containerd)
        return engine;
    if (*file && !undo)
        return engine_owning(file);
    if (is_present(engine, undo))
        return engine;
    struct strings names = {0};
    for (const struct engine *const *other = engines; *other; other++)
        if ((*other)->locate && is_present(*other, undo))
            PUSH(names, (*other)->name);
    if (names.count == 0)
        return engine;
    if (names.count == 1)
        return engine_by_name(names.items[0]);
    error_set(error, false, "this node has %s, each with its own containerd: name one of them", join(names, " and "));
    return NULL;
}

static struct engine_use use_from_record(const struct engine *engine, json_t *kept)
{
    const struct wiring_options options = {
        .make_default = json_is_true(json_at(kept, "default")),
        .replace = json_is_true(json_at(kept, "replace")),
        .nri = json_at(kept, "nri") != NULL,
        .strategy = json_string_at(kept, "strategy"),
        .file = json_string_at(kept, "file"),
        .cdi = json_is_true(json_at(kept, "cdi")),
    };
    return (struct engine_use){.engine = engine, .options = options, .nri_folder = json_string_at(kept, "nri")};
}

static json_t *use_to_record(const struct wiring *wiring)
{
    const struct wiring_options *options = &wiring->options;
    return json_pack("{s:b, s:b, s:s*, s:s*, s:s*, s:o*, s:O*}", "default", options->make_default, "replace",
                     options->replace, "nri", wiring->nri_folder, "strategy", options->strategy, "file", options->file,
                     "cdi", options->cdi ? json_true() : NULL, "originals", wiring->originals);
}

static bool find_others(struct wiring *wiring, struct error *error)
{
    for (const struct engine *const *other = engines; *other; other++) {
        struct changes record;
        if (*other == wiring->engine)
            continue;
        /* A record that is damaged stands for a set-up with no option, which has the strict preset. */
        if (!changes_open((*other)->name, &record, error) && error->code)
            return false;
        if (record.record_text)
            PUSH(wiring->others, use_from_record(*other, record.options));
    }
    return true;
}

bool wiring_open(const struct engine *engine, enum wiring_purpose purpose, struct wiring *wiring, struct error *error)
{
    *wiring = (struct wiring){.engine = engine, .purpose = purpose};
    if (!changes_open(engine->name, &wiring->changes, error) || (!engine->per_user && !find_others(wiring, error)))
        return false;
    const struct engine_use use = use_from_record(engine, wiring->changes.options);
    wiring->options = use.options;
    wiring->nri_folder = use.nri_folder;
    wiring->recorded = wiring->changes.record_text;
    wiring->originals = json_at(wiring->changes.options, "originals");
    json_t *entries = changes_entries(&wiring->changes), *entry;
    const char *path;
    json_object_foreach (entries, path, entry)
        if (!equal(path, SETTINGS_PATH) && !changes_revert(&wiring->changes, path, entry, error))
            return false;
    return engine->per_user || shared_open(wiring, error);
}

/* k3s and RKE2 look for NVIDIA's runtime when they start. */
bool wiring_read_at_start(const struct wiring *wiring, const struct change *file)
{
    const struct engine *engine = wiring->engine;
    return changes_find(&wiring->changes, file->path) ||
           (engine->kubernetes && equal(path_name(file->path), NRI_INDEX "-" NRI_NAME)) ||
           ((engine == &engine_k3s || engine == &engine_rke2) && equal(path_name(file->path), NVIDIA_RUNTIME));
}

bool wiring_needs_restart(const struct wiring *wiring)
{
    const struct changes *const sets[] = {&wiring->changes, &wiring->shared};
    EACH_IN_ARRAY (set, sets)
        EACH (file, (*set)->files)
            if (change_pending(*file) && wiring_read_at_start(wiring, *file))
                return true;
    return wiring->changes.unfinished;
}

static void warn_of_distributions(struct wiring *wiring)
{
    for (const struct engine *const *other = engines; *other; other++)
        if ((*other)->locate && (*other)->installed() && !changes_recorded((*other)->name))
            findings_add(&wiring->findings,
                         (struct finding){
                             .id = "engine-unwired",
                             .severity = SEVERITY_WARNING,
                             .summary = format("%s runs a containerd of its own, which is not set up", (*other)->name),
                             .fix = format("run `gpu-hook setup %s`", (*other)->name),
                         });
}

bool wiring_plan(struct wiring *wiring, struct error *error)
{
    const struct engine *engine = wiring->engine;
    if (wiring->purpose == WIRING_UNDO) {
        if (wiring->recorded && engine->unwire && !engine->unwire(wiring, error))
            return false;
        if (!wiring->others.count && !rancher_outlasts_links(wiring, error))
            return false;
    } else {
        wiring->nri_folder = NULL;
        if (!engine->wire(wiring, error))
            return false;
        if (engine == &engine_containerd && wiring->purpose != WIRING_CHECK)
            warn_of_distributions(wiring);
    }
    wiring->changes.options = use_to_record(wiring);
    if (!wiring->changes.options)
        return fail(error, "the name of the settings file is not UTF-8 text");
    return engine->per_user || shared_plan(wiring, error);
}
