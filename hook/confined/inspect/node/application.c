#include "confined/inspect/node/application.h"

#include <string.h>

#include "confined/inspect/command/builtins.h"
#include "confined/inspect/node/javascript.h"

#define MOST_BYTES (16 * MIB)

enum {
    MOST_SOURCES = 2048,
    MOST_IMPORTS = 65536,
    MOST_MISSING = 16
};

/* module.builtinModules. Newer ones can be imported only with "node:" in front. */
static const char builtin_modules[] =
    "assert async_hooks buffer child_process cluster console constants crypto dgram diagnostics_channel dns domain "
    "events fs http http2 https inspector module net os path perf_hooks process punycode querystring readline repl "
    "stream string_decoder sys timers tls trace_events tty url util v8 vm wasi worker_threads zlib";
static const char source_suffixes[] = ".js .mjs .cjs .ts .mts .cts";
/* These run a module ahead of the script, which may change how every other is found. */
static const char preload_options[] = "-r --require --import --loader --experimental-loader";
static const char valued_options[] = "-C --conditions --env-file --input-type --title --watch-path";

struct pending {
    struct js_import import;
    const char *source, *folder;
};

struct walk {
    const struct reading *reading;
    struct node_application application;
    LIST(struct pending) queue;
    struct strings missing;
    size_t bytes;
    bool hooked; /* a loader or a tool finds the modules, by rules of its own */
};

bool entry_is_node(const struct entry *entry)
{
    return has_word("node nodejs", path_name(entry->program));
}

bool node_application_says(const struct node_application *application, const char *text)
{
    EACH (source, application->texts)
        if (strstr(*source, text))
            return true;
    return false;
}

static void lose(struct walk *walk, const char *what)
{
    if (walk->application.followed)
        PUSH(walk->reading->inspection->gaps, {what});
    walk->application.followed = false;
}

static const char *suffix_of(const char *path)
{
    return or_else(strrchr(path_name(path), '.'), "");
}

/* As `require` does. TypeScript's sources name each other with .js. */
static const char *file_at(const char *path)
{
    static const char *const endings[] = {"", ".js", ".json", ".node", ".ts", "/index.js", "/index.ts"};
    const char *main = is_directory(path) ? json_string_at(npm_manifest(path), "main") : NULL;
    const char *const bases[] = {main ? path_join(path, main) : path, path,
                                 ends_with(path, ".js") ? copy_part(path, strlen(path) - strlen(".js")) : path};
    EACH_IN_ARRAY (base, bases)
        EACH_IN_ARRAY (ending, endings)
            if (is_regular_file(format("%s%s", *base, *ending)))
                return path_real(format("%s%s", *base, *ending));
    return NULL;
}

static void parse(struct walk *walk, const char *text, const char *source, const char *folder, bool sure)
{
    const struct js_imports imports = javascript_imports(text);
    PUSH(walk->application.texts, text);
    walk->application.dynamic |= imports.computed;
    EACH (import, imports.all) {
        if (walk->queue.count < MOST_IMPORTS)
            PUSH(walk->queue, {{import->specifier, sure && import->sure}, source, folder});
        else
            lose(walk, "JavaScript sources that have too many imports");
    }
}

/* An installed package's sources are not read. Its record stands for what they import. */
static void read_file(struct walk *walk, const char *path, bool sure)
{
    struct node_application *application = &walk->application;
    if (npm_owner(path)) {
        npm_reach_add(&application->packages, npm_owner(path));
        return;
    }
    if (strings_contain(application->files, path))
        return;
    const bool room = application->files.count < MOST_SOURCES && walk->bytes < MOST_BYTES;
    if (room)
        PUSH(application->files, path);
    if (has_word(".json .node", suffix_of(path)) && room)
        return;
    const char *text = room ? file_text(path, MIB) : NULL;
    if (!text) {
        lose(walk, "JavaScript sources that are too many, too large or unreadable");
        return;
    }
    walk->bytes += strlen(text);
    /* TypeScript drops an import that only brings types. */
    parse(walk, text, path, path_parent(path), sure && !ends_with(path, "ts"));
}

static void add_missing(struct walk *walk, const struct pending *pending, const char *name)
{
    const struct entry *entry = walk->reading->entry;
    const char *project = or_else(npm_project(pending->folder), pending->folder);
    if (strings_contain(walk->missing, name) || walk->missing.count == MOST_MISSING)
        return;
    PUSH(walk->missing, name);
    const char *key = format("the import of %s", name);
    struct component component = {"import", pending->source,
                                  .membership = {key, key, key, .use = USE_SURE, .late = true}};
    component.unsettled = entry->unsettled || walk->hooked || is_regular_file(path_join(project, ".pnp.cjs"));
    for (const char *at = pending->folder; *at == '/' && at[1]; at = path_parent(at))
        PUSH(component.searched, path_join(at, "node_modules"));
    component_add_note(&component, NOTE_LACKS, name);
    component_add_note(&component, NOTE_NPM_PROJECT, project);
    PUSH(walk->reading->inspection->components, component);
}

static const char *find_package(const struct walk *walk, const char *folder, const char *name)
{
    const char *found = npm_find(folder, name);
    const struct strings more = split(entry_variable(walk->reading->entry, "NODE_PATH"), ":");
    EACH (place, more) {
        const char *path = path_join(entry_path(walk->reading->entry, *place), name);
        if (!found)
            found = is_directory(path) ? path_real(path) : file_at(path);
    }
    return found;
}

/* A project can import itself by its name, and give its files names that begin with #. */
static bool is_alias(const char *folder, const char *name)
{
    const char *project = npm_project(folder);
    return *name == '#' || strchr(name, ':') || (project && equal(json_string_at(npm_manifest(project), "name"), name));
}

static void follow(struct walk *walk, struct pending pending)
{
    const char *specifier = pending.import.specifier,
               *name = npm_package_name(or_else(after(specifier, "node:"), specifier));
    if (starts_with(specifier, "node:") || has_word(builtin_modules, name)) {
        walk->application.dynamic |= has_word("child_process cluster worker_threads", name);
        return;
    }
    const bool by_path = *specifier == '.' || *specifier == '/';
    const char *path = *specifier == '/' ? specifier : path_join(pending.folder, specifier);
    const char *found = by_path ? file_at(path) : find_package(walk, pending.folder, name);
    /* A workspace's package is a link to the application's own sources. */
    const char *own =
        found && !by_path && !npm_owner(found) ? file_at(path_join(found, specifier + strlen(name))) : NULL;
    if (found && (by_path || own))
        read_file(walk, or_else(own, found), pending.import.sure);
    else if (found)
        npm_reach_add(&walk->application.packages, found);
    else if (pending.import.sure && by_path)
        lose(walk, format("%s, which %s imports and which is not a file of the image", specifier, pending.source));
    else if (!by_path && is_alias(pending.folder, name))
        lose(walk, format("the file that %s imports as %s", pending.source, specifier));
    else if (pending.import.sure)
        add_missing(walk, &pending, name);
    else if (ends_with(pending.source, "ts") && !find_package(walk, pending.folder, path_join("@types", name)))
        lose(walk, format("%s, which %s imports and which was not found", specifier, pending.source));
}

/* A tool such as tsx, nodemon or pm2 is given the real program as an argument. */
static void read_script(struct walk *walk, struct strings words)
{
    const struct entry *entry = walk->reading->entry;
    const char *named = entry_path(entry, words.items[0]), *path = is_known(named) ? file_at(named) : NULL;
    if (!path) {
        lose(walk, is_known(named) ? format("%s, which is not a file of the image", named)
                                   : "a script for Node whose name a script works out");
        return;
    }
    read_file(walk, path, entry->sure);
    if (!npm_owner(path))
        return;
    walk->hooked = walk->application.hosted = true;
    for (size_t i = 1; i < words.count; i++) {
        const char *word = words.items[i];
        if (*word == '-' || !has_word(source_suffixes, suffix_of(word)))
            continue;
        const char *script = file_at(entry_path(entry, word));
        if (script)
            read_file(walk, script, entry->sure);
        else
            lose(walk, format("%s, which is not a file of the image", entry_path(entry, word)));
        walk->application.hosted = false;
    }
}

/* Gives the words from the script on; none if there is no script. NODE_OPTIONS has such options too. */
static struct strings read_options(struct walk *walk, struct strings words)
{
    const struct entry *entry = walk->reading->entry;
    const char *cwd = entry_path(entry, ".");
    while (words.count && *words.items[0] == '-') {
        const char *option = copy_part(words.items[0], strcspn(words.items[0], "="));
        const char *attached = after(words.items[0] + strlen(option), "=");
        const char *value = or_else(attached, words.count > 1 ? words.items[1] : "");
        const bool preload = has_word(preload_options, option), code = has_word("-e --eval -p --print", option);
        if (preload && *value)
            PUSH(walk->queue, {{value, entry->sure}, "the command", cwd});
        walk->hooked |= preload;
        if (code && !is_known(value))
            lose(walk, "JavaScript that a script works out as it runs");
        if (code || has_word("-v --version", option)) {
            parse(walk, code ? value : "", "the command", cwd, entry->sure);
            return (struct strings){0};
        }
        words = words_from(words, !attached && (preload || has_word(valued_options, option)) ? 2 : 1);
    }
    return words;
}

/* npm keeps no list of a package's files, so only the one that an import starts from can be missed. */
static void check_entry_point(struct walk *walk, const char *folder)
{
    static const char *const keys[] = {".", "node", "default", "import", "require"};
    json_t *manifest = npm_manifest(folder);
    const json_t *target = json_object_get(manifest, "exports");
    if (!target)
        target = json_object_get(manifest, "main");
    while (json_is_object(target)) {
        const json_t *inner = NULL;
        EACH_IN_ARRAY (key, keys)
            inner = inner ? inner : json_object_get(target, *key);
        target = inner;
    }
    const char *file = json_string_value(target);
    if (file && *file && !file_at(path_join(folder, file)) && !file_at(folder))
        lose(walk, format("whether the command needs %s, which its package.json names and the image has lost",
                          path_join(folder, or_else(after(file, "./"), file))));
    json_decref(manifest);
}

struct node_application node_application_read(const struct reading *reading)
{
    const struct entry *entry = reading->entry;
    struct walk walk = {reading, .application.followed = true};
    read_options(&walk, split(entry_variable(entry, "NODE_OPTIONS"), BLANKS));
    const struct strings script = read_options(&walk, words_from(entry->options.args, 1));
    if (script.count)
        read_script(&walk, script);
    else
        walk.application.hosted = !walk.application.texts.count;
    /* The sure imports go first, since each source is read once. */
    for (unsigned pass = 0; pass < 2; pass++)
        for (size_t i = 0; i < walk.queue.count; i++)
            if (walk.queue.items[i].import.sure == (pass == 0))
                follow(&walk, walk.queue.items[i]);
    EACH (folder, walk.application.packages.folders)
        check_entry_point(&walk, *folder);
    EACH (gap, walk.application.packages.gaps)
        PUSH(reading->inspection->gaps, {*gap});
    walk.application.followed &= !walk.application.packages.gaps.count;
    PUSH(reading->inspection->looked_at, format("Node's imports: %zu of the application's files, and %zu packages",
                                                walk.application.files.count, walk.application.packages.folders.count));
    return walk.application;
}
