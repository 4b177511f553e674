#include "root/request/settings_file.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "base/file.h"
#include "base/json.h"
#include "model/capability.h"
#include "model/feature.h"

#define MOST_SETTINGS_BYTES MIB
enum {
    LARGEST_NUMBER = 1000000
};

/* Stores a JSON value in a field of the settings, or says what was expected. */
typedef bool value_reader(const json_t *value, void *field, struct error *error);

/* Numbers and switches are accepted in quotes too. */
static const char *as_word(const json_t *value)
{
    return json_is_string(value) ? trim(json_string_value(value)) : json_format(value, JSON_ENCODE_ANY);
}

static bool read_switch(const json_t *value, void *field, struct error *error)
{
    if (!parse_switch(as_word(value), field))
        return fail(error, "expected true or false");
    return true;
}

static bool read_choice(const json_t *value, void *field, struct error *error)
{
    enum choice *choice = field;
    bool on;
    if (equal_nocase(as_word(value), "auto"))
        *choice = CHOICE_UNSET;
    else if (parse_switch(as_word(value), &on))
        *choice = on ? CHOICE_YES : CHOICE_NO;
    else
        return fail(error, "expected true, false or \"auto\"");
    return true;
}

static bool read_number(const json_t *value, void *field, struct error *error)
{
    uint64_t number;
    if (!parse_number(as_word(value), LARGEST_NUMBER, &number) || number == 0)
        return fail(error, "expected a whole number from 1 to %d", LARGEST_NUMBER);
    *(unsigned *)field = (unsigned)number;
    return true;
}

static bool read_path(const json_t *value, void *field, struct error *error)
{
    *(const char **)field = as_word(value);
    if (!starts_with(as_word(value), "/"))
        return fail(error, "expected an absolute path");
    return true;
}

static bool read_list(const json_t *value, const char *separators, struct strings *list, struct error *error)
{
    const struct strings items = json_to_strings(value);
    if (!json_is_string(value) && (!json_is_array(value) || items.count != json_array_size(value)))
        return fail(error, "expected a list of strings");
    *list = split(json_is_string(value) ? json_string_value(value) : join(items, ","), separators);
    return true;
}

static bool read_words(const json_t *value, void *field, struct error *error)
{
    return read_list(value, ",;" BLANKS, field, error);
}

/* Other names could never work: request_possible looks only for such names, before the settings are read. */
static bool read_resources(const json_t *value, void *field, struct error *error)
{
    struct strings *names = field;
    if (!read_words(value, names, error))
        return false;
    EACH (name, *names)
        if (!starts_with(*name, "DOCKER_RESOURCE_") || !strcasestr(*name, "GPU"))
            return fail(error, "expected names that start with DOCKER_RESOURCE_ and contain GPU");
    return true;
}

/* Each extra may be given by its name or by its variable. */
static bool read_features(const json_t *value, void *field, struct error *error)
{
    struct strings *names = field;
    if (!read_words(value, names, error))
        return false;
    const struct extras extras = extras_all();
    struct strings known = {0};
    EACH (extra, extras)
        strings_add_once(&known, extra->name);
    EACH (name, *names) {
        EACH (extra, extras)
            if (equal_nocase(*name, extra->name) || equal_nocase(*name, extra->variable))
                *name = extra->name;
        if (!strings_contain(known, *name))
            return fail(error, "expected any of %s", join(known, ", "));
    }
    return true;
}

static bool read_paths(const json_t *value, void *field, struct error *error)
{
    struct strings *paths = field;
    if (!read_list(value, ",:;", paths, error))
        return false;
    EACH (path, *paths)
        if (!starts_with(*path, "/"))
            return fail(error, "expected absolute paths");
    return true;
}

static bool read_capabilities(const json_t *value, void *field, struct error *error)
{
    struct strings names;
    if (!read_words(value, &names, error))
        return false;
    unsigned set = 0;
    EACH (name, names) {
        const unsigned named = equal_nocase(*name, "all") ? CAN_ANYTHING : capability_named(*name);
        if (!named)
            return fail(error, "expected all, or any of %s", join(capability_names(CAN_ANYTHING), ", "));
        set |= named;
    }
    *(unsigned *)field = set;
    return true;
}

static bool read_refuse_or_warn(const json_t *value, void *field, struct error *error)
{
    const bool warn = equal_nocase(as_word(value), "warn");
    *(enum policy *)field = warn ? POLICY_WARN : POLICY_REFUSE;
    if (!warn && !equal_nocase(as_word(value), "refuse"))
        return fail(error, "expected \"refuse\" or \"warn\"");
    return true;
}

static bool read_inspect(const json_t *value, void *field, struct error *error)
{
    if (!parse_inspect_policy(as_word(value), field))
        return fail(error, "expected \"warn\", \"enforce\" or \"off\"");
    return true;
}

#define KEY(name) #name, offsetof(struct settings, name)
static const struct key {
    const char *name;
    size_t offset;
    value_reader *read;
} keys[] = {
    {KEY(driver_root), read_path},
    {KEY(toolkit_paths), read_paths},
    {KEY(allowed_capabilities), read_capabilities},
    {KEY(unprivileged_requests), read_choice},
    {KEY(unprivileged_features), read_features},
    {KEY(volume_mount_requests), read_choice},
    {KEY(swarm_resources), read_resources},
    {KEY(requirements), read_refuse_or_warn},
    {KEY(allow_disable_require), read_switch},
    {KEY(inspect), read_inspect},
    {KEY(load_modules), read_switch},
    {KEY(keep_driver), read_switch},
    {KEY(forward_compat), read_switch},
    {KEY(compat_paths), read_paths},
    {KEY(imex_requests), read_switch},
    {KEY(share_mps), read_choice},
    {KEY(require_isolation), read_switch},
    {KEY(probe_timeout_ms), read_number},
    {KEY(inspect_timeout_ms), read_number},
    {KEY(image_timeout_ms), read_number},
    {KEY(log_file), read_path},
    {KEY(log_max_kib), read_number},
    {KEY(log_served), read_switch},
    {KEY(log_syslog), read_switch},
    {KEY(warn_in_container), read_switch},
};

static const struct key *key_named(const char *written)
{
    char *name = trim(written);
    for (char *at = name; *at; at++)
        *at = (char)(*at == '-' || *at == ' ' ? '_' : tolower((unsigned char)*at));
    EACH_IN_ARRAY (key, keys)
        if (equal(key->name, name))
            return key;
    return NULL;
}

/* jansson keeps no positions, but the object is flat, so a key is the first such string that a colon follows. */
static const char *position_of(const char *text, const char *name)
{
    const char *quoted = format("\"%s\"", name);
    const char *found = text;
    while ((found = strstr(found, quoted)) && found[strlen(quoted) + strspn(found + strlen(quoted), BLANKS)] != ':')
        found++;
    unsigned line = 1, column = 1;
    for (const char *at = text; found && at < found; at++) {
        column++;
        if (*at == '\n') {
            line++;
            column = 1;
        }
    }
    return format("%u:%u", line, column);
}

static bool read_member(const char *name, const json_t *value, struct strings *seen, struct settings *settings,
                        struct error *error)
{
    const struct key *key = key_named(name);
    if (!key) {
        struct strings known = {0};
        EACH_IN_ARRAY (other, keys) {
            if (is_near(name, other->name))
                return fail(error, "unknown key \"%s\"; did you mean %s?", name, other->name);
            PUSH(known, other->name);
        }
        return fail(error, "unknown key \"%s\"; the keys are %s", name, join(known, ", "));
    }
    if (strings_contain(*seen, key->name))
        return fail(error, "%s is set twice", key->name);
    PUSH(*seen, key->name);
    if (!key->read(value, (char *)settings + key->offset, error))
        return fail_within(error, "bad value %s for %s", json_format(value, JSON_ENCODE_ANY), key->name);
    return true;
}

bool settings_parse(struct bytes text, const char *origin, struct settings *settings, struct error *error)
{
    *settings = settings_default;
    if (strspn(text.data, BLANKS) == text.size)
        return true;
    json_t *object = json_parse_object(text, origin, JSON_REJECT_DUPLICATES, error);
    if (!object)
        return false;
    struct settings parsed = *settings;
    struct strings seen = {0};
    const char *name;
    const json_t *value;
    json_object_foreach (object, name, value)
        if (!read_member(name, value, &seen, &parsed, error))
            return fail_within(error, "%s:%s", origin, position_of(text.data, name));
    *settings = parsed;
    return true;
}

/* The defaults may allow more than the admin does, so they must not stand in for a file that is meant to be there. */
static bool leads_nowhere(const char *path)
{
    struct stat status;
    while (lstat(path, &status) < 0 && strchr(path + 1, '/'))
        path = path_parent(path);
    return lstat(path, &status) == 0 && stat(path, &status) < 0;
}

bool settings_load(const char *named, struct settings *settings, struct error *error)
{
    const char *path = or_else(named, SETTINGS_PATH);
    *settings = settings_default;
    struct bytes text;
    if (file_read(path, MOST_SETTINGS_BYTES, &text, error))
        return settings_parse(text, path, settings, error);
    if (error->code == ENOENT && named)
        return fail(error, "there is no settings file %s", named);
    if (error->code != ENOENT)
        return false;
    if (leads_nowhere(path))
        return fail(error, "cannot read %s: a link on the way leads to nothing", path);
    return true;
}
