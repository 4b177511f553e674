#include "confined/inspect/imports.h"

#include <string.h>
#include <sys/param.h>

#include "confined/inspect/command/builtins.h"
#include "confined/inspect/modules.h"

#define MOST_SOURCE_BYTES MIB
#define MOST_BYTES (16 * MIB)

enum {
    MOST_SOURCES = 2048,
    MOST_SOURCES_AT_START = 16,
    MOST_ARGUMENTS = 256
};

/* Notebooks and shells, in which a person types the program. */
static const char interactive_modules[] = "IPython ipykernel_launcher jupyter jupyter_core jupyterlab notebook";

/* False when there is no such file. */
static bool read_source(const struct entry *entry, const char *path, bool sure, struct imports *imports)
{
    struct stat status;
    if (strings_contain(imports->sources, path))
        return true;
    if (!file_status(path, &status) || !S_ISREG(status.st_mode))
        return false;
    const size_t most = entry->options.scan.folder ? MOST_SOURCES : MOST_SOURCES_AT_START;
    const bool room = imports->sources.count < most && imports->bytes < MOST_BYTES;
    const char *text = room ? file_text(path, MOST_SOURCE_BYTES) : NULL;
    imports->cut_short |= !text;
    if (text) {
        imports->bytes += strlen(text);
        PUSH(imports->sources, path);
        imports_parse(text, path, sure, imports);
    }
    return true;
}

/* Reads each package on the way to the module. False when the folder has not even the first. */
static bool read_module(const struct entry *entry, const char *folder, struct import import, struct imports *imports)
{
    const struct strings names = split(import.module, ".");
    EACH (name, names) {
        folder = path_join(folder, *name);
        if (read_source(entry, format("%s.py", folder), import.sure, imports))
            return true;
        if (!is_directory(folder))
            return name > names.items;
        read_source(entry, path_join(folder, "__init__.py"), import.sure, imports);
    }
    return true;
}

static void follow_import(const struct entry *entry, struct import import, struct imports *imports)
{
    const char *name = copy_part(import.module, scope_name_length(import.module));
    if (import.folder) {
        read_module(entry, import.folder, import, imports);
        return;
    }
    /* To save lookups, a start takes a standard name for the standard module. */
    if (!entry->options.scan.folder && module_is_standard(name))
        return;
    if (strings_contain(imports->foreign, name))
        return;
    EACH (folder, imports->folders) {
        if (read_module(entry, *folder, import, imports)) {
            strings_add_once(&imports->own, name);
            return;
        }
    }
    PUSH(imports->foreign, name);
}

/* The sure imports go first, since each source is read once. */
static void follow_imports(const struct entry *entry, struct imports *imports)
{
    for (unsigned pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < imports->all.count && !imports->cut_short; i++) {
            const struct import import = imports->all.items[i];
            if (import.followed || (!import.sure && !pass))
                continue;
            imports->all.items[i].followed = true;
            follow_import(entry, import, imports);
        }
    }
}

/* Reads a script. Returns false for an installed tool, which lies in a bin folder and has no .py suffix, and true
 * for the application's own. */
static bool read_script(const struct entry *entry, const char *word, bool sure, struct imports *imports)
{
    const char *path = entry_path(entry, word);
    if (!read_source(entry, path, sure, imports)) {
        strings_add_once(&imports->absent, is_known(path) ? path : "a Python script whose name a script works out");
        return true;
    }
    strings_add_once(&imports->roots, path);
    strings_add_once(&imports->scripts, path);
    const bool own = ends_with(path, ".py") || !ends_with(path_parent(path), "/bin");
    if (own)
        strings_add_once(&imports->folders,
                         path_parent(file_link_target(path) ? or_else(path_real(path), path) : path));
    return own;
}

/* `module` may have a ":app" after it, as servers take it. Gives whether it is the application's own. */
static bool run_module(const struct entry *entry, const char *folder, const char *module, struct imports *imports)
{
    const char *name = copy_part(module, dotted_length(module));
    struct import import = {strchr(module, ':') ? name : format("%s.__main__", name), .source = "the command",
                            .sure = entry->sure};
    const bool own = *name && read_module(entry, folder, import, imports);
    if (own && imports->sources.count)
        strings_add_once(&imports->roots, last_of(imports->sources));
    import.sure = entry->sure && (own || !strchr(module, ':'));
    strings_add_once(&imports->folders, folder);
    if (*name)
        imports_add(import, imports);
    return own;
}

/* Reads the program that Python's arguments name. Returns the index of the first argument after it, and sets `own`
 * if it is the application's own. */
static size_t read_program(const struct entry *entry, struct imports *imports, bool *own)
{
    const struct strings words = entry->options.args;
    *own = true;
    for (size_t i = 1; i < words.count; i++) {
        const char *word = words.items[i], *next = i + 1 < words.count ? words.items[i + 1] : "";
        if (*word != '-') {
            *own = read_script(entry, word, entry->sure, imports);
            return i + 1;
        }
        if (word[1] != '-' && ends_with(word, "c")) {
            strings_add_once(&imports->folders, entry_path(entry, "."));
            imports_parse(next, "the command", entry->sure, imports);
            imports->cut_short |= !is_known(next);
            return i + 2;
        }
        if (word[1] != '-' && ends_with(word, "m")) {
            strings_add_once(&imports->modules, copy_part(next, scope_name_length(next)));
            *own = run_module(entry, entry_path(entry, "."), next, imports);
            return i + 2;
        }
        if (equal(word, "--version") || equal(word, "-V"))
            return words.count;
        i += equal(word, "-W") || equal(word, "-X");
    }
    if (entry->stdin_redirected)
        strings_add_once(&imports->absent, "the program that Python reads from its input");
    else
        imports->interactive = true;
    return words.count;
}

/* The folder in which a dotted name is one of the application's own modules, or NULL. */
static const char *folder_with(struct strings folders, const char *name)
{
    const char *top = copy_part(name, scope_name_length(name));
    EACH (folder, folders) {
        const char *path = path_join(*folder, top);
        if (is_regular_file(format("%s.py", path)) || is_regular_file(path_join(path, "__init__.py")) ||
            is_regular_file(format("%s/%s.py", *folder, join(split(name, "."), "/"))))
            return *folder;
    }
    return NULL;
}

/* torchrun, uvicorn, celery and their like take the real program as an argument: a script, MODULE:OBJECT, or a bare
 * module name. Returns whether that program is the application's own. A bare name could be any word, such as a
 * subcommand, so it counts only if the application has such a module. The value of an option is preferred to other
 * bare names. */
static bool read_hosted(const struct entry *entry, const struct python *python, struct strings words,
                        struct imports *imports)
{
    struct strings folders = {0}, values = {0};
    const struct strings named = modules_own_folders(python, false);
    const char *bare = NULL;
    bool own = false, by_option = false;
    PUSH(folders, entry_path(entry, "."));
    EACH (folder, named)
        PUSH(folders, *folder);
    EACH (word, words) {
        PUSH(values, **word == '-' ? or_else(after(strchr(*word, '='), "="), "") : *word);
        if (*last_of(values) && is_directory(entry_path(entry, last_of(values)))) /* as after --app-dir or --chdir */
            PUSH(folders, entry_path(entry, last_of(values)));
    }
    for (size_t i = 0; i < values.count; i++) {
        const char *value = values.items[i];
        const size_t length = dotted_length(value);
        const bool of_option = *words.items[i] == '-' || (i && *words.items[i - 1] == '-');
        if (ends_with(words.items[i], ".py") && *words.items[i] != '-') {
            own |= read_script(entry, value, entry->sure, imports);
        } else if (length && value[length] == ':' && !strchr(value, '/')) {
            const char *module = copy_part(value, length);
            own |= run_module(entry, or_else(folder_with(folders, module), folders.items[0]), value, imports);
        } else if (length && !value[length] && (!bare || (of_option && !by_option)) && folder_with(folders, value)) {
            bare = value;
            by_option = of_option;
        }
    }
    return own || (bare && run_module(entry, folder_with(folders, bare), format("%s:", bare), imports));
}

void imports_read(const struct entry *entry, const struct python *python, struct imports *imports)
{
    const struct strings words = entry->options.args;
    bool own;
    const size_t first = read_program(entry, imports, &own);
    const struct strings rest =
        words_from((struct strings){words.items, MIN(words.count, first + MOST_ARGUMENTS)}, first);
    if (!own)
        own = read_hosted(entry, python, rest, imports);
    else
        EACH (word, rest)
            if (ends_with(*word, ".py") && is_regular_file(entry_path(entry, *word)))
                read_script(entry, *word, false, imports);
    const char *notebook = NULL;
    EACH (word, rest)
        notebook = !notebook && !own && ends_with(*word, ".ipynb") ? *word : notebook;
    if (notebook && entry->options.scan.folder)
        strings_add_once(&imports->absent, format("the notebook %s, whose cells and kernel are not read", notebook));
    EACH (name, imports->sure)
        imports->interactive |= !own && has_word(interactive_modules, *name);
    imports->hosted |= !own;
    const struct strings linked = modules_own_folders(python, entry->options.scan.folder != NULL);
    EACH (folder, linked)
        strings_add_once(&imports->folders, *folder);
    imports->foreign = (struct strings){0};
    follow_imports(entry, imports);
}

bool import_will_run(const struct imports *imports, const struct import *import)
{
    return import->sure || (import->in_main && strings_contain(imports->scripts, import->source));
}

bool imports_have(const struct imports *imports, const char *module)
{
    EACH (import, imports->all) {
        const char *rest = import->folder ? NULL : after(import->module, module);
        if (rest && (!*rest || *rest == '.'))
            return true;
    }
    return false;
}

bool imports_name_file(const struct imports *imports, const char *name)
{
    EACH (text, imports->texts)
        for (const char *at = *text; *name && (at = strstr(at, name)); at++)
            if (at > *text && strchr("/'\"", at[-1]) && at[strlen(name)] && strchr("'\" ", at[strlen(name)]))
                return true;
    return false;
}

bool imports_say(const struct imports *imports, const char *phrases)
{
    const struct strings wanted = split(phrases, "|");
    EACH (text, imports->texts)
        EACH (phrase, wanted)
            if (strstr(*text, *phrase))
                return true;
    return false;
}

bool imports_are_dynamic(const struct imports *imports)
{
    return imports_say(imports,
                       "import_module|__import__|spec_from_file_location|runpy|subprocess|os.system|os.exec|os.popen");
}

bool imports_change_path(const struct imports *imports)
{
    return imports_say(imports, "sys.path|import path|addsitedir|sys.modules|meta_path|pip install|\"pip\"|'pip'");
}
