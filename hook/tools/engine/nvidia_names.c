#include "tools/engine/nvidia_names.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"

/* The CDI specs of NVIDIA's device plugin and GPU Operator name their hooks in USUAL_FOLDER. EARLIER_FOLDER comes
 * before it on PATH. */
#define USUAL_FOLDER "/usr/bin"
#define EARLIER_FOLDER "/usr/local/bin"

static bool is_our_link(const struct change *link)
{
    return link && link->current && !link->base;
}

const char *nvidia_name_rival(const struct changes *changes, const char *name)
{
    const struct strings found = programs_in(SYSTEM_PATH, name);
    EACH (path, found) {
        /* /bin is usually a link to /usr/bin. */
        const char *plain = path_join(or_else(path_real(path_parent(*path)), path_parent(*path)), name);
        if (!program_is_self(*path) && !is_our_link(changes_find(changes, *path)) &&
            !is_our_link(changes_find(changes, plain)))
            return *path;
    }
    return NULL;
}

/* A link that was made in the node's image stays, although its folder is read-only now. */
static bool is_free(const struct change *link)
{
    if (link->base)
        return program_is_self(link->path);
    return link->current || access(path_parent(link->path), W_OK) == 0 || errno != EROFS;
}

static bool any_replaces(const struct wiring *wiring)
{
    const engine_uses uses = wiring_uses(wiring);
    EACH (use, uses)
        if (use->options.replace)
            return true;
    return false;
}

bool nvidia_name_link(struct wiring *wiring, const char *name, const char **path, struct error *error)
{
    if (wiring->engine->per_user) { /* the links are root's to make */
        *path = program_is_self(program_find(name)) ? program_find(name) : NULL;
        return true;
    }
    struct change *usual = changes_file(&wiring->shared, path_join(USUAL_FOLDER, name), CHANGE_LINK, error);
    struct change *earlier = changes_file(&wiring->shared, path_join(EARLIER_FOLDER, name), CHANGE_LINK, error);
    if (!usual || !earlier)
        return false;
    const char *rival = nvidia_name_rival(&wiring->shared, name);
    const bool in_usual = !rival && is_free(usual);
    /* An existing link in EARLIER_FOLDER stays even after NVIDIA's program is gone, since running containers were
     * started through it. */
    const bool in_earlier = is_free(earlier) && (rival ? any_replaces(wiring) && !path_within(rival, "/usr/local")
                                                       : !in_usual || is_our_link(earlier));
    usual->wanted = usual->base;
    earlier->wanted = earlier->base;
    if (in_earlier)
        *path = earlier->path;
    else
        *path = in_usual ? usual->path : NULL;
    return (!in_usual ||
            changes_link(&wiring->shared, usual->path, or_else(usual->base, program_self()), NULL, error)) &&
           (!in_earlier ||
            changes_link(&wiring->shared, earlier->path, or_else(earlier->base, program_self()), NULL, error));
}

bool nvidia_names_plan(struct wiring *wiring, struct error *error)
{
    struct strings names = split(NVIDIA_RUNTIME " " NVIDIA_CLI " " NVIDIA_CDI_HOOK " " NVIDIA_CTK, " ");
    /* Docker may have asked for one more. */
    EACH (file, wiring->shared.files)
        if (starts_with(path_name((*file)->path), NVIDIA_RUNTIME "."))
            strings_add_once(&names, path_name((*file)->path));
    EACH (name, names)
        if (!nvidia_name_link(wiring, *name, &(const char *){NULL}, error))
            return false;
    return true;
}

bool nvidia_runtime_goes(const struct wiring *wiring, const char *program)
{
    if (wiring->purpose != WIRING_UNDO || !program || !starts_with(path_name(program), NVIDIA_RUNTIME))
        return false;
    return strchr(program, '/') ? is_our_link(changes_find(&wiring->shared, program))
                                : is_our_link(changes_find(&wiring->shared, program_find(program))) &&
                                      !nvidia_name_rival(&wiring->shared, program);
}

/* Whether the runtime's program will be our link, as when NVIDIA's packages were removed and left their entry in the
 * engine's settings. */
static bool leads_to_our_link(struct wiring *wiring, const char *holder)
{
    const char *link = NULL;
    if (!equal(path_name(holder), NVIDIA_RUNTIME) ||
        !nvidia_name_link(wiring, NVIDIA_RUNTIME, &link, &(struct error){0}))
        return false;
    const struct change *named = changes_find(&wiring->shared, holder);
    return strchr(holder, '/') ? named && named->wanted && !named->base : link != NULL;
}

bool nvidia_runtime_is_free(struct wiring *wiring, const char *holder, bool is_default, const char *path)
{
    if (!holder || wiring->options.replace || is_our_wrapper(holder))
        return true;
    struct wiring_options replacing = wiring->options;
    replacing.replace = true;
    if (leads_to_our_link(wiring, holder) || is_our_program(holder)) {
        PUSH(wiring->effects,
             format("The runtime nvidia now runs gpu-hook, so its entry can stay; %s would rewrite it.",
                    wiring_command(wiring, replacing)));
        return false;
    }
    const bool gone = strchr(holder, '/') ? !is_regular_file(holder) : !program_find(holder);
    const bool fatal = gone && is_default && !wiring->options.make_default;
    findings_add(&wiring->findings, (struct finding){
                                        .id = "runtime-conflict",
                                        .severity = fatal ? SEVERITY_REFUSAL : SEVERITY_WARNING,
                                        .summary = format("%s's %sruntime \"" NVIDIA_RUNTIME_NAME "\" still runs %s%s",
                                                          wiring->engine->name, fatal ? "default " : "", holder,
                                                          gone ? ", which is not installed" : ""),
                                        .need = "gpu-hook for the containers that name that runtime",
                                        .have = format("%s in %s", holder, path),
                                        .fix = format("%stake the name over with %s",
                                                      fatal ? "" : "name the runtime \"" RUNTIME_NAME "\" instead, or ",
                                                      wiring_command(wiring, replacing)),
                                    });
    return false;
}
