#include "confined/inspect/command/wrappers.h"

#include <string.h>

#include "confined/inspect/command/activate.h"
#include "confined/inspect/command/builtins.h"
#include "confined/inspect/command/identity.h"
#include "confined/inspect/command/npm_run.h"
#include "confined/inspect/command/users.h"

enum {
    MOST_VALUES = 64
};

static const struct wrapper {
    const char *names;
    const char *valued; /* the options that take a value */
    unsigned operands;  /* before the command */
    bool opaque;
} wrappers[] = {
    {"env", "-u --unset -C --chdir"},
    {"exec nohup command time setsid", "-a"},
    {"tini tini-static dumb-init docker-init podman-init catatonit", "-p -e -r --rewrite"},
    {"nice ionice stdbuf numactl", "-n -c -i -o -e -N -m -C -p"},
    {"timeout", "-k -s", .operands = 1},
    {"taskset", "", .operands = 1},
    {"gosu su-exec", "", .operands = 1, .opaque = true},
    {"sudo su runuser setpriv", "-u -g -D --chdir --user --group --reuid --regid --groups --inh-caps", .opaque = true},
    {"xvfb-run", "-n -s -e -f -w", .opaque = true},
    {"mpirun mpiexec srun",
     "-n -np --np -N -H -host --host -hostfile --hostfile -x -wdir --wdir -wd --chdir --bind-to -bind-to --map-by "
     "-map-by",
     .opaque = true},
};

/* Launchers choose a Python environment by their own rules. It need not be the one that the launcher itself runs in. */
static const char launchers[] = "conda mamba micromamba pixi uv uvx poetry pipenv pdm hatch tox pipx pyenv";
static const char launcher_values[] = "-n --name -p --prefix -r --root-prefix --cwd -e --environment --manifest-path "
                                      "--project --directory -C --python --with --extra --group --env-file --package";

static const char installers[] = "apk apt apt-get dnf pip pip3 yum";
static const char utilities[] =
    "[ awk basename cat chgrp chmod chown clear cp curl cut date df dirname echo egrep false find getent git grep "
    "groupadd groupmod head hostname id jq kill ldconfig ln ls mkdir mktemp mv nc nproc nvidia-smi pkill printenv "
    "printf ps pwd readlink "
    "realpath rm rmdir rocm-smi rocminfo sed seq sleep sort stat tail tar tee test touch tput tr true uname unzip "
    "useradd userdel usermod wc wget which whoami";

static const struct wrapper *wrapper_named(const char *name)
{
    EACH_IN_ARRAY (wrapper, wrappers)
        if (has_word(wrapper->names, name))
            return wrapper;
    return NULL;
}

enum tool tool_named(struct strings words)
{
    const char *name = path_name(words.items[0]);
    EACH (word, words)
        if (equal(name, "find") && has_word("-exec -execdir -ok -okdir", *word))
            return TOOL_NONE;
    if (has_word(utilities, name) || (equal(name, "xargs") && words.count == 1))
        return TOOL_UTILITY;
    if (is_shell_name(name))
        return TOOL_SHELL;
    const bool by_python = words.count > 2 && equal(words.items[1], "-m") && equal(words.items[2], "pip");
    if ((has_word(installers, name) || by_python) &&
        (strings_contain(words, "install") || strings_contain(words, "add") || strings_contain(words, "upgrade")))
        return TOOL_INSTALLER;
    return has_word(launchers, name) || is_npm_launcher(name) || wrapper_named(name) ? TOOL_WRAPPER : TOOL_NONE;
}

bool tool_is_mounted(const char *name)
{
    return has_word("docker-init podman-init nvidia-smi", name);
}

bool wrapper_is_opaque(const char *name)
{
    const struct wrapper *wrapper = wrapper_named(name);
    return !wrapper || wrapper->opaque;
}

bool wrapper_is_conda(const char *name)
{
    return has_word("conda mamba micromamba", name);
}

/* Takes the leading options off `words`. Each comes back as NAME=value, or alone. */
static void take_options(struct strings *words, const char *valued, struct strings *options)
{
    while (words->count && *words->items[0] == '-') {
        const char *option = words->items[0];
        const bool pair = words->count > 1 && has_word(valued, option);
        PUSH(*options, pair ? format("%s=%s", option, words->items[1]) : option);
        *words = words_from(*words, pair ? 2 : 1);
        if (equal(option, "--"))
            return;
    }
}

static bool names_program(const struct scope *scope, const char *prefix, const char *word)
{
    const struct entry entry = scope_entry(scope);
    return entry_search(&entry, word) || ends_with(word, ".py") ||
           (prefix && entry_search(&entry, format("%s/bin/%s", prefix, word)));
}

/* No list here has all of a launcher's options. After an unknown option, every word up to the next program is
 * assumed to be a value or another option. */
static void skip_values(const struct scope *scope, const char *prefix, struct strings options, struct strings *words)
{
    const char *last = last_of(options);
    if (!last || strchr(last, '=') || has_word("-- -m --module", last))
        return;
    for (size_t i = 0; i < words->count && i < MOST_VALUES && is_known(words->items[i]); i++) {
        if (*words->items[i] != '-' && names_program(scope, prefix, words->items[i])) {
            *words = words_from(*words, i);
            return;
        }
    }
}

static const char *option_of(struct strings options, const char *name, const char *other_name)
{
    return or_else(last_of(values_after(options, format("%s=", name))),
                   last_of(values_after(options, format("%s=", other_name))));
}

static void apply_env(struct scope *scope, struct strings options, struct launch *launch)
{
    const char *folder = option_of(options, "-C", "--chdir");
    if (strings_contain(options, "-i") || strings_contain(options, "-") ||
        strings_contain(options, "--ignore-environment")) {
        *scope = (struct scope){.script = scope->script, .cwd = scope->cwd, .uid = scope->uid};
        launch->opaque = true;
    }
    EACH (option, options) {
        const char *unset = or_else(after(*option, "--unset="), or_else(after(*option, "-u="), after(*option, "-u")));
        if (unset)
            scope_set(scope, unset, NULL, false);
    }
    if (folder)
        scope->cwd = scope_path(scope, folder);
    while (launch->words.count && scope_assign(scope, launch->words.items[0], true))
        launch->words = words_from(launch->words, 1);
}

static void apply_sudo(struct scope *scope, struct strings options, struct launch *launch)
{
    const char *user = or_else(option_of(options, "-u", "--user"), "root"),
               *folder = option_of(options, "-D", "--chdir");
    bool login = strings_contain(options, "--login");
    EACH (option, options) {
        if ((*option)[1] == '-' || strchr(*option, '='))
            continue;
        login = login || strchr(*option, 'i');
        if (ends_with(*option, "u") && launch->words.count) { /* as in -iu NAME */
            user = launch->words.items[0];
            launch->words = words_from(launch->words, 1);
        }
    }
    struct strings shell = login ? user_log_in(scope, user) : (struct strings){0};
    if (!login) {
        user_become(scope, user);
        user_make_paths_unknown(scope);
    }
    if (folder)
        scope->cwd = scope_path(scope, folder);
    apply_env(scope, (struct strings){0}, launch);
    if (shell.count) {
        PUSH(shell, "exec \"$@\"");
        PUSH(shell, "sh");
        EACH (word, launch->words)
            PUSH(shell, *word);
    }
    if (login && launch->words.count)
        launch->words = shell;
}

/* The options with which the other wrappers change the user, the variables or the working folder. */
static void apply_options(struct scope *scope, const char *name, struct strings options)
{
    const char *user = has_word("runuser setpriv", name)
                           ? or_else(option_of(options, "-u", "--user"), option_of(options, "--reuid", "--ruid"))
                           : NULL;
    const char *folder = or_else(option_of(options, "-wdir", "--wdir"), option_of(options, "-wd", "--chdir"));
    const struct strings settings = values_after(options, "-x=");
    if (user && equal(name, "setpriv"))
        scope->uid = entry_account(user).uid;
    else if (user)
        user_become(scope, user);
    if (folder)
        scope->cwd = scope_path(scope, folder);
    EACH (setting, settings)
        scope_assign(scope, *setting, true);
    bool unfollowed = equal(name, "exec") && (strings_contain(options, "-c") || strings_contain(options, "-l"));
    EACH (option, options)
        unfollowed = unfollowed || has_word("--reset-env -env -genv -envnone -genvnone", *option) ||
                     starts_with(*option, "--export");
    if (unfollowed)
        user_make_paths_unknown(scope);
}

static const char *environment_for(const struct scope *scope, const char *tool, struct strings options)
{
    const char *name = path_name(tool);
    if (equal(name, "pixi"))
        return pixi_environment(scope, option_of(options, "--manifest-path", "--manifest-path"),
                                option_of(options, "-e", "--environment"));
    if (!wrapper_is_conda(name))
        return project_environment(scope, name, option_of(options, "--project", "--project"));
    const char *wanted = or_else(option_of(options, "-n", "--name"), option_of(options, "-p", "--prefix"));
    return conda_environment(scope, tool, or_else(wanted, or_else(scope_get(scope, "CONDA_PREFIX"), "base")));
}

static struct launch launch_in_environment(struct scope *scope, struct strings words)
{
    const char *tool = words.items[0];
    struct strings options = {0}, rest = words_from(words, 1);
    take_options(&rest, launcher_values, &options);
    const char *verb = rest.count ? rest.items[0] : "";
    if (!equal(verb, "run") || has_word("uvx tox pipx pyenv", path_name(tool)))
        return (struct launch){.opaque = true, .installs = has_word("install sync add pip create env", verb)};
    rest = words_from(rest, 1);
    take_options(&rest, launcher_values, &options);
    const char *folder = or_else(option_of(options, "--directory", "-C"), option_of(options, "--cwd", "--cwd"));
    if (folder)
        scope->cwd = scope_path(scope, folder);
    struct launch launch = {.opaque = true, .activates = true, .prefix = environment_for(scope, tool, options)};
    if (values_after(options, "--env-file=").count)
        scope_set(scope, "LD_LIBRARY_PATH",
                  format("%.8192s:" UNKNOWN_TEXT, or_else(scope_get(scope, "LD_LIBRARY_PATH"), "")), true);
    launch.syncs = has_word("uv pixi hatch", path_name(tool)) && !strings_contain(options, "--no-sync");
    skip_values(scope, launch.prefix, options, &rest);
    const bool module = strings_contain(options, "-m") || strings_contain(options, "--module");
    if (rest.count && (module || ends_with(rest.items[0], ".py")))
        PUSH(launch.words, "python");
    if (rest.count && module)
        PUSH(launch.words, "-m");
    for (size_t i = 0; launch.prefix && i < rest.count; i++)
        PUSH(launch.words, rest.items[i]);
    launch.words.count = launch.prefix ? launch.words.count : 0;
    return launch;
}

struct launch wrapper_unwrap(struct scope *scope, struct strings words)
{
    const char *name = path_name(words.items[0]);
    const struct wrapper *wrapper = wrapper_named(name);
    if (is_npm_launcher(name))
        return npm_launch(scope, words);
    if (!wrapper)
        return launch_in_environment(scope, words);
    struct strings options = {0}, rest = words_from(words, 1);
    take_options(&rest, wrapper->valued, &options);
    struct launch launch = {words_from(rest, wrapper->operands), wrapper->opaque};
    if (equal(name, "su") || (equal(name, "runuser") && !option_of(options, "-u", "--user")))
        return (struct launch){user_run_su(scope, words), .opaque = true, .exact = true};
    launch.exact = has_word("gosu su-exec sudo", name);
    if (equal(name, "env")) {
        apply_env(scope, options, &launch);
    } else if (equal(name, "sudo")) {
        apply_sudo(scope, options, &launch);
    } else if (launch.exact && rest.count) {
        user_become(scope, rest.items[0]);
    } else {
        apply_options(scope, name, options);
        if (wrapper->opaque)
            skip_values(scope, NULL, options, &launch.words);
    }
    return launch;
}

const char *wrapper_output(const struct scope *scope, struct strings words)
{
    const char *name = path_name(words.items[0]), *verb = words.count > 1 ? words.items[1] : "";
    const char *base = equal(name, "conda") && starts_with(verb, "shell.") && equal(last_of(words), "hook")
                           ? conda_activated_by_hook(scope, words.items[0])
                           : NULL;
    if (base && !strchr(base, '\''))
        return format("source '%s/bin/activate'", base);
    /* Distributions' profiles run these, which set only colours, the pager and the locale. */
    if (has_word("dircolors lesspipe locale-check", name))
        return "";
    if (starts_with(verb, "shell") && (wrapper_is_conda(name) || strings_contain(words, "hook")))
        return "";
    struct strings options = {0}, rest = words_from(words, 2);
    take_options(&rest, launcher_values, &options);
    const char *prefix =
        equal(name, "pixi") && equal(verb, "shell-hook") ? environment_for(scope, name, options) : NULL;
    return prefix && !strchr(prefix, '\'') ? format("source '%s/bin/activate'", prefix) : UNKNOWN_TEXT;
}
