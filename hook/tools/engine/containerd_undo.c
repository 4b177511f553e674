#include "tools/engine/containerd_undo.h"

#include <string.h>

#include "base/path.h"
#include "tools/engine/nvidia_names.h"
#include "tools/engine/toml_edit.h"

static const char *const our_names[] = {RUNTIME_NAME, NVIDIA_RUNTIME_NAME};

static json_t *handler_values(const struct toml *cri, const char *name)
{
    json_t *values = json_object();
    const struct toml handler = toml_beneath(cri, toml_join(CRI_HANDLERS, name));
    EACH (entry, handler)
        if (toml_is_leaf(entry))
            json_object_set_new(values, entry->path, json_from_text(entry->value));
    return values;
}

/* {"default": NAME, if we replace it; HANDLER: {PATH: VALUE}, for each of our two names that was there} */
static json_t *originals_of(const struct toml *cri, bool make_default, json_t *earlier)
{
    json_t *originals = json_object();
    const char *in_use = or_else(toml_word(cri, CRI_DEFAULT), "runc");
    if (equal(in_use, RUNTIME_NAME))
        in_use = or_else(json_string_at(earlier, "default"), in_use);
    if (make_default)
        json_object_set_new(originals, "default", json_from_text(in_use));
    EACH_IN_ARRAY (name, our_names) {
        const char *program = containerd_handler_program(cri, *name);
        if (earlier && program && (!*program || is_our_wrapper(program)))
            json_object_set(originals, *name, json_object_get(earlier, *name));
        else if (program)
            json_object_set_new(originals, *name, handler_values(cri, *name));
    }
    return originals;
}

/* Version 0.1.0 edited one file, whose earlier text is in the record. */
static json_t *recorded_originals(const struct wiring *wiring)
{
    if (wiring->originals || !wiring->recorded)
        return wiring->originals;
    struct containerd_settings before = {0};
    EACH (file, wiring->changes.files)
        if ((*file)->kind == CHANGE_TOML && (*file)->record)
            containerd_parse(json_string_at((*file)->record, "before"), &before, &(struct error){0});
    return originals_of(&before.cri, json_is_true(json_at(wiring->changes.options, "default")), NULL);
}

void containerd_note_originals(struct wiring *wiring, const struct toml *cri)
{
    wiring->originals = originals_of(cri, wiring->options.make_default, recorded_originals(wiring));
}

/* `file` is the text, parsed, and `cri` a CRI table's name. */
typedef const char *cleaner(const char *text, const struct toml *file, const char *cri, json_t *originals);

static const char *without_our_default(const char *text, const struct toml *file, const char *cri, json_t *originals)
{
    const char *path = format("%s." CRI_DEFAULT, cri), *original = json_string_at(originals, "default");
    return original && toml_lists(file, path, RUNTIME_NAME) ? toml_replace(text, path, toml_quote(original)) : text;
}

/* Restores a handler's original values. We write the same values in both of our handlers, so a value that differs from
 * the other handler's is the admin's later edit, and stays. */
static const char *with_original_values(const char *text, const struct toml *file, const char *handlers,
                                        const char *name, const json_t *original)
{
    const struct toml handler = toml_beneath(file, toml_join(handlers, name));
    const struct toml twin = toml_beneath(file, toml_join(handlers, RUNTIME_NAME));
    EACH (entry, handler) {
        const struct toml_entry *ours = toml_find(&twin, entry->path);
        if (!toml_is_leaf(entry) || !(equal(entry->name, "BinaryName") || (ours && equal(ours->value, entry->value))))
            continue;
        const char *path = format("%s.%s", toml_join(handlers, name), entry->path);
        const char *value = json_string_value(json_object_get(original, entry->path));
        if (!equal(value, entry->value))
            text = value ? toml_replace(text, path, value) : toml_remove(text, path);
    }
    return text;
}

static const char *without_our_handlers(const char *text, const struct toml *file, const char *cri, json_t *originals)
{
    const char *handlers = format("%s." CRI_HANDLERS, cri);
    EACH_IN_ARRAY (name, our_names) {
        const char *table = toml_join(handlers, *name),
                   *program = toml_word(file, format("%s.options.BinaryName", table));
        const json_t *original = json_object_get(originals, *name);
        /* Keys that the admin put in our handler mean nothing without it. */
        const bool remains = !program && !toml_find(file, format("%s.runtime_type", table));
        if (original && is_our_wrapper(program))
            text = with_original_values(text, file, handlers, *name, original);
        else if (!original && (is_our_wrapper(program) || remains))
            text = toml_remove(text, table);
    }
    return text;
}

static const char *without_our_import(const char *text)
{
    struct toml file;
    struct strings kept = {0};
    const struct toml_entry *imports =
        toml_parse(text, "", &file, &(struct error){0}) ? toml_find(&file, "imports") : NULL;
    for (size_t i = 0; imports && i < imports->words.count; i++)
        if (!starts_with(path_name(imports->words.items[i]), "zz-gpu-hook"))
            PUSH(kept, imports->words.items[i]);
    return imports && kept.count < imports->words.count ? toml_replace(text, "imports", toml_array(kept)) : text;
}

static bool clean_files(struct wiring *wiring, const struct containerd_place *place, cleaner *clean,
                        struct error *error)
{
    struct containerd_settings settings;
    if (!containerd_merge(place, &wiring->changes, &settings, error))
        return false;
    json_t *originals = recorded_originals(wiring);
    EACH (path, settings.files) {
        if (equal(*path, place->generated))
            continue;
        struct change *change = changes_file(&wiring->changes, *path, CHANGE_TOML, error);
        struct toml file;
        if (!change || !toml_parse(change->base, *path, &file, error))
            return false;
        for (unsigned version = 1; change->base && version <= 3; version++)
            change->base = clean(change->base, &file, containerd_cri_table(version), originals);
        if (change->base && clean == without_our_handlers)
            change->base = without_our_import(change->base);
        change->wanted = change->base;
    }
    return true;
}

bool containerd_restore_default(struct wiring *wiring, const struct containerd_place *place, struct error *error)
{
    return !wiring->recorded || clean_files(wiring, place, without_our_default, error);
}

bool containerd_take_out(struct wiring *wiring, const struct containerd_place *place, struct error *error)
{
    struct containerd_settings left;
    if (!wiring->recorded)
        return true;
    if (!containerd_restore_default(wiring, place, error) || !clean_files(wiring, place, without_our_handlers, error) ||
        !containerd_merge(place, &wiring->changes, &left, error))
        return false;
    const struct toml_entry *in_use = toml_find(&left.cri, CRI_DEFAULT);
    const char *name = in_use && !equal(in_use->origin, place->generated) ? last_of(in_use->words) : NULL;
    const char *runs = name ? containerd_handler_program(&left.cri, name) : NULL;
    if (name && (runs ? nvidia_runtime_goes(wiring, runs) : is_our_runtime_name(name)))
        return fail_lost_default(in_use->origin, name, error);
    EACH (entry, left.cri) {
        const char *program = last_of(entry->words);
        if (wiring->purpose == WIRING_UNDO && equal(entry->name, "BinaryName") && is_our_wrapper(program) &&
            !equal(entry->origin, place->generated))
            return fail(error,
                        "%s has a handler of its own that runs gpu-hook, and would go on without the strategy that "
                        "keeps pods to their own GPUs; remove %s first",
                        entry->origin, toml_parent(entry));
    }
    return true;
}
