#include "tools/engine/engine.h"

#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/spawn.h"
#include "base/version.h"

enum {
    CONSULT_TIMEOUT_MS = 30000
};

bool engine_installed(const struct engine *engine)
{
    return changes_recorded(engine->name) ||
           (engine->installed ? engine->installed() : engine->program && program_find(engine->program));
}

engine_uses wiring_uses(const struct wiring *wiring)
{
    engine_uses uses = {0};
    EACH (other, wiring->others)
        PUSH(uses, *other);
    if (wiring->purpose != WIRING_UNDO)
        PUSH(uses, {wiring->engine, wiring->options, wiring->nri_folder});
    return uses;
}

bool wiring_daemon(const struct wiring *wiring, struct daemon *daemon)
{
    const struct engine *engine = wiring->engine;
    const daemon_list found =
        engine->per_user ? daemons_of_user(geteuid(), engine->program) : daemons_named(engine->program, false);
    EACH (candidate, found) {
        if (!engine->is_its_daemon || engine->is_its_daemon(wiring, candidate)) {
            *daemon = *candidate;
            return true;
        }
    }
    return false;
}

struct strings wiring_arguments(const struct engine *engine, struct wiring_options options)
{
    struct strings words =
        split(format("setup %s %s %s %s %s %s", options.make_default ? "--default" : "",
                     options.replace ? "--replace" : "", options.nri ? "--nri" : "", options.cdi ? "--cdi" : "",
                     options.strategy ? "--strategy" : "", or_else(options.strategy, "")),
              " ");
    if (options.file) {
        PUSH(words, "--file");
        PUSH(words, options.file);
    }
    PUSH(words, engine->name);
    return words;
}

const char *wiring_command(const struct wiring *wiring, struct wiring_options options)
{
    return format("`gpu-hook %s`", join(wiring_arguments(wiring->engine, options), " "));
}

bool is_our_runtime_name(const char *name)
{
    return equal(name, RUNTIME_NAME) || equal(name, NVIDIA_RUNTIME_NAME);
}

/* By its name, since another copy of the program may have made the set-up. */
bool is_our_wrapper(const char *program)
{
    return program &&
           (equal(path_name(program), WRAPPER_PREFIX "runc") || equal(path_name(program), WRAPPER_PREFIX "crun"));
}

bool is_our_program(const char *program)
{
    return is_our_wrapper(program) ||
           (program && *program && program_is_self(strchr(program, '/') ? program : program_find(program)));
}

const char *wiring_wrapper(struct wiring *wiring, const char *in_use, struct error *error)
{
    const bool crun =
        ends_with(in_use, "crun") || (!equal(in_use, "runc") && !program_find("runc") && program_find("crun"));
    const char *path = format("%s/" WRAPPER_PREFIX "%s", path_parent(program_self()), crun ? "crun" : "runc");
    const char *name = crun ? "crun" : "runc", *wrapped = program_find(name);
    if (starts_with(in_use, "/") && equal(path_name(in_use), name) && !equal(path_real(in_use), path_real(wrapped)))
        findings_add(&wiring->findings,
                     (struct finding){
                         .id = "runtime-differs",
                         .severity = SEVERITY_WARNING,
                         .summary = format("gpu-hook's runtime runs the first %s on PATH, but %s uses another", name,
                                           wiring->engine->name),
                         .need = in_use,
                         .have = or_else(wrapped, format("no %s on PATH", name)),
                         .fix = format("run `ln -s %s /usr/local/sbin/` as root, and then run setup again", in_use),
                     });
    if (program_is_self(path))
        return path;
    error_set(error, false, "%s is not a link to gpu-hook: install the package, or run `make install`", path);
    return NULL;
}

void wiring_tell_of_variables(struct wiring *wiring, const char *containers)
{
    PUSH(wiring->effects, format("%s whose image sets NVIDIA_VISIBLE_DEVICES, as CUDA images do, asks for GPUs by that "
                                 "alone, and is refused if this host cannot serve it. For a job that needs no GPU, set "
                                 "NVIDIA_VISIBLE_DEVICES=void.",
                                 containers));
}

void wiring_reads_elsewhere(struct wiring *wiring, const char *theirs, const char *ours)
{
    if (!theirs || equal(path_reached(theirs), path_reached(ours)))
        return;
    struct wiring_options elsewhere = wiring->options;
    elsewhere.file = theirs;
    findings_add(&wiring->findings,
                 (struct finding){
                     .id = "engine-overridden",
                     .severity = SEVERITY_REFUSAL,
                     .summary = format("the running %s reads %s, and not %s", wiring->engine->program, theirs, ours),
                     .need = "gpu-hook's runtime in the settings that the daemon reads",
                     .have = theirs,
                     .fix = wiring->engine->settings_path
                                ? format("run %s", wiring_command(wiring, elsewhere))
                                : format("start the daemon with %s, or copy gpu-hook's file from there", ours),
                 });
}

bool fail_lost_default(const char *path, const char *name, struct error *error)
{
    return fail(error, "%s makes \"%s\" the default runtime, which this would remove; change that first", path, name);
}

struct engine_opinion engine_consult(struct strings arguments, const char *input)
{
    struct spawned result;
    struct error error;
    if (!is_regular_file(arguments.items[0]))
        return (struct engine_opinion){ENGINE_NOT_ASKED, "its program is not installed"};
    if (!spawn_and_wait(arguments, input, CONSULT_TIMEOUT_MS, &result, &error))
        return (struct engine_opinion){ENGINE_NOT_ASKED, error.message};
    if (result.status == 0)
        return (struct engine_opinion){ENGINE_ACCEPTS, result.output};
    if (strstr(result.messages, "unknown flag"))
        return (struct engine_opinion){ENGINE_NOT_ASKED, "this version cannot check them"};
    return (struct engine_opinion){ENGINE_REJECTS, or_else(last_of(split(result.messages, "\n")), "it gave no reason")};
}

const char *engine_version(const char *program, const char *argument)
{
    const struct engine_opinion said = engine_consult(arguments_of(program, argument, NULL), NULL);
    const struct strings words = split(said.verdict == ENGINE_ACCEPTS ? said.text : "", BLANKS);
    EACH (word, words) {
        const char *version = version_at(or_else(after(*word, "v"), *word));
        if (version && strchr(version, '.'))
            return version;
    }
    return NULL;
}

struct strings arguments_of(const char *program, ...)
{
    struct strings arguments = {0};
    PUSH(arguments, program);
    va_list rest;
    va_start(rest, program);
    for (const char *argument; (argument = va_arg(rest, const char *));)
        PUSH(arguments, argument);
    va_end(rest);
    return arguments;
}
