#include "confined/inspect/import_parser.h"

#include <stdint.h>
#include <string.h>

#include "base/path.h"
#include "confined/inspect/command/scope.h"
#include "confined/inspect/map.h"

#define SPACES " \t"

enum {
    MOST_IMPORTS = 16384,
    MOST_NAMES = 1024,
    MOST_NAME = 256
};

size_t dotted_length(const char *text)
{
    size_t length = scope_name_length(text);
    while (length && text[length] == '.' && scope_name_length(text + length + 1))
        length += 1 + scope_name_length(text + length + 1);
    return length;
}

void imports_add(struct import import, struct imports *imports)
{
    bool is_new;
    if (!*import.module || strlen(import.module) > MOST_NAME)
        return;
    if (imports->all.count == MOST_IMPORTS || imports->possible.count == MOST_NAMES) {
        imports->cut_short = true;
        return;
    }
    if (imports->only_sure) {
        PUSH(imports->all, import);
        return;
    }
    map_slot(&imports->seen,
             format("%d%d%d%d %s %s", import.sure, import.guarded, import.plain, import.in_main, import.module,
                    or_else(import.folder, "")),
             &is_new);
    if (!is_new)
        return;
    PUSH(imports->all, import);
    const char *name = copy_part(import.module, scope_name_length(import.module));
    if (!import.folder)
        strings_add_once(&imports->possible, name);
    if (!import.folder && import.sure)
        strings_add_once(&imports->sure, name);
}

/* Adds each of "a.b as c, d". They are modules within `import.module`, if that is not empty. */
static void add_list(const char *list, struct import import, struct imports *imports)
{
    const char *outer = import.module;
    list += strspn(list, SPACES);
    const bool bracketed = *list == '(';
    for (list += bracketed; list && !imports->cut_short;) {
        list += strspn(list, bracketed ? BLANKS : SPACES);
        const char *name = copy_part(list, dotted_length(list));
        import.module = *outer && *name ? format("%s.%s", outer, name) : name;
        imports_add(import, imports);
        list = *name ? after(list + strcspn(list, ",;#)\n"), ",") : NULL;
    }
}

static void parse_statement(const char *text, struct import import, struct imports *imports)
{
    const char *from = after(text, "from "), *list = after(text, "import ");
    if (imports->only_sure && !import.sure && !import.arm)
        return;
    import.module = "";
    if (from) {
        from += strspn(from, SPACES);
        const size_t dots = strspn(from, "."), length = dotted_length(from + dots);
        for (size_t level = 0; level < dots && level < MOST_NAME; level++)
            import.folder = path_parent(or_else(import.folder, import.source));
        import.module = copy_part(from + dots, length);
        list = after(from + dots + length + strspn(from + dots + length, SPACES), "import");
    }
    if (!list)
        return;
    imports_add(import, imports);
    import.member = from != NULL;
    add_list(list, import, imports);
}

/* To the end of the statement, past any strings and a comment. */
static const char *statement_end(const char *text)
{
    while (*(text += strcspn(text, ";\n#\"'")) && *text != ';' && *text != '\n') {
        if (*text == '#') {
            text = strchrnul(text, '\n');
            continue;
        }
        const char triple[] = {*text, *text, *text, '\0'}, stops[] = {*text, '\\', '\n', '\0'};
        const size_t quotes = starts_with(text, triple) ? 3 : 1;
        for (text += quotes; *(text += strcspn(text, stops)) && (quotes == 3 || *text != '\n');) {
            const bool ends = strncmp(text, triple, quotes) == 0;
            text += ends ? quotes : 1U + (*text == '\\' && text[1]);
            if (ends)
                break;
        }
    }
    return text;
}

/* Whether the block that a statement opens runs whenever the code around it does, or is called. */
static bool is_unconditional(const char *statement)
{
    const char *word = copy_part(statement, scope_name_length(statement));
    return starts_with(statement, "if __name__") || !has_word("if elif else for while try except match case", word);
}

/* Keeps the indent of the outermost block of some kind that a line is within, or SIZE_MAX. */
static void track_block(size_t *block, size_t indent, bool opens)
{
    if (indent <= *block)
        *block = opens ? indent : SIZE_MAX;
}

/* The word of `if SOMETHING == "word":` or its `elif`, unless the statement asks about the machine or the Python. */
static const char *arm_of(const char *statement)
{
    static const char *const of_machine[] = {"sys.", "os.name", "platform", "system", "machine", "__name__", " and "};
    if (!starts_with(statement, "if ") && !starts_with(statement, "elif "))
        return NULL;
    const char *line = copy_part(statement, strcspn(statement, "#\n")), *quote = after(strstr(line, " == "), " == ");
    EACH_IN_ARRAY (word, of_machine)
        if (strcasestr(line, *word))
            return NULL;
    if (!quote || (*quote != '"' && *quote != '\''))
        return NULL;
    const char *end = strchr(quote + 1, *quote);
    return end && end[1] == ':' ? copy_part(quote + 1, (size_t)(end - quote - 1)) : NULL;
}

void imports_parse(const char *text, const char *source, bool sure, struct imports *imports)
{
    bool indented = false;
    const char *arm = NULL;
    size_t indent = 0, arm_indent = 0, guard = SIZE_MAX, condition = SIZE_MAX, main = SIZE_MAX;
    for (const char *at = without_utf8_mark(text), *before = "\n"; *at;) {
        const bool new_line = *before == '\n';
        if (new_line) {
            indent = strspn(at, SPACES);
            indented = indent > 0;
        }
        at += strspn(at, SPACES);
        if (new_line && !strchr("#)\r\n", *at)) {
            track_block(&guard, indent, starts_with(at, "try:") || starts_with(at, "with contextlib.suppress("));
            track_block(&main, indent, !indent && (starts_with(at, "def main(") || starts_with(at, "if __name__")));
            if (!imports->only_sure)
                track_block(&condition, indent, !is_unconditional(at));
            else if (!indent)
                arm = arm_of(at);
            if (!indent || !arm_indent)
                arm_indent = indent;
        }
        if (starts_with(at, "return"))
            main = SIZE_MAX;
        const bool guarded = guard != SIZE_MAX;
        before = statement_end(at);
        /* "try: import a" and "if b: import c" */
        const char *colon = memchr(at, ':', (size_t)(before - at));
        const char *inner = colon ? colon + 1 + strspn(colon + 1, SPACES) : NULL;
        const bool plain = sure && indented && !guarded && condition == SIZE_MAX;
        parse_statement(at,
                        (struct import){.source = source,
                                        .sure = sure && !indented && !guarded,
                                        .guarded = guarded,
                                        .plain = plain,
                                        .in_main = plain && main != SIZE_MAX,
                                        .arm = indented && indent == arm_indent ? arm : NULL},
                        imports);
        if (starts_with(at, "try") || starts_with(at, "if ") || starts_with(at, "else") || starts_with(at, "except")) {
            indented = true;
            parse_statement(or_else(inner, ""), (struct import){.source = source, .guarded = guarded}, imports);
        }
        at = before + (*before != '\0');
    }
    PUSH(imports->texts, text);
}

static bool catches_import_error(const char *statement, const char *end)
{
    const char *line = copy_part(statement, (size_t)(end - statement));
    return starts_with(line, "except:") ||
           (starts_with(line, "except") &&
            (strstr(line, "ImportError") || strstr(line, "ModuleNotFoundError") || strstr(line, "Exception")));
}

static bool ends_program(const char *statement)
{
    return has_word("raise exit quit sys.exit os._exit", copy_part(statement, dotted_length(statement)));
}

void imports_parse_required(const char *text, struct imports *imports)
{
    enum {
        OUTSIDE,
        BODY,
        HANDLER,
        OTHER_CLAUSE
    } place = OUTSIDE;
    struct strings tried = {0}; /* the statements of the body */
    bool handled = false, caught = false;
    size_t indent = 0, block_indent = 0;
    for (const char *at = without_utf8_mark(text), *end = "\n";; at = end + (*end != '\0')) {
        const bool new_line = *end == '\n';
        indent = new_line ? strspn(at, SPACES) : indent;
        at += strspn(at, SPACES);
        end = statement_end(at);
        if (*at && strchr("#)\r\n", *at))
            continue;
        if (!*at || (new_line && !indent)) {
            if (place != OUTSIDE && has_word("except else finally", copy_part(at, scope_name_length(at)))) {
                place = !handled && catches_import_error(at, end) ? HANDLER : OTHER_CLAUSE;
                handled |= place == HANDLER;
                caught |= place == HANDLER;
            } else {
                for (size_t i = 0; !caught && i < tried.count; i++)
                    parse_statement(tried.items[i], (struct import){.source = "/"}, imports);
                tried.count = 0;
                handled = caught = false;
                place = starts_with(at, "try:") ? BODY : OUTSIDE;
            }
            if (!*at)
                return;
            const char *colon = memchr(at, ':', (size_t)(end - at));
            at = colon ? colon + 1 + strspn(colon + 1, SPACES) : end;
            block_indent = 0;
        }
        block_indent = block_indent ? block_indent : indent;
        if (indent == block_indent && place == BODY)
            PUSH(tried, at);
        if (indent == block_indent && place == HANDLER && ends_program(at))
            caught = false;
    }
}

bool source_changes_path(const char *text, bool is_init)
{
    static const char *const changes[] = {"sys.path.insert", "sys.path.append", "sys.path.extend", "sys.path =",
                                          "sys.path +=",     "sys.path[:",      "meta_path",       "addsitedir"};
    static const char *const definitions[] = {"\ndef ", "\nclass "};
    size_t length = strlen(text);
    EACH_IN_ARRAY (definition, definitions) {
        const char *at = is_init ? NULL : memmem(text, length, *definition, strlen(*definition));
        length = at ? (size_t)(at - text) : length;
    }
    EACH_IN_ARRAY (change, changes)
        if (memmem(text, length, *change, strlen(*change)))
            return true;
    return false;
}
