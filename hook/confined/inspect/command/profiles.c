#include "confined/inspect/command/profiles.h"

#include "confined/inspect/command/activate.h"
#include "confined/inspect/command/builtins.h"
#include "confined/inspect/command/follower.h"

/* False when there is no such file. */
static bool read_profile(struct shell *shell, const char *name)
{
    const char *path = scope_path(&shell->scope, name);
    if (is_known(path) && !is_regular_file(path))
        return false;
    if (!is_known(path) || !source_file(shell, path, YES))
        follower_lose_variables(shell->context, "a file that a shell reads as it starts, and that cannot be read");
    return true;
}

/* The shell expands the variable's value before it takes it for a path. */
static void read_named_by(struct shell *shell, const char *variable)
{
    const char *value = scope_get(&shell->scope, variable);
    if (!value || !*value)
        return;
    struct strings fields = {0};
    shell_expand(shell, value, &fields);
    read_profile(shell, fields.items[0]);
}

static void read_for_bash(struct shell *shell, const struct shell_start *start, const char *home)
{
    if (start->login && !start->no_profile) {
        read_profile(shell, "/etc/profile");
        if (!read_profile(shell, path_join(home, ".bash_profile")) &&
            !read_profile(shell, path_join(home, ".bash_login")))
            read_profile(shell, path_join(home, ".profile"));
    }
    if (start->interactive && !start->login && !start->no_rc) {
        read_profile(shell, "/etc/bash.bashrc");
        read_profile(shell, or_else(start->rc_file, path_join(home, ".bashrc")));
    }
    if (!start->interactive)
        read_named_by(shell, "BASH_ENV");
}

static void read_for_sh(struct shell *shell, const struct shell_start *start, const char *home)
{
    if (start->login) {
        read_profile(shell, "/etc/profile");
        read_profile(shell, path_join(home, ".profile"));
    }
    if (start->interactive)
        read_named_by(shell, "ENV");
}

/* zsh's own files are in a language that is not followed. */
static void read_for_zsh(struct shell *shell, const struct shell_start *start, const char *home)
{
    if (start->login || start->interactive ||
        is_regular_file(path_join(or_else(scope_get(&shell->scope, "ZDOTDIR"), home), ".zshenv")))
        follower_lose_variables(shell->context, "the files that zsh reads as it starts");
}

void profiles_read(struct shell *shell, const struct shell_start *start)
{
    struct follower *follower = shell->context;
    const char *home = or_else(scope_get(&shell->scope, "HOME"), "/root");
    follower->setup_depth++;
    follower->profile_depth++;
    if (start->interactive)
        scope_set(&shell->scope, "PS1", "$", false);
    if (equal(start->name, "bash"))
        read_for_bash(shell, start, home);
    else if (equal(start->name, "zsh"))
        read_for_zsh(shell, start, home);
    else
        read_for_sh(shell, start, home);
    follower->profile_depth--;
    follower->setup_depth--;
}
