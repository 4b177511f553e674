/* containerd, for Kubernetes: the wrapper as a runtime handler, or else the NRI plugin. From 2.0 on the handlers go in
 * a drop-in. Before that an imported file replaces the whole of a plugin's table, so the main file is edited. */
#include "tools/engine/containerd.h"

#include <fnmatch.h>
#include <string.h>

#include "base/file.h"
#include "base/version.h"
#include "tools/engine/containerd_undo.h"
#include "tools/engine/device_plugin.h"
#include "tools/engine/kubernetes.h"
#include "tools/engine/nri.h"
#include "tools/engine/nvidia_names.h"
#include "tools/engine/toml_edit.h"

/* The file that takes our handlers, and what it is laid over. */
struct target {
    struct wiring *wiring;
    const struct containerd_place *place;
    struct toml cri;
    struct change *file;
    const char *table; /* the CRI plugin's, in that file */
};

/* --file may name a file that the usual one imports. */
static void locate_plain(const struct wiring *wiring, struct containerd_place *place)
{
    struct containerd_settings usual = {0};
    *place = (struct containerd_place){
        .settings = wiring->engine->settings_path, .program = program_find("containerd"), .state = "/run/containerd"};
    if (wiring->options.file && (!containerd_merge(place, &wiring->changes, &usual, &(struct error){0}) ||
                                 !strings_contain(usual.files, wiring->options.file)))
        place->settings = wiring->options.file;
}

struct containerd_place containerd_find(const struct wiring *wiring)
{
    struct containerd_place place;
    (wiring->engine->locate ? wiring->engine->locate : locate_plain)(wiring, &place);
    return place;
}

struct containerd_place containerd_locate(const struct wiring *wiring)
{
    struct containerd_place place = containerd_find(wiring);
    struct toml root = {0};
    const char *version = place.drop_ins ? NULL : engine_version(place.program, "--version");
    toml_read(place.settings, &root, &(struct error){0});
    place.deep = place.drop_ins || (version ? version_field(version, 0) >= 2 : containerd_file_version(&root) >= 3);
    return place;
}

/* No entries when it does not parse, which the merge has reported. */
static struct toml root_without_us(const struct containerd_place *place, const struct changes *changes)
{
    struct toml root = {0};
    const struct change *change = changes_find(changes, place->settings);
    toml_parse(change ? change->base : file_text(place->settings, MIB), place->settings, &root, &(struct error){0});
    return root;
}

const char *containerd_drop_in(const struct containerd_place *place, const struct changes *changes)
{
    if (place->drop_ins)
        return path_join(place->drop_ins, CONTAINERD_DROP_IN);
    const struct toml root = root_without_us(place, changes);
    const struct strings patterns = containerd_imports(&root, place->settings);
    const char *found = NULL;
    EACH (pattern, patterns)
        if (place->deep && !strpbrk(path_parent(*pattern), "*$") && strchr(path_name(*pattern), '*') &&
            fnmatch(path_name(*pattern), CONTAINERD_DROP_IN, 0) == 0)
            found = path_join(path_parent(*pattern), CONTAINERD_DROP_IN);
    return found;
}

/* The default handler, unless that uses another kind of shim, such as Kata's. A type with a $ is one of MicroK8s's
 * variables, and counts as runc's shim. */
const char *containerd_model(const struct wiring *wiring, const struct toml *cri)
{
    const char *name = or_else(toml_word(cri, CRI_DEFAULT), "runc");
    if (equal(name, RUNTIME_NAME))
        name = or_else(json_string_at(wiring->originals, "default"), "runc");
    const char *type = toml_word(cri, format("%s.runtime_type", toml_join(CRI_HANDLERS, name)));
    const bool plain =
        type ? strstr(type, ".runc.") || strchr(type, '$') : *or_else(containerd_handler_program(cri, name), "");
    return plain ? name : "runc";
}

static bool set(const struct target *target, const char *table, const char *key, const char *value, struct error *error)
{
    return toml_set(&target->file->wanted, target->file->path,
                    *table ? format("%s.%s", target->table, table) : target->table, key, value, error);
}

/* Adds a handler that copies every key of the model but its program, because a cgroup driver other than the kubelet's
 * would fail every pod. */
static bool add_handler(const struct target *target, const char *name, const struct toml *model, const char *wrapper,
                        struct error *error)
{
    const char *table = toml_join(CRI_HANDLERS, name);
    const struct toml_entry *listed = toml_find(model, "pod_annotations");
    struct strings annotations = split(listed ? join(listed->words, " ") : "", " ");
    strings_add_once(&annotations, "gpu-hook.*");
    if (!set(target, table, "runtime_type", toml_quote(CONTAINERD_SHIM), error) ||
        !set(target, table, "pod_annotations", toml_array(annotations), error) ||
        !set(target, toml_join(table, "options"), "BinaryName", toml_quote(wrapper), error))
        return false;
    const struct strings set_above = split("runtime_type pod_annotations options.BinaryName", " ");
    EACH (entry, *model) {
        if (!toml_is_leaf(entry) || strings_contain(set_above, entry->path))
            continue;
        const char *parent = toml_parent(entry);
        if (!set(target, *parent ? format("%s.%s", table, parent) : table, entry->name, entry->value, error))
            return false;
    }
    return true;
}

/* k3s makes that handler from our own link, and only from its next start on. */
static bool may_write_nvidia(const struct target *target, bool is_default)
{
    const struct toml handler = toml_beneath(&target->cri, CRI_HANDLERS "." NVIDIA_RUNTIME_NAME);
    const struct toml_entry *program = toml_find(&handler, "options.BinaryName"),
                            *type = toml_find(&handler, "runtime_type");
    if (!program)
        return !type || nvidia_runtime_is_free(target->wiring, "runc", is_default, type->origin);
    return (equal(program->origin, target->place->generated) && is_our_program(last_of(program->words))) ||
           nvidia_runtime_is_free(target->wiring, last_of(program->words), is_default, program->origin);
}

static bool add_handlers(const struct target *target, struct error *error)
{
    struct wiring *wiring = target->wiring;
    const char *model_table = toml_join(CRI_HANDLERS, containerd_model(wiring, &target->cri));
    const struct toml model = toml_beneath(&target->cri, model_table);
    const char *in_use = toml_word(&model, "options.BinaryName");
    /* A distribution puts its own runc first on containerd's PATH. */
    const char *fallback = wiring->engine->locate ? "runc" : NULL;
    const char *wrapper = wiring_wrapper(wiring, in_use && *in_use ? in_use : fallback, error);
    if (!wrapper)
        return false;
    const bool nvidia_is_default = toml_lists(&target->cri, CRI_DEFAULT, NVIDIA_RUNTIME_NAME);
    const bool both = may_write_nvidia(target, nvidia_is_default);
    PUSH(target->file->purpose,
         format("%s: %s", both ? "the handlers gpu-hook and nvidia" : "the handler gpu-hook", wrapper));
    wiring->promise = wiring->options.make_default || (both && nvidia_is_default)
                          ? "gpu-hook checks every pod and gives it its GPUs; no RuntimeClass is needed."
                          : "A pod gets its GPUs if its RuntimeClass names one of these handlers.";
    /* Naming any handler drops the built-in list, and with it the default. */
    return (toml_has(&target->cri, model_table) ||
            set(target, model_table, "runtime_type", toml_quote(CONTAINERD_SHIM), error)) &&
           add_handler(target, RUNTIME_NAME, &model, wrapper, error) &&
           (!both || add_handler(target, NVIDIA_RUNTIME_NAME, &model, wrapper, error));
}

/* Adds an import of our drop-in to the main file, and returns the drop-in's path. The import matches only our file, so
 * that no other file comes into force. It is a pattern, so that the file's absence is no error. */
static const char *import_drop_in(struct change *root, const struct toml *settings, struct error *error)
{
    const char *folder = path_join(path_parent(root->path), "conf.d");
    const struct toml_entry *imports = toml_find(settings, "imports");
    struct strings patterns = {0};
    for (size_t i = 0; imports && i < imports->words.count; i++)
        PUSH(patterns, imports->words.items[i]);
    PUSH(patterns, path_join(folder, "zz-gpu-hook*.toml"));
    PUSH(root->purpose, "an import of gpu-hook's drop-in");
    return toml_set(&root->wanted, root->path, "", "imports", toml_array(patterns), error)
               ? path_join(folder, CONTAINERD_DROP_IN)
               : NULL;
}

/* Before 2.3 the version of the last file decides whether all of them are migrated, so ours repeats it. */
static bool open_drop_in(struct target *target, const char *path, unsigned version, unsigned table_version,
                         struct error *error)
{
    target->file = changes_file(&target->wiring->changes, path, CHANGE_OWN, error);
    if (!target->file)
        return false;
    target->file->wanted =
        format("# Written by `gpu-hook setup %s`. Run that again after changing the default handler.\n"
               "version = %u\n",
               target->wiring->engine->name, version);
    target->table = containerd_cri_table(table_version);
    return true;
}

static bool choose_file(struct target *target, const struct containerd_settings *settings, struct error *error)
{
    const struct containerd_place *place = target->place;
    struct changes *changes = &target->wiring->changes;
    const char *named = target->wiring->engine->locate ? NULL : target->wiring->options.file;
    const bool named_import = named && !equal(named, place->settings);
    const char *drop_in = named_import ? NULL : containerd_drop_in(place, changes);
    if (place->drop_ins)
        return open_drop_in(target, drop_in, place->drop_in_version, place->drop_in_version, error);
    if (drop_in && settings->last_version >= 2)
        return open_drop_in(target, drop_in, settings->last_version, settings->highest_version, error);

    struct change *file = changes_file(changes, named_import ? named : place->settings, CHANGE_TOML, error);
    struct toml toml;
    if (!file || !toml_parse(file->base, file->path, &toml, error))
        return false;
    const bool blank = !toml.count;
    const unsigned stated = blank ? (place->deep ? 3 : 2) : containerd_file_version(&toml);
    const unsigned version = named_import && (blank || !stated) ? settings->highest_version : stated;
    if (blank && version && !toml_set(&file->wanted, file->path, "", "version", format("%u", version), error))
        return false;
    if (place->deep && version >= 2 && !named_import && !place->render) {
        drop_in = import_drop_in(file, &toml, error);
        return drop_in && open_drop_in(target, drop_in, blank ? version : settings->last_version,
                                       blank ? version : settings->highest_version, error);
    }
    target->file = file;
    target->table = containerd_cri_table(version);
    return true;
}

bool containerd_needs_cdi(const struct wiring *wiring)
{
    return wiring->options.cdi || strategy_named(wiring->options.strategy) == STRATEGY_CDI;
}

static const char *nri_folder(const struct containerd_settings *settings)
{
    return toml_word(&settings->all, CONTAINERD_NRI ".plugin_path");
}

bool containerd_wire(struct wiring *wiring, struct error *error)
{
    const struct containerd_place place = containerd_locate(wiring);
    struct containerd_settings settings;
    struct daemon daemon;
    const bool nri = wiring->options.nri;
    if ((nri && !containerd_take_out(wiring, &place, error)) ||
        (!wiring->options.make_default && !containerd_restore_default(wiring, &place, error)) ||
        !containerd_merge(&place, &wiring->changes, &settings, error))
        return false;
    containerd_note_originals(wiring, &settings.cri);
    if (!wiring->engine->locate && wiring_daemon(wiring, &daemon))
        wiring_reads_elsewhere(wiring,
                               or_else(last_of(daemon_option(&daemon, "--config -c")), wiring->engine->settings_path),
                               place.settings);
    if (nri) {
        nri_wire(wiring, nri_folder(&settings));
        if (!containerd_handler_program(&settings.cri, NVIDIA_RUNTIME_NAME) && !wiring->engine->makes_nvidia_handler)
            device_plugin_judge_operator(wiring);
        return true;
    }
    struct target target = {wiring, &place, settings.cri};
    if (!choose_file(&target, &settings, error) || !add_handlers(&target, error))
        return false;
    if (wiring->options.make_default) {
        PUSH(target.file->purpose, RUNTIME_NAME " as the default handler");
        if (!set(&target, "containerd", "default_runtime_name", toml_quote(RUNTIME_NAME), error))
            return false;
    }
    if (containerd_needs_cdi(wiring) && !set(&target, "", "enable_cdi", "true", error))
        return false;
    if (target.file->kind == CHANGE_OWN)
        target.file->wanted = toml_without_marks(target.file->wanted);
    return true;
}

bool containerd_unwire(struct wiring *wiring, struct error *error)
{
    const struct containerd_place place = containerd_locate(wiring);
    return containerd_take_out(wiring, &place, error);
}
