#include "root/route/typed.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/process.h"
#include "root/request/bundle.h"
#include "root/request/hook_entries.h"
#include "root/request/origins.h"
#include "root/request/word_list.h"

#define MOST_COMMAND_LINE (2 * MIB)

/* What follows the image's name is the container's command, and no option of Podman's. */
static struct strings without_command(struct strings arguments, struct strings command)
{
    while (arguments.count && equal(last_of(arguments), last_of(command))) {
        arguments.count--;
        command.count--;
    }
    return arguments;
}

/* The value that the argument at `at` gives to --env, --build-arg or --annotation, or NULL. */
static const char *assignment_at(struct strings arguments, size_t at)
{
    static const char *const options[] = {"--env", "--build-arg", "--annotation"};
    const char *argument = arguments.items[at];
    const char *next = at + 1 < arguments.count ? arguments.items[at + 1] : NULL;
    const char *rest = NULL;
    if (argument[0] == '-' && argument[1] != '-')
        rest = after(argument + 1 + strspn(argument + 1, "ditPq"), "e"); /* as in -ite */
    if (rest && *rest && *rest != '=')
        return rest;
    EACH_IN_ARRAY (option, options)
        rest = or_else(rest, after(argument, *option));
    return equal(rest, "") ? next : after(rest, "=");
}

/* With these, the command line does not show every variable. */
static bool hides_variables(const char *argument)
{
    return starts_with(argument, "--env-file") || starts_with(argument, "--env-host") ||
           starts_with(argument, "--build-arg-file");
}

/* With --requires, the same process starts other containers, for which its options were not meant. */
static bool makes_one_container(struct strings arguments)
{
    EACH (argument, arguments)
        if (starts_with(*argument, "--requires"))
            return false;
    /* The first of these words is the command. A later one may be a container's name, as in `podman start build`. */
    EACH (argument, arguments) {
        if (equal(*argument, "run") || equal(*argument, "build") || equal(*argument, "bud"))
            return true;
        if (strings_contain(split("start,restart,init,restore,play", ","), *argument))
            return false;
    }
    return false;
}

/* A later start, by `podman start` or a restart policy, finds the first one's hook entry still in the bundle. */
static struct strings typed_before(const struct container *container)
{
    struct container earlier;
    if (engine_of(container) != ENGINE_PODMAN ||
        !container_from_bundle(container->bundle, &earlier, &(struct error){0}))
        return split(TYPED_MORE, ",");
    const char *typed = TYPED_MORE;
    size_t i;
    json_t *hook;
    json_array_foreach (json_at(earlier.config, "hooks.prestart"), i, hook)
        typed = or_else(last_of(hook_entry_values(hook, OPTION_TYPED)), typed);
    return split(typed, ",");
}

const char *typed_words(const struct container *container, pid_t podman)
{
    const struct strings arguments =
        without_command(process_strings(podman, "cmdline", MOST_COMMAND_LINE), container->args);
    if (!makes_one_container(arguments))
        return join(typed_before(container), ",");

    const struct strings words = device_request_names(container);
    struct strings typed = {0};
    for (size_t at = 0; at < arguments.count; at++) {
        const char *assignment = assignment_at(arguments, at);
        if (hides_variables(arguments.items[at]) || ends_with(assignment, "*"))
            strings_add_once(&typed, TYPED_MORE);
        /* A name alone passes Podman's own variable on, if Podman has one. */
        if (strings_contain(words, assignment))
            assignment =
                format("%s=%s", assignment,
                       or_else(env_value(process_strings(podman, "environ", MOST_COMMAND_LINE), assignment), ""));
        EACH (name, words) {
            const char *value = after(after(assignment, *name), "=");
            const char *in_force =
                or_else(container_annotation(container, *name), container_variable(container, *name));
            struct word_list asked = {0};
            list_add_value(&asked, *name, value_as_meant(value));
            if (value && equal(value_as_meant(value), in_force))
                strings_add_once(&typed, *name);
            else if (list_asks(&asked))
                strings_add_once(&typed, format(TYPED_LOST "%s", *name));
        }
    }
    return join(typed, ",");
}

/* The builder runs a copy of itself, which runs the runtime. */
pid_t typed_builder(void)
{
    const char *status = file_text(format("/proc/%d/status", getppid()), MIB);
    uint64_t pid = 0;
    parse_number(line_value(status, "PPid", ':'), INT_MAX, &pid);
    return (pid_t)pid;
}
