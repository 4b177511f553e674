#include "confined/inspect/command/builtins.h"

#include <fnmatch.h>
#include <string.h>

enum {
    MOST_MATCHED = 64,
    MOST_FOLDERS = 64
};

struct strings words_from(struct strings words, size_t first)
{
    return first < words.count ? (struct strings){words.items + first, words.count - first} : (struct strings){0};
}

struct entry scope_entry(const struct scope *scope)
{
    return (struct entry){.options = {.env = scope_environment(scope), .cwd = scope->cwd, .uid = scope->uid}};
}

const char *scope_path(const struct scope *scope, const char *path)
{
    return entry_path(&(struct entry){.options.cwd = scope->cwd}, path);
}

const char *scope_search(const struct scope *scope, const char *name)
{
    const struct strings folders = split(or_else(scope_get(scope, "PATH"), USUAL_PATH), ":");
    for (size_t i = 0; i < folders.count && i < MOST_FOLDERS; i++) {
        const char *path = path_join(scope_path(scope, folders.items[i]), name);
        if (is_regular_file(path))
            return path;
    }
    return NULL;
}

static enum truth truth_of(bool holds)
{
    return holds ? YES : NO;
}

/* A file test such as `-e`. Inspection runs before the GPU's nodes and the driver's files are mounted, so a test for
 * those is undecided. */
static enum truth test_file(const struct scope *scope, char kind, const char *name)
{
    const char *path = scope_path(scope, name);
    struct stat status;
    if (!strchr("edfrsx", kind) || !is_known(path) || path_is_kernels(path))
        return MAYBE;
    if (!file_status(path, &status))
        return strstr(path, "nvidia") || strstr(path, "libcuda") ? MAYBE : NO;
    if (kind == 'x')
        return truth_of(status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH));
    return truth_of(kind == 'd' ? S_ISDIR(status.st_mode) : kind != 'f' || S_ISREG(status.st_mode));
}

static enum truth test_pair(const char *left, const char *sign, const char *right)
{
    uint64_t a, b;
    /* The right side is a pattern only if it was unquoted, which is no longer known. So a mismatch is certain, and a
     * match is not. */
    if (equal(sign, "=") || equal(sign, "==") || equal(sign, "!="))
        return strpbrk(right, "*?[") && (strlen(left) + strlen(right) > MOST_MATCHED || fnmatch(right, left, 0) == 0)
                   ? MAYBE
                   : truth_of(equal(left, right) == (*sign == '='));
    if (!parse_number(left, UINT64_MAX, &a) || !parse_number(right, UINT64_MAX, &b))
        return MAYBE;
    const char *holding = "-eq -le -ge";
    if (a < b)
        holding = "-lt -le -ne";
    else if (a > b)
        holding = "-gt -ge -ne";
    return strlen(sign) == 3 ? truth_of(strstr(holding, sign)) : MAYBE;
}

static enum truth test_one(const struct shell *shell, struct strings words)
{
    const bool negated = words.count > 1 && equal(words.items[0], "!");
    words = words_from(words, negated);
    EACH (word, words)
        if (!is_known(*word))
            return MAYBE;
    const char *const *word = words.items;
    enum truth result = MAYBE;
    if (words.count == 1 || (words.count == 2 && equal(word[0], "-n")))
        result = truth_of(*last_of(words));
    else if (words.count == 2 && equal(word[0], "-z"))
        result = truth_of(!*word[1]);
    else if (words.count == 2 && *word[0] == '-' && strlen(word[0]) == 2)
        result = *word[1] ? test_file(&shell->scope, word[0][1], word[1]) : NO;
    else if (words.count == 3)
        result = test_pair(word[0], word[1], word[2]);
    return negated ? YES - result : result;
}

/* Tests may be joined by -a and by -o, of which -a binds more tightly. */
static enum truth run_test(struct shell *shell, struct strings words, enum truth reached)
{
    (void)reached;
    words.count -= equal(last_of(words), "]");
    enum truth any = NO, all = YES;
    for (size_t first = 0, end = 0; first <= words.count; first = ++end) {
        while (end < words.count && (end < first + 2 || !has_word("-a -o", words.items[end])))
            end++;
        const enum truth one = test_one(shell, words_from((struct strings){words.items, end}, first));
        all = one < all ? one : all;
        if (end == words.count || equal(words.items[end], "-o")) {
            any = all > any ? all : any;
            all = YES;
        }
    }
    return any;
}

static enum truth declare(struct shell *shell, struct strings words, bool exported, enum truth reached)
{
    EACH (word, words) {
        const size_t length = scope_name_length(*word);
        const char *name = copy_part(*word, length);
        exported = exported || (**word == '-' && strchr(*word, 'x'));
        if (length && (*word)[length] == '=')
            shell_set(shell, name, *word + length + 1, exported, reached);
        else if (length && exported)
            scope_set(&shell->scope, name, scope_get(&shell->scope, name), true);
    }
    return YES;
}

static enum truth run_export(struct shell *shell, struct strings words, enum truth reached)
{
    if (words.count && equal(words.items[0], "-n")) { /* the value stays, but no program gets it */
        EACH (word, words)
            shell_set(shell, *word, UNKNOWN_TEXT, false, reached);
        return YES;
    }
    return declare(shell, words, true, reached);
}

static enum truth run_declare(struct shell *shell, struct strings words, enum truth reached)
{
    return declare(shell, words, false, reached);
}

static enum truth run_unset(struct shell *shell, struct strings words, enum truth reached)
{
    EACH (word, words)
        shell_set(shell, *word, NULL, false, reached);
    return YES;
}

static enum truth run_read(struct shell *shell, struct strings words, enum truth reached)
{
    EACH (word, words)
        shell_set(shell, *word, UNKNOWN_TEXT, false, reached);
    return MAYBE;
}

static void set_arguments(struct shell *shell, struct strings arguments, enum truth reached)
{
    static const char *unknown[] = {UNKNOWN_TEXT};
    shell->scope.arguments = reached == YES ? arguments : (struct strings){unknown, 1};
}

static enum truth run_set(struct shell *shell, struct strings words, enum truth reached)
{
    const char *option = words.count ? words.items[0] : "";
    if ((*option == '-' || *option == '+') && (strchr(option, 'a') || strings_contain(words, "allexport")))
        shell->exports_all = *option == '-';
    EACH (word, words) {
        if (equal(*word, "--") || !strchr("-+", *option))
            break;
        if ((**word == '-' || **word == '+') ? strchr(*word, 'e') != NULL : equal(*word, "errexit"))
            shell->stops_on_error = reached == YES && *option == '-' && **word != '+';
        if ((**word == '-' || **word == '+') ? strchr(*word, 'u') != NULL : equal(*word, "nounset"))
            shell->stops_on_unset = reached == YES && *option == '-' && **word != '+';
    }
    if (words.count && (equal(words.items[0], "--") || !strchr("-+", *words.items[0])))
        set_arguments(shell, words_from(words, equal(words.items[0], "--")), reached);
    return YES;
}

static enum truth run_shift(struct shell *shell, struct strings words, enum truth reached)
{
    uint64_t count = 1;
    const bool known = !words.count || parse_number(words.items[0], UINT32_MAX, &count);
    set_arguments(shell, words_from(shell->scope.arguments, count), known ? reached : MAYBE);
    return YES;
}

static enum truth run_cd(struct shell *shell, struct strings words, enum truth reached)
{
    const char *folder = or_else(last_of(words), or_else(scope_get(&shell->scope, "HOME"), UNKNOWN_TEXT));
    const char *path = scope_path(&shell->scope, equal(folder, "-") ? UNKNOWN_TEXT : folder);
    shell->scope.cwd = reached == YES && strlen(path) < KIB ? or_else(path_real(path), path) : "/" UNKNOWN_TEXT;
    return YES;
}

/* The pushd stack is not tracked, so the working folder becomes unknown. */
static enum truth run_popd(struct shell *shell, struct strings words, enum truth reached)
{
    (void)reached;
    return run_cd(shell, words, MAYBE);
}

/* A conditional exit nearly always handles a failed check, so the commands after it still count as reached. */
static enum truth run_exit(struct shell *shell, struct strings words, enum truth reached)
{
    (void)words;
    shell->continues = reached == YES && !shell->forked ? NO : shell->continues;
    return YES;
}

static enum truth run_return(struct shell *shell, struct strings words, enum truth reached)
{
    (void)words;
    shell->returned = reached == YES;
    return YES;
}

static enum truth run_continue(struct shell *shell, struct strings words, enum truth reached)
{
    (void)words;
    shell->skips = reached > shell->skips ? reached : shell->skips;
    return YES;
}

/* Answers `command -v`, `which`, `type` and `hash`. The driver's programs and nvcc may still be mounted, so their
 * absence is undecided. */
static enum truth find_program(const struct shell *shell, const char *name)
{
    const struct entry entry = scope_entry(&shell->scope);
    if (is_known(name) && entry_search(&entry, name))
        return YES;
    const bool may_be = !is_known(name) || !is_known(or_else(entry_variable(&entry, "PATH"), "")) ||
                        strstr(name, "nvidia") || equal(name, "nvcc") || has_word("conda mamba micromamba", name);
    EACH (function, shell->functions)
        if (equal(function->name, name))
            return YES;
    return may_be ? MAYBE : NO;
}

static const struct {
    const char *name;
    enum truth (*run)(struct shell *shell, struct strings words, enum truth reached);
} builtins[] = {
    {"[", run_test},          {"test", run_test},        {"export", run_export},
    {"declare", run_declare}, {"readonly", run_declare}, {"local", run_declare},
    {"typeset", run_declare}, {"unset", run_unset},      {"read", run_read},
    {"getopts", run_read},    {"set", run_set},          {"shift", run_shift},
    {"cd", run_cd},           {"pushd", run_cd},         {"popd", run_popd},
    {"exit", run_exit},       {"return", run_return},    {"continue", run_continue},
};

/* The output of simple commands such as pwd, dirname and echo, with which scripts build paths. NULL for any other
 * command. */
static const char *output_of(const struct scope *scope, struct strings words)
{
    const char *name =
        or_else(after(words.items[0], "/usr/bin/"), or_else(after(words.items[0], "/bin/"), words.items[0]));
    const char *last = last_of(words);
    if (equal(name, "pwd"))
        return scope->cwd;
    if (equal(name, "id") && words.count == 2 && equal(last, "-u") && scope->uid != UNKNOWN_UID)
        return format("%u", scope->uid);
    /* Debian's /etc/profile lists /etc/profile.d with exactly this command. */
    if (equal(name, "run-parts") && words.count == 5 && equal(words.items[1], "--list") &&
        equal(words.items[3], "^[a-zA-Z0-9_][a-zA-Z0-9._-]*\\.sh$") && is_known(last))
        return join(paths_matching(path_join(scope_path(scope, last), "[a-zA-Z0-9_]*.sh")), "\n");
    if (equal(name, "echo")) { /* the shells differ on its options, and on backslashes */
        const char *text = join(words_from(words, 1), " ");
        return has_word("-e -E -n -en -ne", words.count > 1 ? words.items[1] : "") || strchr(text, '\\') ? UNKNOWN_TEXT
                                                                                                         : text;
    }
    if (equal(name, "printf") && words.count == 3 && has_word("%s %s\\n", words.items[1]))
        return last;
    if (equal(name, "dirname"))
        return is_known(last) ? path_parent(last) : UNKNOWN_TEXT;
    if (equal(name, "basename") && words.count == 2)
        return path_name(last);
    if (equal(name, "realpath") || (equal(name, "readlink") && words.count > 2))
        return or_else(path_real(scope_path(scope, last)), UNKNOWN_TEXT);
    if (equal(name, "which") || (equal(name, "command") && words.count == 3 && equal(words.items[1], "-v"))) {
        const struct entry entry = scope_entry(scope);
        return or_else(entry_search(&entry, last), UNKNOWN_TEXT);
    }
    return NULL;
}

bool builtin_run(struct shell *shell, struct strings words, enum truth reached, enum truth *result)
{
    const char *name = words.items[0];
    EACH_IN_ARRAY (builtin, builtins) {
        if (equal(builtin->name, name)) {
            *result = builtin->run(shell, words_from(words, 1), reached);
            return true;
        }
    }
    const char *output = shell->output ? output_of(&shell->scope, words) : NULL;
    if (output)
        shell->output = format("%.4096s%s\n", shell->output, reached == YES ? output : UNKNOWN_TEXT);
    const bool asks = words.count > 1 && (has_word("which type hash", name) ||
                                          (equal(name, "command") && has_word("-v -V", words.items[1])));
    if (asks && !output && shell->output)
        shell->output = UNKNOWN_TEXT;
    *result = asks && *last_of(words) != '-' ? find_program(shell, last_of(words)) : MAYBE;
    return output || asks || equal(name, "[[");
}
