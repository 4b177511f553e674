#include "confined/inspect/command/follower.h"

#include <stdlib.h>
#include <string.h>

#include "confined/inspect/command/builtins.h"
#include "confined/inspect/command/identity.h"
#include "confined/inspect/map.h"
#include "confined/inspect/node/application.h"
#include "confined/inspect/readable.h"

enum {
    MOST_PROGRAMS = 32,
    MOST_NOTED = 8,
    MOST_HOOKS_ASKED = 16,
    MOST_IDENTIFIED = 64
};

void follower_note(struct strings *list, const char *text)
{
    if (list->count < MOST_NOTED)
        strings_add_once(list, text);
}

void follower_lose(struct follower *follower, const char *why)
{
    follower->opaque = true;
    follower_note(&follower->command.lost, why);
}

void follower_miss(struct follower *follower, const char *name)
{
    follower->command.names_nvcc |= equal(name, "nvcc");
    follower_note(&follower->command.lost, format("%s, which is not in the image", name));
}

void follower_add_obstacle(struct follower *follower, struct obstacle obstacle, enum truth reached)
{
    obstacle.sure = reached == YES;
    if (!follower->command.obstacle.path)
        follower->command.obstacle = obstacle;
}

static bool conda_installed(const char *hook)
{
    const char *prefix = path_parent(path_parent(path_parent(path_parent(hook))));
    const char *listed = format("\"etc/conda/activate.d/%s\"", path_name(hook));
    const struct strings records = paths_matching(path_join(prefix, "conda-meta/*.json"));
    bool found = false;
    for (size_t i = 0; i < records.count && !found; i++) {
        char *text = file_text(records.items[i], READABLE_RECORD_BYTES);
        found = text && strstr(text, listed);
        free(text);
    }
    return found;
}

/* A package's activation script is trusted to set up that package. One that the image's maker wrote may do anything. */
static void lose_in_hook(struct follower *follower, const char *why)
{
    const char *hook = follower->hook;
    follower->hook = NULL;
    if (hook && follower->options->scan.folder &&
        (follower->hooks_asked++ >= MOST_HOOKS_ASKED || !conda_installed(hook)))
        follower_lose(follower, format("%s (in %s)", why, hook));
}

void follower_lose_variables(struct follower *follower, const char *why)
{
    follower->image_may_differ = follower->variables_may_differ = true;
    if (follower->setup_depth > follower->profile_depth) {
        lose_in_hook(follower, why);
        return;
    }
    follower->variables_lost = follower->unsettled = true;
    follower_lose(follower, why);
}

struct entry follower_entry(const struct follower *follower, const struct scope *scope, struct strings words)
{
    struct entry entry = scope_entry(scope);
    entry.options.args = words;
    entry.options.capabilities = follower->options->capabilities;
    entry.options.scan = follower->options->scan;
    entry.opaque = follower->opaque;
    entry.unsettled = follower->unsettled;
    entry.synced = follower->synced;
    return entry;
}

/* Whether an unknown folder on PATH could hide this program, or one on PYTHONPATH could hide its packages. */
static bool may_be_another(const struct entry *entry)
{
    const char *search = or_else(entry_variable(entry, "PATH"), ""), *own = strstr(search, path_parent(entry->program));
    return (!strchr(entry->options.args.items[0], '/') && own &&
            !is_known(copy_part(search, (size_t)(own - search)))) ||
           (entry->python && !is_known(or_else(entry_variable(entry, "PYTHONPATH"), "")));
}

bool follower_recognises(struct follower *follower, const char *path)
{
    bool is_new;
    void **shown = map_slot(&follower->identities, path, &is_new);
    if (is_new && follower->identified++ < MOST_IDENTIFIED && identity_is_confirmed(path))
        *shown = follower;
    return *shown != NULL;
}

void follower_trust_name(struct follower *follower, const char *path)
{
    if (path && !follower_recognises(follower, path))
        follower_lose(follower, format("what %s does: neither the file nor a package's record shows that it is the "
                                       "usual %s",
                                       path, path_name(path)));
}

void follower_add_program(struct follower *follower, struct entry entry, const char *path, enum truth reached)
{
    entry.program = path;
    entry.python = is_python_name(path_name(path));
    if (entry.python || entry_is_node(&entry))
        follower_trust_name(follower, path);
    entry.opaque |= follower->opaque;
    const bool unsure = may_be_another(&entry);
    if (unsure || !is_known(or_else(entry_variable(&entry, "LD_LIBRARY_PATH"), "")) ||
        !is_known(or_else(entry_variable(&entry, "LD_PRELOAD"), "")))
        follower_lose(follower, "a search path that a script works out as it runs");
    entry.sure = reached == YES && !unsure && !(follower->variables_lost && !strchr(entry.options.args.items[0], '/'));
    if (follower->command.programs.count < MOST_PROGRAMS)
        PUSH(follower->command.programs, entry);
    else
        follower_lose(follower, format("the programs that a script starts after its first %d", MOST_PROGRAMS));
}
