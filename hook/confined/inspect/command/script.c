#include "confined/inspect/command/script.h"

#include <ctype.h>
#include <string.h>

#include "confined/inspect/command/absent.h"
#include "confined/inspect/command/activate.h"
#include "confined/inspect/command/builtins.h"
#include "confined/inspect/command/follower.h"
#include "confined/inspect/command/profiles.h"
#include "confined/inspect/command/wrappers.h"

void script_enter(struct shell *shell, const char *prefix, enum truth reached)
{
    struct follower *follower = shell->context;
    const char *manifest = prefix ? pixi_activation(prefix) : NULL;
    if (manifest)
        follower_lose_variables(follower, format("what the activation in %s sets", manifest));
    follower->opaque = true;
    follower->setup_depth++;
    if (prefix)
        activate(shell, prefix, reached);
    follower->setup_depth--;
    if (!prefix)
        follower_lose(follower, "an environment that the command asks for, and that is not in the image");
}

/* bash also looks for a script on PATH. */
static void miss_script(const struct shell *shell, const char *name, enum truth reached)
{
    if (strchr(name, '/') || !scope_search(&shell->scope, name))
        absent_script(shell, name, reached);
    follower_miss(shell->context, scope_path(&shell->scope, name));
}

/* Records a construct that the shell lacks. It is an obstacle only if nothing came before it: an earlier program may
 * never return, and code that was not followed may have defined the missing command. */
static void reject_construct(const struct shell *shell, const char *construct, bool ends)
{
    struct follower *follower = shell->context;
    const struct command *command = &follower->command;
    const char *script = shell->scope.script, *name = dialect_name(shell->dialect);
    if (ends && !follower->setup_depth && !command->programs.count && !command->lost.count &&
        !scope_search(&shell->scope, construct))
        follower_add_obstacle(follower,
                              (struct obstacle){script && *script == '/' ? script : "sh -c", .construct = construct,
                                                .shell = name, .final = true},
                              YES);
    follower_lose(follower, format("what a script does after `%s`, which its shell, %s, lacks", construct, name));
}

/* Records a variable that is required and unset. Two kinds are ignored: those that shells, engines and activation
 * scripts set themselves, and lower-case names, which may be set by arithmetic that is not followed. */
static void miss_variable(const struct shell *shell, const char *name, bool ends)
{
    static const char *const families[] = {"_",      "BASH", "CONDA", "IFS",  "MAMBA",
                                           "NVIDIA", "PIXI", "PS",    "TERM", "VIRTUAL"};
    struct follower *follower = shell->context;
    const struct command *command = &follower->command;
    const char *script = shell->scope.script;
    EACH_IN_ARRAY (family, families)
        if (starts_with(name, *family))
            return;
    if (islower((unsigned char)*name))
        return;
    if (ends && !follower->setup_depth && !follower->variables_may_differ && !command->programs.count &&
        !command->lost.count)
        follower_add_obstacle(
            follower, (struct obstacle){script && *script == '/' ? script : "sh -c", .variable = name, .final = true},
            YES);
    follower_lose(follower, format("whether a script stops at $%s, which is not seen to be set", name));
}

void script_run(const struct shell *outer, struct strings words, enum truth reached)
{
    struct follower *follower = outer->context;
    const struct entry entry = scope_entry(&outer->scope);
    struct shell shell = {{entry.options.env, .cwd = outer->scope.cwd, .uid = outer->scope.uid},
                          outer->run,
                          outer->lose,
                          follower,
                          outer->budget,
                          outer->depth + 1,
                          .continues = YES,
                          .writes = &follower->image_may_differ,
                          .reject = reject_construct};
    if (follower->options->scan.folder) {
        shell.dialect = dialect_of(entry_search(&entry, words.items[0]));
        shell.miss_variable = miss_variable;
        shell.crlf_file = &follower->crlf_file;
    }
    if (equal(path_name(words.items[0]), "bash")) {
        scope_set(&shell.scope, "BASH", "/bin/bash", false);
        scope_set(&shell.scope, "BASH_VERSION", "5", false);
        if (shell.scope.uid != UNKNOWN_UID) {
            scope_set(&shell.scope, "UID", format("%u", shell.scope.uid), false);
            scope_set(&shell.scope, "EUID", format("%u", shell.scope.uid), false);
        }
    }
    struct shell_start start = {path_name(words.items[0])};
    bool text = false;
    follower->image_may_differ |= has_word("zsh ksh", start.name); /* they have many more commands of their own */
    for (words = words_from(words, 1); words.count && *words.items[0] && strchr("-+", *words.items[0]);) {
        const char *option = words.items[0], *letters = option[1] == '-' ? "" : option;
        text = text || strchr(letters, 'c');
        start.login |= strchr(letters, 'l') || equal(option, "--login");
        start.interactive |= strchr(letters, 'i') != NULL;
        start.no_profile |= equal(option, "--noprofile");
        start.no_rc |= equal(option, "--norc");
        shell.stops_on_error |= *letters == '-' && strchr(letters, 'e');
        shell.stops_on_unset |= *letters == '-' && strchr(letters, 'u');
        shell.exports_all |= *letters == '-' && strchr(letters, 'a');
        const bool names_rc = has_word("--rcfile --init-file", option) && words.count > 1;
        if (names_rc)
            start.rc_file = words.items[1];
        words = words_from(words, names_rc || ends_with(letters, "o") || ends_with(letters, "O") ? 2 : 1);
    }
    follower->opaque |= !text || start.login || start.interactive;
    if (!words.count && outer->stdin_redirected)
        follower_lose(follower, "what a shell reads from its input");
    follower->command.idle = !words.count && !outer->stdin_redirected;
    if (!words.count && !follower->command.programs.count)
        follower->command.main = follower_entry(follower, &shell.scope, words);
    if (!words.count)
        return;
    scope_set(&shell.scope, "HOME", entry_home(&entry), false);
    scope_set(&shell.scope, "PATH", or_else(entry_variable(&entry, "PATH"), USUAL_PATH), true);
    profiles_read(&shell, &start);
    shell.vital = outer->vital;
    const char *first = words.items[0];
    if (text)
        shell.scope.script = words.count > 1 ? words.items[1] : "sh";
    else
        shell.scope.script = scope_path(&shell.scope, first);
    shell.scope.arguments = words_from(words, text ? 2 : 1);
    /* A shell treats a CR as part of a line's last word. That breaks some lines and not others, so the failure is
     * not certain. */
    if (!text && follower->options->scan.folder && entry_interpreter(shell.scope.script).crlf)
        follower_add_obstacle(follower, (struct obstacle){shell.scope.script, .unsettled = true}, reached);
    if (text)
        shell_follow(&shell, first, reached);
    else if (is_known(first) && source_file(&shell, shell.scope.script, reached))
        follower_note(&follower->command.scripts, shell.scope.script);
    else if (is_known(shell.scope.script) && !is_regular_file(shell.scope.script))
        miss_script(&shell, first, reached);
    else
        follower_lose(follower, "a script that the command names, and that cannot be read");
    if (!follower->command.programs.count && !follower->command.main.program)
        follower->command.main = follower_entry(follower, &shell.scope, (struct strings){0});
}

static void run_source(struct shell *shell, struct strings words, enum truth reached)
{
    struct follower *follower = shell->context;
    const char *name = words.items[1], *path = scope_path(&shell->scope, name);
    /* A name with no slash is looked for on PATH first, and by dash nowhere else. */
    const char *on_path = strchr(name, '/') ? NULL : scope_search(&shell->scope, name);
    follower->opaque = true;
    if (shell->dialect >= DIALECT_DASH && !strchr(name, '/') && !on_path && is_regular_file(path))
        shell->reject(shell, format(". %.40s", name),
                      shell->vital && reached == YES && !shell->presumed && !follower->image_may_differ &&
                          is_known(or_else(scope_get(&shell->scope, "PATH"), "")));
    if (shell->dialect >= DIALECT_DASH && words.count > 2) /* dash ignores the arguments */
        shell->reject(shell, ". FILE ARGUMENT", false);
    path = or_else(on_path, path);
    if (ends_with(name, "/conda.sh") || ends_with(name, "/mamba.sh")) {
        /* These scripts define the shell function behind `conda activate`, which is simulated here instead. */
        if (is_known(path))
            conda_set_up(shell, path_parent(path_parent(path_parent(or_else(path_real(path), path)))), reached);
    } else if (equal(path_name(name), "activate") && words.count > 2) {
        script_enter(shell, conda_environment(&shell->scope, path, words.items[2]), reached);
    } else if (ends_with(path, "/bin/activate")) {
        script_enter(shell, is_directory(path_parent(path)) ? path_parent(path_parent(path)) : NULL, reached);
    } else {
        const struct strings arguments = shell->scope.arguments;
        if (words.count > 2)
            shell->scope.arguments = words_from(words, 2);
        /* A package's activation script is followed in the same way as when conda sources it. */
        const bool hook = ends_with(path_parent(path), "/etc/conda/activate.d");
        follower->setup_depth += hook;
        if (hook)
            follower->hook = path;
        const bool read = source_file(shell, path, reached);
        follower->setup_depth -= hook;
        if (!read) {
            absent_script(shell, name, strchr(name, '/') ? reached : MAYBE); /* a name with no slash may be on PATH */
            follower_lose_variables(
                follower, is_known(path) ? format("%s, which a script reads and which is not in the image", path)
                                         : "a file that a script reads, and whose name it works out as it runs");
        }
        if (words.count > 2)
            shell->scope.arguments = arguments;
    }
}

bool script_change_shell(struct shell *shell, struct strings words, enum truth reached)
{
    struct follower *follower = shell->context;
    const char *name = words.items[0], *verb = words.count > 1 ? words.items[1] : NULL;
    if ((equal(name, "source") || equal(name, ".")) && verb) {
        run_source(shell, words, reached);
    } else if (equal(name, "eval")) {
        const char *text = join(words_from(words, 1), " ");
        if (is_known(text))
            shell_follow(shell, text, reached);
        else
            follower_lose_variables(follower, "commands that a script works out as it runs");
    } else if (equal(name, "trap")) {
        struct shell handler = shell_fork(shell);
        const bool idle = follower->command.idle;
        handler.vital = false;
        if (verb && words.count > 2 && *verb != '-')
            shell_follow(&handler, verb, MAYBE);
        follower->command.idle = idle;
    } else if (wrapper_is_conda(path_name(name)) && equal(verb, "activate")) {
        const char *wanted = words.count > 2 && *last_of(words) != '-' ? last_of(words) : "base";
        script_enter(shell, conda_environment(&shell->scope, words.items[0], wanted), reached);
    } else {
        return equal(name, "deactivate") || (wrapper_is_conda(name) && equal(verb, "deactivate"));
    }
    return true;
}
