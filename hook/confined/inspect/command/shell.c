#include "confined/inspect/command/shell.h"

#include <fnmatch.h>
#include <string.h>

#include "base/file.h"
#include "confined/inspect/command/reader.h"

enum {
    MOST_DEPTH = 48,
    MOST_FUNCTIONS = 128,
    MOST_SOURCED_FILES = 64,
    MOST_TURNS = 4,
    MOST_PATTERN = 64,
    MOST_MATCHED = 256,
    COMMAND_COST = 64
};

static enum truth both(enum truth a, enum truth b)
{
    return a < b ? a : b;
}

static enum truth either(enum truth a, enum truth b)
{
    return a > b ? a : b;
}

static enum truth opposite(enum truth truth)
{
    return YES - truth;
}

/* After a conditional assignment a variable is unknown, except for a search path that only grows: we assume that it
 * grew, which can only find more. A folder that may have been put at the front of PATH decides which program a name
 * means, so an unknown entry is put before it. */
void shell_set(struct shell *shell, const char *name, const char *value, bool exported, enum truth reached)
{
    const char *old = scope_get(&shell->scope, name);
    const bool grown = value && ends_with(name, "PATH") && (!old || strstr(value, old));
    if (reached != YES && grown && old && equal(name, "PATH") && !starts_with(value, old))
        value = format(UNKNOWN_TEXT ":%s", value);
    scope_set(&shell->scope, name, reached == YES || grown || equal(old, value) ? value : UNKNOWN_TEXT,
              exported || shell->exports_all);
}

struct shell shell_fork(const struct shell *shell)
{
    struct shell copy = *shell;
    copy.scope = scope_copy(&shell->scope);
    copy.functions.items = NULL;
    copy.functions.count = 0;
    EACH (function, shell->functions)
        PUSH(copy.functions, *function);
    budget_spend(shell->budget,
                 copy.scope.own.count * sizeof(struct variable) + copy.functions.count * sizeof(struct function));
    return copy;
}

/* Rejects syntax that dialect `from` and the later ones cannot parse. It is an error even in a branch that is not
 * reached. */
static void reject_syntax(const struct reader *reader, enum dialect from, const char *construct)
{
    if (reader->shell->dialect >= from && reader->parsed)
        reader->shell->reject(reader->shell, construct, reader->surely_parsed);
}

/* For a construct that fails, or means something else, only once it is reached. */
static void reject_reached(const struct shell *shell, enum dialect from, const char *construct, enum truth reached,
                           bool vital)
{
    if (shell->dialect >= from && reached != NO)
        shell->reject(shell, construct, vital && reached == YES && !shell->presumed);
}

/* Whether the container's command fails if the shell exits here. A part of a pipeline has a shell of its own. */
static bool exit_is_vital(const struct reader *reader)
{
    const char *sign = reader->at + strcspn(reader->at, "|&\n");
    return reader->vital && !reader->shell->stdin_redirected && !reader->shell->forked &&
           (!*sign || *sign == '\n' || sign[1] == *sign);
}

/* NOLINTBEGIN(misc-no-recursion): bounded by MOST_DEPTH */
static const char *output_of(void *context, const char *commands)
{
    struct shell inner = shell_fork(context);
    inner.output = "";
    inner.continues = YES;
    inner.vital = false;
    shell_follow(&inner, commands, YES);
    return *inner.budget && inner.depth + 1 < MOST_DEPTH ? trim(inner.output) : UNKNOWN_TEXT;
}

static void read_word(struct reader *reader, enum truth reached, bool split, struct strings *fields)
{
    struct shell *shell = reader->shell;
    struct strings parameters = {0};
    const char *unset = NULL;
    const struct expansion expansion = {reached == NO ? NULL : &shell->scope,
                                        output_of,
                                        shell,
                                        shell->budget,
                                        shell->dialect == DIALECT_BASH ? NULL : &parameters,
                                        shell->stops_on_unset,
                                        &unset};
    word_read(&reader->at, &expansion, split, fields);
    if (unset && reached == YES && shell->miss_variable)
        shell->miss_variable(shell, unset, exit_is_vital(reader) && !shell->presumed);
    EACH (inside, parameters) {
        if (dialect_lacks_expansion(shell->dialect, *inside)) {
            /* A nested ${...} may never be expanded, so only the outermost is sure to fail. */
            reject_reached(shell, DIALECT_ASH, format("${%.40s}", *inside), reached,
                           inside == parameters.items && exit_is_vital(reader));
            break;
        }
    }
}

void shell_expand(struct shell *shell, const char *text, struct strings *fields)
{
    read_word(&(struct reader){shell, format("\"%s\"", text)}, YES, false, fields);
}

static const char *one_word(struct reader *reader, enum truth reached)
{
    struct strings fields = {0};
    skip_blanks(reader);
    read_word(reader, reached, false, &fields);
    return fields.items[0];
}

static bool skip_redirection(struct reader *reader, enum truth reached)
{
    skip_blanks(reader);
    const char *sign = reader->at + (starts_with(reader->at, "&>") ? 1 : strspn(reader->at, DIGITS));
    if (*sign != '<' && *sign != '>')
        return false;
    reader->shell->stdin_redirected |= *sign == '<';
    if (*reader->at == '&') /* dash starts the command in the background */
        reject_reached(reader->shell, DIALECT_DASH, "&>", reached, false);
    if (starts_with(sign, "<<<"))
        reject_syntax(reader, DIALECT_ASH, "<<<");
    if (starts_with(sign, ">&") && sign[2 + strspn(sign + 2, " ")] == '/')
        reject_reached(reader->shell, DIALECT_DASH, ">& FILE", reached, false);
    const bool document = starts_with(sign, "<<") && sign[2] != '<';
    reader->at = sign + strspn(sign, "<>");
    reader->at += *reader->at && strchr(document ? "-" : "&|", *reader->at);
    if (*reader->at == '(') { /* <(commands) */
        reject_syntax(reader, DIALECT_DASH, format("%c(...)", *sign));
        const char *start = reader->at + 1;
        reader->at = word_past_brackets(reader->at);
        if (reached != NO && reader->at > start)
            output_of(reader->shell, copy_part(start, (size_t)(reader->at - start) - 1));
        return true;
    }
    const char *target = one_word(reader, NO);
    if (*sign == '>' && sign[1] != '&' && reached != NO && !starts_with(target, "/dev/") && reader->shell->writes)
        *reader->shell->writes = true;
    if (document)
        PUSH(reader->documents, target);
    return true;
}

static enum truth run_list(struct reader *reader, enum truth reached);
static enum truth run_command(struct reader *reader, enum truth reached);

static void define(struct reader *reader, const char *name, enum truth reached)
{
    if (strchr(name, '-') || (reader->shell->dialect == DIALECT_ASH && equal(name, "source")))
        reject_reached(reader->shell, DIALECT_ASH, format("%.40s()", name), reached, false);
    if (take(reader, "("))
        take(reader, ")");
    skip_lines(reader);
    if (reader->shell->functions.count == MOST_FUNCTIONS)
        *reader->shell->budget = 0;
    else if (reached != NO)
        PUSH(reader->shell->functions, {name, reader->at});
    run_command(reader, NO);
}

static enum truth run_words(const struct reader *reader, struct strings settings, struct strings words,
                            enum truth reached)
{
    struct shell *shell = reader->shell;
    const struct function *function = NULL;
    EACH (known, shell->functions)
        function = equal(known->name, words.items[0]) ? known : function;
    if (!function) {
        const struct bashism lacked = dialect_lacks_command(shell->dialect, words, shell->stops_on_error);
        if (lacked.text)
            reject_reached(shell, DIALECT_ASH, lacked.text, reached,
                           lacked.fatal ? exit_is_vital(reader) : shell->vital);
        return shell->run(shell, settings, words, reached);
    }
    const struct strings arguments = shell->scope.arguments;
    shell->scope.arguments = (struct strings){words.items + 1, words.count - 1};
    struct scope before = {0};
    EACH (setting, settings) {
        const char *name = copy_part(*setting, scope_name_length(*setting));
        scope_set(&before, name, scope_get(&shell->scope, name), false);
        scope_assign(&shell->scope, *setting, true);
    }
    run_command(&(struct reader){shell, function->body}, reached);
    EACH (variable, before.own)
        scope_set(&shell->scope, variable->name, variable->value, false);
    shell->scope.arguments = arguments;
    shell->returned = false;
    return MAYBE;
}

/* Between [[ and ]], operators are words like any other. */
static void read_test(struct reader *reader, enum truth reached, struct strings *words)
{
    PUSH(*words, "test");
    for (skip_lines(reader); *reader->at && !take(reader, "]]") && budget_spend(reader->shell->budget, 1);
         skip_lines(reader)) {
        if (take(reader, "||") || take(reader, "&&")) {
            PUSH(*words, reader->at[-1] == '|' ? "-o" : "-a");
        } else if (word_ends_at(*reader->at)) {
            reader->at++;
            words->items[0] = "[[";
        } else {
            read_word(reader, reached, false, words);
        }
    }
}

static void assign(struct shell *shell, const char *setting, enum truth reached)
{
    const size_t length = scope_name_length(setting);
    const char *name = copy_part(setting, length), *value = setting + length + 1;
    if (setting[length] == '+') {
        reject_reached(shell, DIALECT_ASH, "NAME+=value", reached, false);
        /* After a conditional append, an array keeps its known elements and gains an unknown one. */
        const bool may_grow = reached != YES && value[1] == *ELEMENT_MARK;
        value = format("%.8192s%s", or_else(scope_get(&shell->scope, name), ""),
                       may_grow ? ELEMENT_MARK UNKNOWN_TEXT : value + 1);
        reached = may_grow ? YES : reached;
    }
    if (setting[length] && budget_spend(shell->budget, strlen(value)))
        shell_set(shell, name, value, false, reached);
}

static const char *read_array(struct reader *reader, enum truth reached)
{
    struct reader inner = {reader->shell, reader->at + 1};
    struct strings elements = {0};
    reject_syntax(reader, DIALECT_ASH, "NAME=(...)");
    for (skip_lines(&inner); !word_ends_at(*inner.at) && budget_spend(reader->shell->budget, 1); skip_lines(&inner))
        read_word(&inner, reached, true, &elements);
    const bool whole = *inner.at == ')';
    reader->at = whole ? inner.at + 1 : word_past_brackets(reader->at);
    if (!whole)
        return UNKNOWN_TEXT;
    return elements.count ? format(ELEMENT_MARK "%s", join(elements, ELEMENT_MARK)) : "";
}

/* Whether the script fails if the command that has just been read does. */
static bool ends_script(const struct reader *reader, const char *name)
{
    struct reader rest = {reader->shell, reader->at};
    if (take(&rest, "||"))
        return take(&rest, "exit") && !take(&rest, "0");
    if (take(&rest, "&&")) { /* fatal only if the && list is the script's last line */
        rest.at += strcspn(rest.at, ";|\n");
    } else if (*rest.at == '|' || *rest.at == '&') {
        return false;
    } else if (reader->shell->stops_on_error || equal(name, "exec")) {
        return true;
    }
    skip_lines(&rest);
    return !*rest.at;
}

static enum truth run_simple(struct reader *reader, enum truth reached)
{
    struct strings settings = {0}, words = {0};
    if (take(reader, "[[")) {
        read_test(reader, reached, &words);
        /* dash splits the test into several commands at && and ||, so such a test may not fail the script. */
        reject_reached(reader->shell, DIALECT_DASH, "[[", reached,
                       reader->vital && !strings_contain(words, "-a") && !strings_contain(words, "-o") &&
                           ends_script(reader, "[["));
    }
    while (skip_redirection(reader, reached) || !word_ends_at(*reader->at)) {
        skip_blanks(reader);
        const char *sign = reader->at + scope_name_length(reader->at);
        const bool setting = sign != reader->at && (*sign == '=' || starts_with(sign, "+="));
        struct strings *list = setting && !words.count ? &settings : &words;
        if (!skip_redirection(reader, reached) && !word_ends_at(*reader->at))
            read_word(reader, reached, !setting, list);
        if (setting && *reader->at == '\r' && list->count && reader->shell->crlf_file)
            list->items[list->count - 1] = format("%s\r", last_of(*list));
        if (setting && *reader->at == '(' && list->count)
            list->items[list->count - 1] = format("%s%s", last_of(*list), read_array(reader, reached));
    }
    if (*reader->at == '(' && words.count == 1) {
        define(reader, words.items[0], reached);
        return YES;
    }
    if (reached == NO)
        return MAYBE;
    for (size_t i = 0; !words.count && i < settings.count; i++)
        assign(reader->shell, settings.items[i], reached);
    const bool forked = reader->shell->forked;
    reader->shell->forked |= (*reader->at == '|' || *reader->at == '&') && reader->at[1] != *reader->at;
    const bool vital = reader->shell->vital;
    reader->shell->vital = reader->vital && words.count && ends_script(reader, words.items[0]);
    const enum truth result = words.count ? run_words(reader, settings, words, reached) : YES;
    reader->shell->vital = vital;
    /* A $(...) whose output is known has succeeded. */
    reader->shell->scope.succeeded = !words.count && reached == YES && settings.count && is_known(last_of(settings)) &&
                                     !ends_with(last_of(settings), "=");
    reader->shell->forked = forked;
    return result;
}

/* Runs a condition or a group. A failure within it need not end the script. */
static enum truth run_guarded(struct reader *reader, enum truth reached)
{
    const bool vital = reader->vital;
    reader->vital = false;
    const enum truth result = run_list(reader, reached);
    reader->vital = vital;
    return result;
}

static void run_if(struct reader *reader, enum truth reached)
{
    do {
        const enum truth holds = run_guarded(reader, reached);
        take(reader, "then");
        run_list(reader, both(reached, holds));
        reached = both(reached, opposite(holds));
    } while (take(reader, "elif"));
    if (take(reader, "else"))
        run_list(reader, reached);
    take(reader, "fi");
}

static enum truth matches(const char *subject, const char *pattern)
{
    if (equal(pattern, "*"))
        return YES;
    if (!is_known(subject) || !is_known(pattern) || strlen(pattern) > MOST_PATTERN || strlen(subject) > MOST_MATCHED)
        return MAYBE;
    return fnmatch(pattern, subject, 0) == 0 ? YES : NO;
}

static void run_case(struct reader *reader, enum truth reached)
{
    const char *subject = one_word(reader, reached);
    skip_lines(reader);
    take(reader, "in");
    for (skip_lines(reader); !take(reader, "esac"); skip_lines(reader)) {
        enum truth match = NO;
        take(reader, "(");
        do
            match = either(match, matches(subject, one_word(reader, reached)));
        while (take(reader, "|"));
        if (!take(reader, ")"))
            return;
        run_list(reader, both(reached, match));
        if (both(reached, match) != NO && (starts_with(reader->at, ";&") || starts_with(reader->at, ";;&")))
            reader->shell->lose(reader->shell, "a branch of a script's `case` that goes on into the next");
        reached = both(reached, opposite(match));
        reader->at += strspn(reader->at, ";&");
    }
}

static void run_body(struct reader *reader, enum truth reached)
{
    const enum truth skips = reader->shell->skips;
    skip_lines(reader);
    if (take(reader, "do"))
        run_list(reader, reached);
    take(reader, "done");
    reader->shell->skips = skips;
}

/* Adds the files that one word of a `for` list expands to. False when they are unknown. */
static bool add_loop_files(const struct scope *scope, const char *word, struct strings *values)
{
    if (!is_known(word) || strchr(word, '{'))
        return false;
    if (!strpbrk(word, "*?[")) {
        PUSH(*values, word);
        return true;
    }
    const char *pattern = *word == '/' ? word : path_join(scope->cwd, word);
    const char *folder = path_parent(pattern), *name = path_name(pattern), *choice = strstr(name, "@(");
    if (!is_directory(folder) || strpbrk(folder, "*?[") || strlen(name) > MOST_PATTERN)
        return false;
    /* NVIDIA's entry script has *@(.txt|.sh). */
    const struct strings endings = split(choice ? choice + 1 : NULL, "(|)");
    struct strings found = choice ? (struct strings){0} : paths_matching(pattern);
    EACH (ending, endings) {
        const struct strings paths = paths_matching(format("%.*s%s", (int)(choice - pattern), pattern, *ending));
        EACH (path, paths)
            strings_add_once(&found, *path);
    }
    strings_sort(found);
    EACH (path, found)
        PUSH(*values, *path);
    return true;
}

/* Entry scripts and profiles often have a loop that sources each file of a folder. Gives the files of such
 * a loop, and false for any other, whose folder may be a large one of data. */
static bool list_sourced_files(const struct scope *scope, struct strings words, const char *body,
                               struct strings *values)
{
    if (words.count > MOST_SOURCED_FILES || strstr(body, "break") ||
        !(strstr(body, "source ") || strstr(body, ". \"$") || strstr(body, ". $")))
        return false;
    EACH (word, words)
        if (!add_loop_files(scope, *word, values) || values->count > MOST_SOURCED_FILES)
            return false;
    return true;
}

/* Whether the loop is sure to run once for each word. */
static bool is_plain_list(struct strings words)
{
    EACH (word, words)
        if (!is_known(*word) || strpbrk(*word, "*?["))
            return false;
    return words.count;
}

/* A loop's body is followed once for each file that it sources, or for each word of a short list. Any other loop's
 * body is followed once, with its variable unknown. */
static void run_for(struct reader *reader, enum truth reached)
{
    struct shell *shell = reader->shell;
    struct strings words = {0}, values = {0};
    skip_blanks(reader);
    const char *name = one_word(reader, NO);
    if (*reader->at == '(') {
        reject_syntax(reader, DIALECT_ASH, "for ((...))");
        reader->at = word_past_brackets(reader->at);
    }
    const bool has_list = take(reader, "in");
    for (skip_blanks(reader); !word_ends_at(*reader->at) && !ends_list(reader); skip_blanks(reader))
        read_word(reader, reached, true, &words);
    take(reader, ";");
    const char *body = reader->at;
    run_body(reader, NO);
    if (reached == NO || !*shell->budget)
        return;
    const char *text = copy_part(body, (size_t)(reader->at - body));
    const bool plain = is_plain_list(words) && !strstr(text, "break");
    bool listed = has_list && list_sourced_files(&shell->scope, words, text, &values);
    if (!listed && plain && words.count <= MOST_TURNS) {
        values = words;
        listed = true;
    }
    const char next = reader->at[strspn(reader->at, " \t")];
    const bool vital = reader->vital && plain && (!next || next == '\n' || next == ';');
    for (size_t i = 0; i < (listed ? values.count : 1); i++) {
        scope_set(&shell->scope, name, listed ? values.items[i] : UNKNOWN_TEXT, false);
        run_body(&(struct reader){shell, body, .vital = vital}, listed || plain ? reached : both(reached, MAYBE));
    }
}

static void run_subshell(struct reader *reader, enum truth reached)
{
    struct shell *shell = reader->shell;
    const struct scope outer = shell->scope;
    const enum truth continues = shell->continues;
    if (reached != NO && budget_spend(shell->budget, outer.own.count * sizeof(struct variable)))
        shell->scope = scope_copy(&outer);
    run_guarded(reader, *shell->budget ? reached : NO);
    take(reader, ")");
    shell->scope = reached != NO && *shell->budget ? outer : shell->scope;
    shell->continues = continues;
}

static enum truth run_compound(struct reader *reader, enum truth reached)
{
    enum truth result = MAYBE;
    skip_blanks(reader);
    if (take(reader, "if")) {
        run_if(reader, reached);
    } else if (take(reader, "case")) {
        run_case(reader, reached);
    } else if (take(reader, "while") || take(reader, "until")) {
        run_guarded(reader, reached);
        run_body(reader, both(reached, MAYBE));
    } else if (take(reader, "for")) {
        run_for(reader, reached);
    } else if (take(reader, "function")) {
        /* dash takes the word for a command, and goes on until it meets a bracket that it does not expect. */
        reject_syntax(reader, DIALECT_DASH, "function");
        define(reader, one_word(reader, NO), reached);
    } else if (starts_with(reader->at, "((")) {
        reject_reached(reader->shell, DIALECT_ASH, "((...))", reached, false);
        reader->at = word_past_brackets(reader->at);
    } else if (take(reader, "(")) {
        run_subshell(reader, reached);
    } else if (take(reader, "{")) {
        result = run_guarded(reader, reached);
        take(reader, "}");
    } else {
        return run_simple(reader, reached);
    }
    reader->shell->scope.succeeded = false;
    while (skip_redirection(reader, reached))
        continue;
    return result;
}

static enum truth run_command(struct reader *reader, enum truth reached)
{
    struct shell *shell = reader->shell;
    const char *start = reader->at;
    if (shell->depth >= MOST_DEPTH)
        *shell->budget = 0;
    if (!budget_spend(shell->budget, COMMAND_COST)) {
        reader->at = "";
        return MAYBE;
    }
    const bool stdin_redirected = shell->stdin_redirected;
    shell->depth++;
    const enum truth result =
        run_compound(reader, shell->returned ? NO : both(reached, both(shell->continues, opposite(shell->skips))));
    shell->depth--;
    shell->stdin_redirected = stdin_redirected;
    if (*reader->at)
        budget_spend(shell->budget, (size_t)(reader->at - start));
    return result;
}

static enum truth run_pipeline(struct reader *reader, enum truth reached)
{
    const bool negated = take(reader, "!"), vital = reader->vital;
    reader->vital = vital && !negated;
    enum truth result = run_command(reader, reached);
    for (skip_blanks(reader); *reader->at == '|' && reader->at[1] != '|'; skip_blanks(reader)) {
        if (reader->at[1] == '&')
            reject_syntax(reader, DIALECT_ASH, "|&");
        reader->at += 1 + (reader->at[1] == '&');
        skip_lines(reader);
        const bool stdin_redirected = reader->shell->stdin_redirected;
        reader->shell->stdin_redirected = true;
        run_command(reader, reached);
        reader->shell->stdin_redirected = stdin_redirected;
        result = MAYBE;
    }
    reader->vital = vital;
    return negated ? opposite(result) : result;
}

/* A shell parses a whole line, with all the lines of its compound commands, before it runs any of it. */
static void next_command(struct reader *reader)
{
    const struct shell *shell = reader->shell;
    skip_blanks(reader);
    if (*reader->at == '\n' && shell->depth == reader->depth) {
        reader->parsed &= shell->continues != NO && !shell->returned;
        reader->surely_parsed &= shell->continues == YES && !shell->returned;
    }
    skip_lines(reader);
}

/* What follows "&&" is meant to run, so it counts as reached unless the first part is known to fail. */
static enum truth run_list(struct reader *reader, enum truth reached)
{
    enum truth result = YES;
    for (skip_lines(reader); !ends_list(reader); next_command(reader)) {
        const char *start = reader->at;
        bool tested = *start == '[' || starts_with(start, "test ");
        result = run_pipeline(reader, reached);
        for (bool conjunct; (conjunct = take(reader, "&&")) || take(reader, "||");) {
            skip_lines(reader);
            const enum truth expected = !tested && result == MAYBE ? YES : result;
            tested = tested || *reader->at == '[';
            const bool presumed = reader->shell->presumed;
            reader->shell->presumed |= result == MAYBE;
            const enum truth next = run_pipeline(reader, both(reached, conjunct ? expected : opposite(result)));
            reader->shell->presumed = presumed;
            result = conjunct ? both(result, next) : either(result, next);
        }
        if (*reader->at && !ends_list(reader) && (*reader->at == ';' || *reader->at == '&' || reader->at == start))
            reader->at++;
    }
    return result;
}

/* Whether each line is a comment or an assignment, as in a .env file. */
static bool is_settings(const char *text)
{
    for (const char *line = text; line && *line; line = after(strchr(line, '\n'), "\n")) {
        const char *name = or_else(after(line, "export "), line);
        if (*line != '#' && !(scope_name_length(name) && name[scope_name_length(name)] == '='))
            return false;
    }
    return true;
}

void shell_follow(struct shell *shell, const char *text, enum truth reached)
{
    /* The shell keeps a carriage return as part of the line's last word. This reader does so only in assignments. */
    const bool crlf = reached != NO && strstr(text, "\r\n");
    if (crlf && shell->crlf_file && is_settings(text))
        *shell->crlf_file = or_else(scope_get(&shell->scope, "BASH_SOURCE"), or_else(shell->scope.script, "sh -c"));
    else if (crlf)
        shell->lose(shell, "a script with Windows line endings");
    struct reader reader = {shell,
                            text,
                            .vital = shell->vital,
                            .depth = shell->depth,
                            .parsed = reached != NO,
                            .surely_parsed = shell->vital && reached == YES && !shell->presumed};
    for (run_list(&reader, reached); *reader.at; run_list(&reader, reached)) {
        const char *closer = copy_part(reader.at, 1 + scope_name_length(reader.at + 1));
        if (shell->continues != NO && !shell->returned)
            shell->lose(shell, format("a part of a script that is not understood, near `%.16s`", closer));
        reader.at += strlen(closer);
    }
    shell->returned = false;
}
/* NOLINTEND(misc-no-recursion) */
