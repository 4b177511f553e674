#include "confined/inspect/command/dialect.h"

#include <ctype.h>
#include <string.h>

#include "base/file.h"
#include "confined/inspect/command/scope.h"

static const char only_in_bash[] = "bind builtin caller compgen complete compopt coproc declare dirs disown enable "
                                   "mapfile popd pushd readarray shopt typeset";
static const char also_in_ash[] = "let source";

enum dialect dialect_of(const char *path)
{
    const char *real = path ? path_real(path) : NULL;
    if (!real)
        return DIALECT_BASH;
    const char *name = path_name(real);
    /* The name does not say which shell this is, so its text is searched. */
    const bool copied = has_word("sh ash", name);
    if (equal(name, "busybox") || (copied && file_text_after(real, "BusyBox v", 0)))
        return DIALECT_ASH;
    if (equal(name, "dash") || (copied && file_text_after(real, "Bad substitution", 0)))
        return file_text_after(real, "pipefail", 0) ? DIALECT_DASH : DIALECT_OLD_DASH;
    return DIALECT_BASH;
}

const char *dialect_name(enum dialect dialect)
{
    if (dialect == DIALECT_BASH)
        return "bash";
    return dialect == DIALECT_ASH ? "BusyBox's ash" : "dash";
}

static struct bashism lacked_option(enum dialect dialect, struct strings words)
{
    for (size_t i = 2; i < words.count && strchr("-+", *words.items[1]) && !equal(words.items[i - 1], "--"); i++) {
        const char *before = words.items[i - 1], *option = words.items[i];
        if (strchr("-+", *before) && ends_with(before, "o") &&
            (has_word("errtrace functrace posix", option) ||
             (dialect == DIALECT_OLD_DASH && equal(option, "pipefail"))))
            return (struct bashism){format("set -o %s", option), .fatal = true};
    }
    return (struct bashism){0};
}

static struct bashism lacked_by_dash(enum dialect dialect, struct strings words, bool stops_on_error)
{
    const char *name = words.items[0], *first = words.count > 1 ? words.items[1] : "";
    if (has_word(also_in_ash, name))
        return (struct bashism){name};
    if (equal(name, "set"))
        return lacked_option(dialect, words);
    if (equal(name, "exec") && has_word("-a -c -l", first))
        return (struct bashism){format("exec %s", first), .fatal = true};
    if (equal(name, "export") && equal(first, "-n"))
        return (struct bashism){"export -n", .fatal = true};
    for (size_t i = 1; equal(name, "read") && i < words.count && *words.items[i] == '-'; i++) {
        const char *option = strpbrk(words.items[i], dialect == DIALECT_OLD_DASH ? "adeinNpstu" : "aeinNpstu");
        if (option && *option != 'p')
            return (struct bashism){format("read -%c", *option)};
    }
    for (size_t i = 2; i < words.count; i++) {
        const char *word = words.items[i];
        if (has_word("[ test", name) && equal(word, "==") && i + 1 + equal(name, "[") < words.count)
            return (struct bashism){"[ a == b ]"};
        /* dash rejects these signal names, but that stops the script only under `set -e`. */
        if (equal(name, "trap") && stops_on_error && !equal(first, "--") &&
            (starts_with(word, "SIG") || has_word("ERR DEBUG RETURN", word)))
            return (struct bashism){format("trap ... %.16s", word)};
    }
    return (struct bashism){0};
}

struct bashism dialect_lacks_command(enum dialect dialect, struct strings words, bool stops_on_error)
{
    if (dialect == DIALECT_BASH || !words.count)
        return (struct bashism){0};
    if (has_word(only_in_bash, words.items[0]))
        return (struct bashism){words.items[0]};
    if (words.count > 1 && equal(words.items[0], "export") && equal(words.items[1], "-f"))
        return (struct bashism){"export -f", .fatal = true};
    return dialect == DIALECT_ASH ? (struct bashism){0} : lacked_by_dash(dialect, words, stops_on_error);
}

bool dialect_lacks_expansion(enum dialect dialect, const char *inside)
{
    if (dialect == DIALECT_BASH || !*inside)
        return false;
    if (*inside == '!' && scope_name_length(inside + 1))
        return true;
    inside += *inside == '#' && scope_name_length(inside + 1);
    const size_t length = isdigit((unsigned char)*inside) ? strspn(inside, DIGITS) : scope_name_length(inside);
    const char *rest = inside + (length ? length : 1);
    if (*rest && strchr("[^,@", *rest))
        return true;
    return dialect != DIALECT_ASH && (*rest == '/' || (*rest == ':' && !strchr("-=+?", rest[1])));
}
