#include "confined/inspect/command/npm_run.h"

#include <string.h>

#include "confined/inspect/command/builtins.h"
#include "confined/inspect/node/npm.h"

/* Any other option may choose another project, as those for workspaces do. */
static const char plain_options[] =
    "-s --silent -q --quiet -y --yes --no --no-install --offline --if-present --loglevel";
static const char folder_options[] = "--prefix -C --cwd --dir";

bool is_npm_launcher(const char *name)
{
    return has_word("npm npx yarn pnpm", name);
}

/* Takes the leading options off `words`. False at one that is not known. */
static bool take_options(struct scope *scope, struct strings *words)
{
    while (words->count && *words->items[0] == '-' && !equal(words->items[0], "--")) {
        const char *option = copy_part(words->items[0], strcspn(words->items[0], "="));
        const char *value = after(words->items[0] + strlen(option), "=");
        const bool folder = has_word(folder_options, option), pair = folder && !value && words->count > 1;
        if (!folder && !has_word(plain_options, option))
            return false;
        if (pair || (folder && value))
            scope->cwd = scope_path(scope, pair ? words->items[1] : value);
        *words = words_from(*words, pair ? 2 : 1);
    }
    if (words->count && equal(words->items[0], "--"))
        *words = words_from(*words, 1);
    return true;
}

static void put_programs_on_path(struct scope *scope, const char *project)
{
    struct strings folders = {0};
    for (const char *at = project; *at == '/'; at = at[1] ? path_parent(at) : "")
        if (is_directory(path_join(at, "node_modules/.bin")))
            PUSH(folders, path_join(at, "node_modules/.bin"));
    PUSH(folders, or_else(scope_get(scope, "PATH"), USUAL_PATH));
    scope_set(scope, "PATH", join(folders, ":"), true);
}

/* The text for a shell, with the scripts that run before and after it; or NULL. */
static const char *script_named(const char *project, const char *name)
{
    const json_t *scripts = json_object_get(npm_manifest(project), "scripts");
    const char *script = json_string_value(json_object_get(scripts, name));
    if (!script && equal(name, "start") && is_regular_file(path_join(project, "server.js")))
        script = "node server.js";
    if (!script)
        return NULL;
    const char *pre = json_string_value(json_object_get(scripts, format("pre%s", name)));
    const char *post = json_string_value(json_object_get(scripts, format("post%s", name)));
    return format("%s%s%s \"$@\"%s%s", or_else(pre, ""), pre ? "\n" : "", script, post ? "\n" : "", or_else(post, ""));
}

struct launch npm_launch(struct scope *scope, struct strings words)
{
    struct launch launch = {.opaque = true};
    const bool npx = equal(path_name(words.items[0]), "npx"), npm = equal(path_name(words.items[0]), "npm");
    words = words_from(words, 1);
    if (!take_options(scope, &words))
        return launch;
    const char *verb = words.count ? words.items[0] : "install";
    if (npx)
        verb = "exec";
    const bool program = has_word("exec x", verb), named = has_word("run run-script", verb);
    launch.installs = has_word("install i ci add update rebuild", verb);
    if (!npx && (program || named))
        words = words_from(words, 1);
    if (launch.installs || !take_options(scope, &words) || !words.count ||
        (npm && !program && !named && !has_word("start test", verb)))
        return launch;
    const char *name = words.items[0];
    struct strings arguments = words_from(words, 1);
    if (npm && !program && !take_options(scope, &arguments))
        return launch;
    const char *project = npm_project(scope->cwd), *script = project && !program ? script_named(project, name) : NULL;
    put_programs_on_path(scope, or_else(project, scope->cwd));
    if (script) {
        scope->cwd = project;
        launch.words = split("/bin/sh -c", " ");
        PUSH(launch.words, script);
        PUSH(launch.words, "sh");
        EACH (argument, arguments)
            PUSH(launch.words, *argument);
    } else if (program || !npm) {
        const struct entry entry = scope_entry(scope);
        launch.installs = !entry_search(&entry, name); /* npx then downloads it */
        if (!launch.installs)
            launch.words = words;
    }
    return launch;
}
