#include "confined/inspect/command/users.h"

#include <string.h>

#include "confined/inspect/command/builtins.h"

void user_become(struct scope *scope, const char *user)
{
    const struct account account = entry_account(user);
    scope->uid = account.uid;
    if (account.home)
        scope_set(scope, "HOME", account.home, true);
}

void user_make_paths_unknown(struct scope *scope)
{
    static const char *const paths[] = {"PATH", "LD_LIBRARY_PATH", "PYTHONPATH"};
    EACH_IN_ARRAY (name, paths) {
        const char *value = or_else(scope_get(scope, *name), equal(*name, "PATH") ? USUAL_PATH : "");
        if (*value)
            scope_set(scope, *name, format(UNKNOWN_TEXT ":%.8192s", value), true);
    }
}

struct strings user_log_in(struct scope *scope, const char *user)
{
    const struct account account = entry_account(user);
    struct strings words = {0};
    if (!account.home)
        return words;
    *scope = (struct scope){.script = scope->script, .cwd = account.home};
    user_become(scope, user);
    /* PAM sets the variables of this file. */
    const struct strings lines = split(file_text("/etc/environment", MIB), "\n");
    EACH (line, lines)
        if (starts_with(*line, "LD_") || starts_with(*line, "PYTHONPATH=") || starts_with(*line, "export "))
            scope_set(scope, starts_with(*line, "PYTHON") ? "PYTHONPATH" : "LD_LIBRARY_PATH", UNKNOWN_TEXT, true);
    user_make_paths_unknown(scope);
    PUSH(words, account.shell);
    PUSH(words, "-lc");
    return words;
}

struct strings user_run_su(struct scope *scope, struct strings words)
{
    const char *user = NULL, *command = NULL, *shell = NULL;
    bool login = false;
    struct strings started = {0};
    for (size_t i = 1; i < words.count; i++) {
        const char *word = words.items[i];
        login = login || has_word("- -l --login -lc", word);
        if (has_word("-c -lc --command", word) && i + 1 < words.count)
            command = words.items[++i];
        else if (has_word("-s --shell", word) && i + 1 < words.count)
            shell = words.items[++i];
        else if (*word != '-' && !user)
            user = word;
        else if (!has_word("- -l --login -m -p --preserve-environment", word))
            return started;
    }
    user = or_else(user, "root");
    if (!command || !is_known(command) || !entry_account(user).home)
        return started;
    if (login) {
        started = user_log_in(scope, user);
    } else {
        user_become(scope, user);
        user_make_paths_unknown(scope);
        PUSH(started, entry_account(user).shell);
        PUSH(started, "-c");
    }
    if (shell && started.count)
        started.items[0] = shell;
    PUSH(started, command);
    return started;
}
