#include "tools/engine/own_settings.h"

#include <string.h>

#include "model/capability.h"
#include "tools/engine/toml.h"

/* Our value for NVIDIA's, or NULL when that is NVIDIA's default. */
typedef json_t *translator(const char *word);

static json_t *if_true(const char *word)
{
    return equal(word, "true") ? json_true() : NULL;
}

static json_t *if_false(const char *word)
{
    return equal(word, "false") ? json_false() : NULL;
}

static json_t *off_if_true(const char *word)
{
    return equal(word, "true") ? json_false() : NULL;
}

static json_t *warn_if_true(const char *word)
{
    return equal(word, "true") ? json_string("warn") : NULL;
}

static json_t *off_if_disabled(const char *word)
{
    return equal(word, "disabled") ? json_false() : NULL;
}

static json_t *root_path(const char *word)
{
    return *word && !equal(word, "/") ? json_from_text(word) : NULL;
}

static json_t *names(const char *word)
{
    return *trim(word) ? json_from_strings(split(word, ",")) : NULL;
}

/* NVIDIA's file spells its default out. A shorter list is a restriction, and then nvcc is not added to it. */
static json_t *capabilities(const char *word)
{
    unsigned set = 0;
    const struct strings list = split(word, ",");
    EACH (name, list)
        set |= equal_nocase(*name, "all") ? CAN_DRIVER : capability_named(*name);
    return set == CAN_DRIVER ? NULL : json_from_strings(capability_names(set));
}

static const struct {
    const char *theirs, *ours;
    translator *translate;
} keys[] = {
    {"accept-nvidia-visible-devices-envvar-when-unprivileged", "unprivileged_requests", if_false},
    {"accept-nvidia-visible-devices-as-volume-mounts", "volume_mount_requests", if_true},
    {"supported-driver-capabilities", "allowed_capabilities", capabilities},
    {"swarm-resource", "swarm_resources", names},
    {"disable-require", "requirements", warn_if_true},
    {"nvidia-container-cli.root", "driver_root", root_path},
    {"nvidia-container-cli.load-kmods", "load_modules", if_false},
    {"nvidia-container-runtime.modes.legacy.cuda-compat-mode", "forward_compat", off_if_disabled},
    {"features.disable-cuda-compat-lib-hook", "forward_compat", off_if_true},
    {"features.ignore-imex-channel-requests", "imex_requests", off_if_true},
};

static const char *spelling(json_t *root, const char *key)
{
    for (void *at = json_object_iter(root); at; at = json_object_iter_next(root, at))
        if (equal_nocase(join(split(json_object_iter_key(at), "-_ "), "_"), key))
            return json_object_iter_key(at);
    return key;
}

/* Keeps the spelling that the key has in the file, if it is there. */
static void set_key(json_t *root, const char *key, json_t *value)
{
    json_object_set_new(root, spelling(root, key), value);
}

bool own_settings_parse(const char *content, struct settings *settings, struct error *error)
{
    char *text = format("%s", or_else(content, ""));
    return settings_parse((struct bytes){text, strlen(text)}, SETTINGS_PATH, settings, error);
}

bool own_settings_carry_over(struct change *file, struct settings *settings, struct findings *findings,
                             struct error *error)
{
    struct toml theirs;
    struct document ours, wanted;
    /* A link whose target is gone reads as an absent file here, and is an error to the hook. */
    if ((!file->current && !settings_load(NULL, settings, error)) || !own_settings_parse(file->base, settings, error) ||
        !toml_read(NVIDIA_SETTINGS_PATH, &theirs, error) || !change_read_json(file->base, file->path, &ours, error) ||
        !change_read_json(file->wanted, file->path, &wanted, error))
        return false;
    EACH_IN_ARRAY (key, keys) {
        const char *word = toml_word(&theirs, key->theirs);
        json_t *value = word ? key->translate(word) : NULL;
        const json_t *present = json_object_get(ours.root, spelling(ours.root, key->ours));
        if (value && !json_object_get(wanted.root, spelling(wanted.root, key->ours))) {
            set_key(wanted.root, key->ours, json_incref(value));
            PUSH(file->purpose, format("%s, from NVIDIA's %s", key->ours, key->theirs));
        }
        if (value && !present)
            set_key(ours.root, key->ours, value);
        else if (value && !json_equal(value, present))
            findings_add(
                findings,
                (struct finding){
                    .id = "setting-differs",
                    .severity = SEVERITY_WARNING,
                    .summary = format("NVIDIA's %s is not carried over, because %s is set", key->theirs, key->ours),
                    .need = format("%s, as in " NVIDIA_SETTINGS_PATH, json_format(value, JSON_ENCODE_ANY)),
                    .have = format("%s in " SETTINGS_PATH, json_format(present, JSON_ENCODE_ANY)),
                    .fix = "give the two settings the same value, or remove NVIDIA's file",
                });
    }
    file->base = change_write_json(file->base, &ours);
    file->wanted = change_write_json(file->wanted, &wanted);
    return own_settings_parse(file->base, settings, error) ||
           fail_within(error, "cannot carry over " NVIDIA_SETTINGS_PATH);
}
