#include "confined/inspect/back_ends.h"

#include <string.h>

#include "base/file.h"
#include "base/json.h"
#include "confined/inspect/command/scope.h"
#include "confined/inspect/imports.h"

/* The variable wins over the settings file, and that over the default. */
static const struct chooser {
    const char *package, *variable;
    const char *folder_variable, *folder; /* where the settings file is; `folder` is within the user's home */
    const char *file, *key;               /* the file holds a JSON object */
    const char *by_default;
} choosers[] = {
    /* src/backend/config.py */
    {"keras", "KERAS_BACKEND", "KERAS_HOME", ".keras", "keras.json", "backend", "tensorflow"},
};

/* The word in `"] = "word"` or `", "word")`, which follows a variable's name in a source. NULL for any other text. */
static const char *assigned_word(const char *text)
{
    const size_t joint = strspn(text, "\"'], =");
    const char *word = text + joint, *end = word + scope_name_length(word);
    size_t signs = 0;
    for (size_t i = 0; i < joint; i++)
        signs += text[i] == '=' || text[i] == ',';
    if (signs != 1 || end == word || !strchr("\"'", word[-1]) || *end != word[-1])
        return NULL;
    return strchr(");#\r\n", end[1 + strspn(end + 1, " ")]) ? copy_part(word, (size_t)(end - word)) : NULL;
}

static const char *from_settings(const struct chooser *chooser, const struct entry *entry)
{
    const char *folder =
        or_else(entry_variable(entry, chooser->folder_variable), path_join(entry_home(entry), chooser->folder));
    if (!is_known(folder))
        return NULL;
    const char *text = file_text(entry_path(entry, path_join(folder, chooser->file)), MIB);
    json_t *settings = text ? json_loads(text, 0, NULL) : NULL;
    const char *name =
        format("%s", or_else(json_string_value(json_object_get(settings, chooser->key)), chooser->by_default));
    json_decref(settings);
    return name;
}

static const char *choice_of(const struct chooser *chooser, const struct entry *entry, const struct imports *own)
{
    const char *given = entry_variable(entry, chooser->variable), *set = NULL;
    EACH (text, own->texts) {
        for (const char *at = *text; (at = strstr(at, chooser->variable)); at++) {
            const char *rest = at + strlen(chooser->variable), *word = assigned_word(rest);
            if (*rest != '"' && *rest != '\'') /* prose */
                continue;
            if (word && given && rest[1] == ',') /* setdefault */
                word = given;
            if (!word || (set && !equal(set, word)))
                return NULL;
            set = word;
        }
    }
    if (set || given)
        return is_known(or_else(set, given)) ? or_else(set, given) : NULL;
    return own->cut_short || imports_say(own, "dotenv|environ.update") ? NULL : from_settings(chooser, entry);
}

char *back_end_of(const char *package, const struct entry *entry, const struct imports *own)
{
    const char *choice = NULL;
    EACH_IN_ARRAY (chooser, choosers)
        if (equal(chooser->package, package))
            choice = choice_of(chooser, entry, own);
    return choice ? format("%s", choice) : NULL;
}

void back_ends_note_overridden(const char *package, const char *text, struct strings *overridden)
{
    EACH_IN_ARRAY (chooser, choosers)
        if (!equal(chooser->package, package) && strstr(text, chooser->variable))
            strings_add_once(overridden, chooser->package);
}
