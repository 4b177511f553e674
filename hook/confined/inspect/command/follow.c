#include "confined/inspect/command/follow.h"

#include <string.h>

#include "confined/inspect/binaries.h"
#include "confined/inspect/command/absent.h"
#include "confined/inspect/command/activate.h"
#include "confined/inspect/command/builtins.h"
#include "confined/inspect/command/follower.h"
#include "confined/inspect/command/identity.h"
#include "confined/inspect/command/script.h"
#include "confined/inspect/command/wrappers.h"

#define MOST_WORK (2 * MIB)

enum {
    MOST_STEPS = 16,
    MOST_BUILDS = 8,
    LOOKUP_COST = 2048
};

/* A shell's own commands that change nothing which matters here, and those that only start another command. */
static const char idle_builtins[] =
    ": break disown echo false hash jobs kill printf pwd shopt true type ulimit umask wait";
static const char starting_builtins[] = "exec command time";
/* The small tools that may make a file, or make one executable. */
static const char writing_tools[] = "awk chmod cp curl find git ln mv sed tar tee touch unzip wget";
/* These may change any variable, or the meaning of a later command. */
static const char unfollowed_builtins[] = "alias builtin coproc enable let mapfile readarray select";

/* NOLINTBEGIN(misc-no-recursion): bounded by the shell's depth */
static bool has_gpu_code(const char *path)
{
    scoped_fd const int fd = file_open_regular(path, &(struct error){0});
    struct object object;
    return fd >= 0 && object_read(fd, &object) && object_uses_gpu(&object);
}

static void add_tool(struct follower *follower, struct entry entry, enum truth reached)
{
    const struct interpreter_line line = entry_interpreter(entry.program);
    follower_add_obstacle(follower, obstacle_of(&entry, entry.program, line), reached);
    EACH (tool, follower->command.tools)
        if (equal(tool->program, entry.program))
            return;
    if (!line.words.count)
        PUSH(follower->command.tools, entry);
}

/* Whether a tool must be shown to be what its name says. `check` always needs that. A start never claims that an
 * image runs, so it needs evidence only where trusting the name could cause a refusal. */
static bool needs_evidence(const struct follower *follower, enum tool tool, const char *path)
{
    if (tool == TOOL_INSTALLER) /* an installer leaves a gap either way */
        return false;
    if (follower->options->scan.folder)
        return true;
    if (tool == TOOL_UTILITY)
        return !is_in_system_folder(path);
    return tool == TOOL_SHELL || !wrapper_is_opaque(path_name(path));
}

/* Classifies a command by its name. TOOL_NONE means an ordinary program, whose file is to be inspected. */
static enum tool identify(const struct shell *shell, struct strings words, enum truth reached)
{
    struct follower *follower = shell->context;
    const char *name = words.items[0];
    const enum tool tool = is_known(name) ? tool_named(words) : TOOL_NONE;
    const bool whole = follower->options->scan.folder != NULL;
    if (!tool || (tool == TOOL_UTILITY && !whole && !strchr(name, '/')))
        return tool;
    struct entry entry = follower_entry(follower, &shell->scope, (struct strings){0});
    const char *path = entry.program = entry_search(&entry, name);
    if (!path) {
        if (whole && !tool_is_mounted(path_name(name)))
            absent_program(shell, name, reached);
        return tool;
    }
    if (has_gpu_code(path))
        return TOOL_NONE;
    if (needs_evidence(follower, tool, path) && !follower_recognises(follower, path)) {
        const bool script = entry_interpreter(path).words.count > 0;
        if (tool == TOOL_UTILITY && script) /* its own text says what it does */
            return TOOL_NONE;
        follower_trust_name(follower, path);
        if (tool == TOOL_UTILITY)
            return TOOL_NONE;
    }
    if (whole)
        add_tool(follower, entry, reached);
    return tool;
}

/* For a command whose result is simulated instead of followed: checks that the program is what its name says. */
static void check_simulated_tool(const struct shell *shell, const char *name)
{
    struct follower *follower = shell->context;
    if (!follower->options->scan.folder || follower->setup_depth || !is_known(name) || has_word(idle_builtins, name))
        return;
    const struct entry entry = scope_entry(&shell->scope);
    follower_trust_name(follower, entry_search(&entry, name));
}

static struct strings run_wrapper(struct shell *shell, struct strings words)
{
    struct follower *follower = shell->context;
    const struct launch launch = wrapper_unwrap(&shell->scope, words);
    follower->opaque |= launch.opaque;
    follower->unsettled |= launch.installs;
    follower->command.installs |= launch.installs;
    follower->image_may_differ |= launch.opaque && !launch.exact;
    follower->synced |= launch.syncs;
    shell->stops_on_unset = false;
    shell->dialect = DIALECT_BASH; /* a launcher has a shell of its own for activation scripts */
    const char *unread = launch.activates ? launcher_variables(&shell->scope, path_name(words.items[0])) : NULL;
    if (unread)
        follower_lose_variables(follower, format("the variables that %s sets", unread));
    if (launch.activates)
        script_enter(shell, launch.prefix, YES);
    if (!launch.words.count && launch.opaque)
        follower_lose(follower,
                      format("what %s %s", path_name(words.items[0]), launch.installs ? "installs" : "starts"));
    return launch.words;
}

static void follow(const struct shell *outer, struct strings settings, struct strings words, enum truth reached);

/* A script may choose among builds by a part of a folder's name, as in bin.$SIMD/gmx. Each is then possible. */
static void run_builds(const struct shell *shell, struct strings words)
{
    const char *name = words.items[0], *unknown = strchr(name, *UNKNOWN_TEXT);
    const bool partial = *name == '/' && unknown && unknown[-1] != '/' && is_known(unknown + 1) && strchr(unknown, '/');
    const struct strings builds =
        partial ? paths_matching(format("%.*s*%s", (int)(unknown - name), name, unknown + 1)) : (struct strings){0};
    if (!builds.count || builds.count > MOST_BUILDS) {
        follower_lose(shell->context, "a program whose name a script works out as it runs");
        return;
    }
    EACH (build, builds) {
        struct strings own = {0};
        EACH (word, words)
            PUSH(own, own.count ? *word : *build);
        if (is_known(*build))
            follow(shell, (struct strings){0}, own, MAYBE);
    }
}

/* Python and Node fail without the source that they are given, as a shell does without its script. */
static void check_source(const struct shell *shell, const struct entry *entry, const char *program, enum truth reached)
{
    struct strings words = words_from(entry->options.args, 1);
    while (words.count && has_word("-u -B -O -OO -s -E -I", words.items[0]))
        words = words_from(words, 1);
    const char *suffix = words.count ? strrchr(words.items[0], '.') : NULL;
    const bool python = is_python_name(path_name(program));
    const bool node = equal(path_name(program), "node");
    if (!suffix || !((python && equal(suffix, ".py")) || (node && has_word(".js .mjs .cjs", suffix))))
        return;
    /* A path directly under "/" usually means that the image sets no working folder, and the user will. Such a
     * source is reported only if a top-level folder has a file of that name. */
    const char *path = entry_path(entry, words.items[0]);
    const bool placed = !equal(path_parent(path), "/") || paths_matching(format("/*%s", path)).count;
    if (placed && !is_regular_file(path) && follower_recognises(shell->context, program))
        absent_script(shell, words.items[0], reached);
}

/* Gives the command line of a script's interpreter, or none. */
static struct strings run_file(const struct shell *shell, struct strings words, enum truth reached)
{
    struct follower *follower = shell->context;
    struct entry entry = follower_entry(follower, &shell->scope, words);
    const char *path = entry_search(&entry, words.items[0]);
    if (!path) {
        if (reached == YES && !follower->opaque && !entry.unsettled && equal(path_name(words.items[0]), "nvcc"))
            follower->command.absent_nvcc = words;
        follower->opaque = true;
        absent_program(shell, words.items[0], reached);
        return (struct strings){0};
    }
    const struct interpreter_line line = entry_interpreter(path);
    struct strings next = line.words;
    struct obstacle obstacle = obstacle_of(&entry, path, line);
    obstacle.final = shell->vital && !follower->image_may_differ && !follower->command.programs.count;
    follower_add_obstacle(follower, obstacle, reached);
    entry.stdin_redirected = shell->stdin_redirected;
    if (!next.count && follower->options->scan.folder)
        check_source(shell, &entry, path, reached);
    if (!next.count)
        follower_add_program(follower, entry, path, reached);
    for (size_t i = 0; next.count && i < words.count; i++)
        PUSH(next, i ? words.items[i] : path);
    return next;
}

/* Follows one step of a command, such as a wrapper. `shell` is the process's own copy. Returns the command that is
 * started next, or no words. */
static struct strings step(struct shell *shell, struct strings words, enum truth reached, bool by_shell)
{
    struct follower *follower = shell->context;
    const char *name = path_name(words.items[0]);
    if (by_shell && has_word(idle_builtins, words.items[0]))
        return (struct strings){0};
    const bool starts = by_shell && has_word(starting_builtins, words.items[0]);
    const enum tool tool = starts ? TOOL_WRAPPER : identify(shell, words, reached);
    follower->command.idle = tool == TOOL_UTILITY && reached == YES && has_word("sleep tail", name);
    follower->image_may_differ |= tool == TOOL_UTILITY && has_word(writing_tools, name);
    follower->made_folder |= equal(name, "mkdir");
    if (tool == TOOL_WRAPPER)
        return run_wrapper(shell, words);
    if (tool == TOOL_NONE && is_known(words.items[0]) && *words.items[0])
        return run_file(shell, words, reached);
    if (tool == TOOL_NONE) {
        run_builds(shell, words);
    } else if (tool == TOOL_SHELL) {
        script_run(shell, words, reached);
    } else if (tool == TOOL_INSTALLER) {
        follower->unsettled = follower->command.installs = true;
        follower_note(&follower->command.lost, format("what %s installs", name));
    } else if (equal(name, "ldconfig")) {
        follower->unsettled |= !strings_contain(words, "-p");
    } else if (follower->commands <= 1) {
        follower->command.main = follower_entry(follower, &shell->scope, words);
        follower->command.main.program = entry_search(&follower->command.main, words.items[0]);
    }
    return (struct strings){0};
}

static void follow(const struct shell *outer, struct strings settings, struct strings words, enum truth reached)
{
    struct shell shell = shell_fork(outer);
    struct follower *follower = outer->context;
    const bool unhindered = !follower->command.obstacle.path;
    /* A script may go on after a command that fails. */
    follower->command.obstacle.sure &= !follower->past_obstacle || follower->command.obstacle.final;
    const size_t cost = LOOKUP_COST + shell.scope.inherited.count * sizeof(struct variable);
    EACH (setting, settings)
        scope_assign(&shell.scope, *setting, true);
    for (unsigned steps = 0; words.count && steps < MOST_STEPS && (*shell.budget || !shell.depth); steps++) {
        budget_spend(shell.budget, cost);
        words = step(&shell, words, reached, shell.depth && !steps);
    }
    if (words.count && *shell.budget)
        follower_lose(follower, format("what the command starts behind more than %d wrappers", MOST_STEPS));
    if (shell.scope.full)
        follower_lose_variables(follower, "the variables of a script that sets too many");
    follower->past_obstacle |= unhindered && follower->command.obstacle.path;
}

/* Follows a command within $(...). A `python -c` there only computes a value, so it does not count as a program. */
static void run_for_output(struct shell *shell, struct strings settings, struct strings words)
{
    const struct follower *follower = shell->context;
    const char *output = wrapper_output(&shell->scope, words);
    shell->output = format("%.4096s%s", shell->output, output);
    if (is_known(output) || (is_python_name(path_name(words.items[0])) && strings_contain(words, "-c")))
        check_simulated_tool(shell, words.items[0]);
    else if (!follower->setup_depth)
        follow(shell, settings, words, MAYBE);
}

static void lose_construct(struct shell *shell, const char *what)
{
    follower_lose_variables(shell->context, what);
}

/* Reports the folder of a `cd` as missing, if the script cannot go on without it. */
static void check_folder(const struct shell *shell, enum truth reached)
{
    struct follower *follower = shell->context;
    const char *folder = shell->scope.cwd;
    if (follower->options->scan.folder && shell->vital && reached == YES && !follower->made_folder &&
        !follower->image_may_differ && !follower->command.programs.count && is_known(folder) &&
        !path_is_kernels(folder) && !is_directory(folder))
        follower_miss(follower, folder);
}

static enum truth run_in_shell(struct shell *shell, struct strings settings, struct strings words, enum truth reached)
{
    struct follower *follower = shell->context;
    const char *name = words.items[0];
    enum truth result;
    follower->opaque |= !shell->output && ++follower->commands > 1;
    if (follower->profile_depth && equal(name, "alias")) {
        EACH (word, words)
            if (strchr(*word, '=') && budget_spend(shell->budget, follower->aliases.count))
                strings_add_once(&follower->aliases, copy_part(*word, strcspn(*word, "=")));
        return YES;
    }
    if (!follower->setup_depth && strings_contain(follower->aliases, name))
        lose_construct(shell, format("the alias that a profile gives `%s`", name));
    if (equal(name, "export") && values_after(words, UNKNOWN_TEXT).count)
        follower_lose_variables(follower, "variables that a script works out as it runs");
    if (equal(name, "exit") && reached == YES && !shell->output && words.count > 1 && is_known(words.items[1]) &&
        !equal(words.items[1], "0"))
        follower_note(&follower->command.lost,
                      format("what would follow the `exit %.8s` that a script is sure to reach", words.items[1]));
    if (has_word(unfollowed_builtins, name) || (equal(name, "printf") && strings_contain(words, "-v"))) {
        lose_construct(shell, format("what a script does with `%s`", name));
        return MAYBE;
    }
    if (builtin_run(shell, words, reached, &result)) {
        if (!has_word("[ test", name) && tool_named(words) == TOOL_UTILITY) /* dirname, which and their like */
            check_simulated_tool(shell, name);
        if (equal(name, "cd"))
            check_folder(shell, reached);
        return result;
    }
    if (shell->output) {
        run_for_output(shell, settings, words);
        return MAYBE;
    }
    if (script_change_shell(shell, words, reached))
        return YES;
    if (follower->setup_depth)
        return MAYBE;
    follow(shell, settings, words, reached);
    if (equal(name, "exec") && words.count > 1 && !shell->forked)
        shell->continues = reached == YES ? NO : MAYBE;
    if (equal(name, "true") || equal(name, ":"))
        return YES;
    return equal(name, "false") ? NO : MAYBE;
}
/* NOLINTEND(misc-no-recursion) */

struct command command_follow(const struct image_options *options)
{
    struct follower follower = {.options = options, .budget = MOST_WORK};
    const struct shell start = {{options->env, .cwd = or_else(options->cwd, "/"), .uid = options->uid},
                                run_in_shell,
                                lose_construct,
                                &follower,
                                &follower.budget,
                                .continues = YES,
                                .vital = true};
    struct command *command = &follower.command;
    command->idle = !options->args.count;
    command->main = follower_entry(&follower, &start.scope, (struct strings){0});
    follow(&start, (struct strings){0}, options->args, YES);
    if (!follower.budget)
        follower_lose(&follower, "the rest of a script that is too long");
    if (follower.crlf_file)
        follower_note(&command->lost, format("the effect of the Windows line endings in %s", follower.crlf_file));
    /* In a script of several commands, a program may only prepare for a later one, so it is marked opaque. Python is
     * assumed to do the real work. */
    EACH (program, command->programs)
        program->opaque |= follower.commands > 1 && !program->python;
    if (command->programs.count)
        command->main = command->programs.items[command->programs.count - 1];
    else
        command->main.opaque = follower.opaque;
    return *command;
}
