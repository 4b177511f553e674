#include "tools/engine/toml.h"

#include <errno.h>
#include <string.h>

#include "base/file.h"
#include "base/json.h"

#define BARE_KEY "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_-" DIGITS

enum {
    MOST_DEPTH = 32
};

struct parser {
    const char *text, *at;
    const char *table;
    const char *origin;
    unsigned serial; /* tells apart the tables in arrays, which have no names */
    struct toml *toml;
    struct error *error;
};

const char *toml_quote(const char *text)
{
    return json_format(json_from_text(text), JSON_ENCODE_ANY);
}

const char *toml_join(const char *table, const char *name)
{
    return format("%s%s%s", table, *table ? "." : "", *name && !name[strspn(name, BARE_KEY)] ? name : toml_quote(name));
}

bool toml_within(const char *path, const char *table)
{
    const char *rest = after(path, table);
    return rest && (!*rest || *rest == '.');
}

static bool take(struct parser *parser, const char *token)
{
    parser->at += strspn(parser->at, " \t");
    const char *rest = after(parser->at, token);
    parser->at = or_else(rest, parser->at);
    return rest;
}

static bool expect(struct parser *parser, const char *token)
{
    return take(parser, token) || fail(parser->error, "expected %s", token);
}

static bool take_line_end(struct parser *parser)
{
    if (take(parser, "#"))
        parser->at = strchrnul(parser->at, '\n');
    return take(parser, "\n") || take(parser, "\r\n");
}

static void skip_empty_lines(struct parser *parser)
{
    while (take_line_end(parser))
        continue;
}

/* The inside of a basic string, with its line ends and quotes escaped. A backslash before a line end joins lines. */
static const char *on_one_line(const char *text)
{
    char *line = allocate(2 * strlen(text) + 1, 1), *end = line;
    for (; *text; text++) {
        if (*text == '\\' && strchr(BLANKS, text[1])) {
            text += strspn(text + 1, BLANKS);
        } else if (*text == '\\') {
            end = mempcpy(end, text++, 2);
        } else if (*text == '\n') {
            end = stpcpy(end, "\\n");
        } else if (*text == '\t') {
            end = stpcpy(end, "\\t");
        } else if (*text == '"') {
            end = stpcpy(end, "\\\"");
        } else if (*text != '\r') {
            *end++ = *text;
        }
    }
    return line;
}

/* A basic string's escapes are JSON's but for a few rare ones, and a string with one of those is left as written. */
static bool read_string(struct parser *parser, const char **word, const char **value)
{
    const char quote = *parser->at;
    const bool multiline = parser->at[1] == quote && parser->at[2] == quote;
    const char *fence = copy_part(parser->at, multiline ? 3 : 1);
    const char *start = parser->at + strlen(fence);
    if (multiline)
        start = or_else(after(start, "\n"), or_else(after(start, "\r\n"), start));
    const char *end = start;
    for (; !starts_with(end, fence) || (multiline && end[3] == quote); end++) {
        if (!*end || (*end == '\n' && !multiline))
            return fail(parser->error, "a string is not closed");
        end += quote == '"' && *end == '\\' && end[1];
    }
    parser->at = end + strlen(fence);
    const char *inside = copy_part(start, (size_t)(end - start));
    const char *basic = quote == '"' ? format("\"%s\"", on_one_line(inside)) : NULL;
    const char *decoded = basic ? json_string_value(json_loads(basic, JSON_DECODE_ANY, NULL)) : inside;
    *word = or_else(decoded, inside);
    *value = decoded ? toml_quote(decoded) : basic;
    return true;
}

static bool at_string(struct parser *parser)
{
    return take(parser, "") && (*parser->at == '"' || *parser->at == '\'');
}

static bool read_key(struct parser *parser, const char *table, struct toml_entry *entry)
{
    entry->path = table;
    do {
        if (at_string(parser)) {
            if (!read_string(parser, &entry->name, &(const char *){NULL}))
                return false;
        } else {
            entry->name = copy_part(parser->at, strspn(parser->at, BARE_KEY));
            parser->at += strlen(entry->name);
            if (!*entry->name)
                return fail(parser->error, "expected a key");
        }
        entry->path = toml_join(entry->path, entry->name);
    } while (take(parser, "."));
    return true;
}

/* Rejects what TOML forbids: a path that is defined twice, anything beneath a value, and a header for a table that
 * dotted keys have already filled. */
static bool add(struct parser *parser, struct toml_entry entry)
{
    EACH (known, *parser->toml) {
        const bool value = known->kind != TOML_HEADER;
        const bool dotted = value && toml_within(known->path, entry.path) && !toml_within(known->table, entry.path);
        if (equal(known->path, entry.path) || (value && toml_within(entry.path, known->path)) ||
            (dotted && entry.kind == TOML_HEADER))
            return fail(parser->error, "%s is defined twice", entry.path);
    }
    entry.origin = parser->origin;
    PUSH(*parser->toml, entry);
    return true;
}

/* Booleans, numbers and dates. */
static bool read_bare_value(struct parser *parser, struct strings *words, const char **value)
{
    const char *word = trim(copy_part(parser->at, strspn(parser->at, BARE_KEY "+.: ")));
    if (!*word || (!strchr("+-" DIGITS, *word) && !strings_contain(split("true false inf nan", " "), word)))
        return fail(parser->error, "expected a value: a string in quotes, a number, true or false");
    parser->at += strlen(word);
    PUSH(*words, word);
    *value = word;
    return true;
}

// NOLINTBEGIN(misc-no-recursion): values nest, to MOST_DEPTH
static bool read_value(struct parser *parser, const char *path, unsigned depth, struct strings *words,
                       const char **value);

static bool read_pair(struct parser *parser, const char *table, unsigned depth, struct toml_entry *entry)
{
    entry->table = parser->table;
    return read_key(parser, table, entry) && expect(parser, "=") &&
           read_value(parser, entry->path, depth, &entry->words, &entry->value);
}

/* `brackets` is "[]" or "{}". */
static bool read_members(struct parser *parser, const char *brackets, const char *path, unsigned depth,
                         struct strings *words, const char **value)
{
    const bool array = *brackets == '[';
    struct strings members = {0};
    do {
        skip_empty_lines(parser);
        if (*parser->at == brackets[1])
            break;
        struct toml_entry entry = {.kind = TOML_NESTED};
        if (array ? !read_value(parser, format("%s[%u]", path, parser->serial++), depth, words, &entry.value)
                  : !read_pair(parser, path, depth, &entry) || !add(parser, entry))
            return false;
        PUSH(members, array ? entry.value : format("%s = %s", entry.path + strlen(path) + 1, entry.value));
        skip_empty_lines(parser);
    } while (take(parser, ","));
    *value = format("%c%s%c", brackets[0], join(members, ", "), brackets[1]);
    return expect(parser, brackets + 1);
}

static bool read_value(struct parser *parser, const char *path, unsigned depth, struct strings *words,
                       const char **value)
{
    if (depth == MOST_DEPTH)
        return fail(parser->error, "values are nested too deeply");
    if (take(parser, "["))
        return read_members(parser, "[]", path, depth + 1, words, value);
    if (take(parser, "{"))
        return read_members(parser, "{}", path, depth + 1, words, value);
    if (!at_string(parser))
        return read_bare_value(parser, words, value);
    const char *word;
    if (!read_string(parser, &word, value))
        return false;
    PUSH(*words, word);
    return true;
}
// NOLINTEND(misc-no-recursion)

/* What follows [[name]] belongs to that one table of the array, sub-tables included. */
static bool read_header(struct parser *parser, bool array, struct toml_entry *entry)
{
    if (!read_key(parser, "", entry) || !expect(parser, array ? "]]" : "]"))
        return false;
    const char *path = entry->path;
    const char *holder = copy_part(parser->table, strcspn(parser->table, "["));
    if (array || (!equal(holder, parser->table) && toml_within(path, holder)))
        path = format("%s[%u]", array ? path : holder, parser->serial++);
    *entry = (struct toml_entry){.kind = TOML_HEADER, .path = path, .table = path};
    parser->table = path;
    return true;
}

static bool read_statement(struct parser *parser)
{
    const char *start = parser->at;
    while (start > parser->text && strchr(" \t", start[-1]))
        start--;
    struct toml_entry entry = {.kind = TOML_VALUE};
    const bool array = take(parser, "[[");
    if (array || take(parser, "[") ? !read_header(parser, array, &entry) : !read_pair(parser, parser->table, 0, &entry))
        return false;
    const char *last = parser->at;
    if (!take_line_end(parser) && *parser->at)
        return fail(parser->error, "expected the end of the line");
    entry.start = (size_t)(start - parser->text);
    entry.end = (size_t)(parser->at - parser->text);
    if (add(parser, entry))
        return true;
    parser->at = last;
    return false;
}

bool toml_parse(const char *text, const char *origin, struct toml *toml, struct error *error)
{
    *toml = (struct toml){0};
    text = or_else(text, "");
    struct parser parser = {
        .text = text, .at = without_utf8_mark(text), .table = "", .origin = origin, .toml = toml, .error = error};
    for (skip_empty_lines(&parser); *parser.at; skip_empty_lines(&parser)) {
        if (read_statement(&parser))
            continue;
        unsigned line = 1;
        for (const char *at = text; at < parser.at; at++)
            line += *at == '\n';
        return fail_within(error, "%s:%u: not valid TOML", origin, line);
    }
    return true;
}

bool toml_read(const char *path, struct toml *toml, struct error *error)
{
    struct bytes text = {0};
    return (file_read(path, MIB, &text, error) || error->code == ENOENT) && toml_parse(text.data, path, toml, error);
}

const struct toml_entry *toml_find(const struct toml *toml, const char *path)
{
    EACH (entry, *toml)
        if (equal(entry->path, path))
            return entry;
    return NULL;
}

const char *toml_word(const struct toml *toml, const char *path)
{
    const struct toml_entry *entry = toml_find(toml, path);
    return entry && entry->words.count ? entry->words.items[0] : NULL;
}

bool toml_has(const struct toml *toml, const char *path)
{
    EACH (entry, *toml)
        if (toml_within(entry->path, path))
            return true;
    return false;
}

bool toml_lists(const struct toml *toml, const char *path, const char *word)
{
    const struct toml_entry *entry = toml_find(toml, path);
    return entry && strings_contain(entry->words, word);
}

struct toml toml_beneath(const struct toml *toml, const char *table)
{
    struct toml part = {0};
    EACH (entry, *toml) {
        struct toml_entry moved = *entry;
        moved.path = after(after(entry->path, table), ".");
        if (moved.path)
            PUSH(part, moved);
    }
    return part;
}

void toml_overlay(struct toml *merged, const struct toml *later)
{
    struct toml result = {0};
    EACH (entry, *merged)
        if (!toml_find(later, entry->path))
            PUSH(result, *entry);
    EACH (entry, *later)
        PUSH(result, *entry);
    *merged = result;
}

bool toml_is_leaf(const struct toml_entry *entry)
{
    return entry->kind != TOML_HEADER && *entry->value != '{' && !strchr(toml_parent(entry), '[');
}

const char *toml_parent(const struct toml_entry *entry)
{
    const size_t length = strlen(entry->path) - strlen(toml_join("", entry->name));
    return copy_part(entry->path, length ? length - 1 : 0);
}
