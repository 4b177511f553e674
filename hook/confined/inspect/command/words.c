#include "confined/inspect/command/words.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

enum {
    MOST_WORD = 8192,
    MOST_FIELDS = 256,
    MOST_NESTING = 8,
    MOST_BRACKETS = 32,
    MOST_TRIMMED = 256,
    MOST_PATTERN = 32
};

static const char set_by_shells[] =
    "BASHPID EPOCHREALTIME EPOCHSECONDS EUID FUNCNAME GROUPS HOSTNAME HOSTTYPE LINENO MACHTYPE OLDPWD OPTARG OPTIND "
    "OSTYPE PIPESTATUS PPID RANDOM REPLY SECONDS SHELL SHELLOPTS SHLVL SRANDOM UID";

struct builder {
    const struct expansion *expansion;
    struct strings *fields;
    bool split;
    bool begun; /* a field has begun; "" is a field although it is empty */
    unsigned depth;
    size_t length;
    char text[MOST_WORD];
};

bool budget_spend(size_t *budget, size_t cost)
{
    *budget -= cost < *budget ? cost : *budget;
    return *budget;
}

bool word_ends_at(char character)
{
    return !character || strchr(" \t\r\n;&|<>()", character);
}

/* Quoting starts anew inside each $( and ${, so a stack holds the closing character of each level. */
const char *word_past_brackets(const char *text)
{
    char awaited[MOST_BRACKETS];
    size_t depth = 0;
    awaited[depth++] = *text++ == '(' ? ')' : '}';
    for (; *text && depth && depth < sizeof awaited; text++) {
        const bool quoted = awaited[depth - 1] == '"';
        if (*text == '\\' && text[1])
            text++;
        else if (*text == awaited[depth - 1])
            depth--;
        else if (*text == '\'' && !quoted)
            text = strchrnul(text + 1, '\'') - !strchr(text + 1, '\'');
        else if (*text == '"')
            awaited[depth++] = '"';
        else if ((*text == '(' && (!quoted || text[-1] == '$')) || (*text == '{' && text[-1] == '$'))
            awaited[depth++] = *text == '(' ? ')' : '}';
    }
    return depth ? text + strlen(text) : text;
}

static void put(struct builder *builder, char character)
{
    builder->begun = true;
    if (builder->length < sizeof builder->text)
        builder->text[builder->length++] = character;
    else
        builder->text[0] = *UNKNOWN_TEXT;
}

static void end_field(struct builder *builder)
{
    size_t *budget = builder->expansion->budget;
    const size_t cost = builder->length + sizeof(char *) * 4;
    if (builder->begun && builder->fields->count == MOST_FIELDS)
        builder->fields->items[MOST_FIELDS - 1] = UNKNOWN_TEXT;
    if (builder->begun && builder->fields->count < MOST_FIELDS) {
        PUSH(*builder->fields, budget_spend(budget, cost) ? copy_part(builder->text, builder->length) : UNKNOWN_TEXT);
    }
    builder->begun = false;
    builder->length = 0;
}

static void put_value(struct builder *builder, const char *value, bool quoted)
{
    for (size_t i = 0; value && value[i] && i <= MOST_WORD; i++) {
        if (builder->split && !quoted && strchr(" \t\n", value[i]))
            end_field(builder);
        else
            put(builder, value[i]);
    }
}

static void put_list(struct builder *builder, struct strings arguments, size_t first, bool quoted, bool apart)
{
    builder->begun = builder->length || (builder->begun && !apart);
    for (size_t i = first; i < arguments.count && i < first + MOST_FIELDS; i++) {
        if (i > first && apart && builder->split)
            end_field(builder);
        else if (i > first)
            put_value(builder, " ", quoted);
        builder->begun |= quoted;
        put_value(builder, arguments.items[i], quoted);
    }
}

static const char *value_of(const struct scope *scope, const char *name)
{
    uint64_t number;
    if (equal(name, "0") || equal(name, "BASH_SOURCE") || equal(name, "BASH_SOURCE[0]"))
        return *name == '0' ? scope->script : or_else(scope_get(scope, "BASH_SOURCE"), scope->script);
    if (parse_number(name, UINT32_MAX, &number) && number)
        return number <= scope->arguments.count ? scope->arguments.items[number - 1] : NULL;
    if (equal(name, "#"))
        return format("%zu", scope->arguments.count);
    if (equal(name, "@") || equal(name, "*"))
        return scope->arguments.count ? scope->arguments.items[0] : NULL;
    if (equal(name, "?") && scope->succeeded)
        return "0";
    if (equal(name, "PWD"))
        return scope->cwd;
    if (equal(name, "-")) /* a .bashrc asks this whether the shell is interactive */
        return scope_get(scope, "PS1") ? "hBi" : "hB";
    const char *value = scope_get(scope, name);
    const bool unknown = value ? *value == *ELEMENT_MARK : has_word(set_by_shells, name);
    return unknown || name[scope_name_length(name)] ? UNKNOWN_TEXT : value;
}

/* ${name#pattern}, and likewise ##, % and %%. */
static const char *trimmed(const char *value, const char *sign, const char *pattern)
{
    const size_t length = strlen(value);
    const bool longest = sign[1] == sign[0];
    if (length > MOST_TRIMMED || strlen(pattern) > MOST_PATTERN || !is_known(value) || !is_known(pattern))
        return UNKNOWN_TEXT;
    char part[MOST_TRIMMED + 1];
    for (size_t step = 0; step <= length; step++) {
        const size_t size = longest ? length - step : step;
        *(char *)mempcpy(part, *sign == '#' ? value : value + length - size, size) = '\0';
        if (fnmatch(pattern, part, 0) == 0)
            return *sign == '#' ? value + size : copy_part(value, length - size);
    }
    return value;
}

static void put_text(struct builder *builder, const char **at, bool quoted, bool whole);

/* NOLINTBEGIN(misc-no-recursion): bounded by MOST_NESTING */
static const char *expanded(const struct builder *outer, const char *text)
{
    struct strings fields = {0};
    struct builder builder = {outer->expansion, &fields, .begun = true, .depth = outer->depth + 1};
    if (builder.depth > MOST_NESTING)
        return UNKNOWN_TEXT;
    put_text(&builder, &text, false, true);
    builder.begun = true;
    end_field(&builder);
    return fields.items[0];
}

/* What stands between the braces of ${...}. */
static void put_parameter(struct builder *builder, const char *inside, bool quoted)
{
    struct scope *scope = builder->expansion->scope;
    if (builder->expansion->parameters)
        PUSH(*builder->expansion->parameters, inside);
    size_t length = isdigit((unsigned char)*inside) ? strspn(inside, DIGITS) : scope_name_length(inside);
    length = length ? length + (starts_with(inside + length, "[0]") ? 3 : 0) : *inside != '\0';
    const char *name = copy_part(inside, length), *rest = inside + length, *value = value_of(scope, name);
    const char *sign = rest + (*rest == ':');
    const bool set = value && (*value || sign == rest), all = *name == '@' || *name == '*';
    uint64_t first = 1;
    if (all && (!*rest || (set && *sign == '-') || (sign != rest && parse_number(sign, UINT32_MAX, &first) && first))) {
        put_list(builder, scope->arguments, first ? first - 1 : 0, quoted, *name == '@');
        return;
    }
    if (equal(rest, "[@]") || equal(rest, "[*]")) {
        put_list(builder, split(scope_get(scope, name), ELEMENT_MARK), 0, quoted, rest[1] == '@');
        return;
    }
    const bool stops = *sign == '?' ? !set : builder->expansion->strict && !value && !*rest;
    if (stops && scope_name_length(name))
        *builder->expansion->unset = name;
    if (*rest == '#' || *rest == '%')
        value = trimmed(or_else(value, ""), rest, expanded(builder, rest + 1 + (rest[1] == *rest)));
    else if (*sign == '-' || *sign == '=')
        value = set ? value : expanded(builder, sign + 1);
    else if (*sign == '+')
        value = set ? expanded(builder, sign + 1) : NULL;
    else if (*rest && *sign != '?')
        value = UNKNOWN_TEXT;
    if (*sign == '=')
        scope_set(scope, name, value, false);
    put_value(builder, value, quoted);
}

static void put_output(struct builder *builder, const char *commands, size_t length, bool quoted)
{
    const struct expansion *expansion = builder->expansion;
    if (expansion->scope)
        put_value(builder, expansion->substitute(expansion->context, copy_part(commands, length)), quoted);
}

/* `*at` is just past the dollar sign. */
static void put_dollar(struct builder *builder, const char **at, bool quoted)
{
    const char *text = *at;
    const bool bracket = *text == '(' || *text == '{';
    const size_t name = scope_name_length(text);
    *at = bracket ? word_past_brackets(text) : text + (name ? name : *text && strchr("@*#?$!-" DIGITS, *text));
    const size_t length = (size_t)(*at - text), inside = length < 2 ? 0 : length - 2;
    const bool affordable = budget_spend(builder->expansion->budget, length);
    if (!length)
        put(builder, '$');
    else if (!builder->expansion->scope || !affordable || starts_with(text, "(("))
        put(builder, *UNKNOWN_TEXT);
    else if (*text == '(')
        put_output(builder, text + 1, inside, quoted);
    else
        put_parameter(builder, bracket ? copy_part(text + 1, inside) : copy_part(text, length), quoted);
}

/* Just past an opening brace: {a,b} or {1..3}, which bash expands and dash does not. */
static bool is_brace_list(const char *text)
{
    const size_t length = strcspn(text, "{}\"' \t\n");
    return text[length] == '}' && (memchr(text, ',', length) || memmem(text, length, "..", 2));
}

/* To the end of the word or, if `whole`, of the text. */
static void put_text(struct builder *builder, const char **at, bool quoted, bool whole)
{
    const char *text = *at;
    while (*text && (quoted || whole || !word_ends_at(*text))) {
        const char character = *text++;
        if (character == '"') {
            quoted = !quoted;
            builder->begun |= quoted;
        } else if ((character == '\'' && !quoted) || character == '`') {
            const char *end = strchrnul(text, character);
            builder->begun |= character == '\'';
            if (character == '`')
                put_output(builder, text, (size_t)(end - text), quoted);
            for (; character == '\'' && text < end; text++)
                put(builder, *text);
            text = end + (*end != '\0');
        } else if (character == '\\' && *text && (!quoted || strchr("$`\"\\\n", *text))) {
            if (*text != '\n')
                put(builder, *text);
            text++;
        } else if (character == '@' && *text == '(' && !quoted) { /* bash's pattern @(a|b) */
            const char *end = word_past_brackets(text);
            for (text--; text < end; text++)
                put(builder, *text);
        } else if (character == '$' && *text == '\'' && !quoted) { /* bash reads escapes here, and dash does not */
            for (text++; *text && *text != '\''; text++)
                text += *text == '\\' && text[1];
            text += *text != '\0';
            put(builder, *UNKNOWN_TEXT);
        } else if (character == '{' && !quoted && !whole && is_brace_list(text)) {
            text = strchr(text, '}') + 1;
            put(builder, *UNKNOWN_TEXT);
        } else if (character == '$') {
            put_dollar(builder, &text, quoted);
        } else {
            put(builder, character);
        }
    }
    *at = text;
}
/* NOLINTEND(misc-no-recursion) */

void word_read(const char **at, const struct expansion *expansion, bool split, struct strings *fields)
{
    struct builder builder;
    memset(&builder, 0, offsetof(struct builder, text));
    builder.expansion = expansion;
    builder.fields = fields;
    builder.split = split;
    if (**at == '~' && ((*at)[1] == '/' || word_ends_at((*at)[1])) && expansion->scope) {
        put_value(&builder, or_else(scope_get(expansion->scope, "HOME"), UNKNOWN_TEXT), true);
        ++*at;
    }
    put_text(&builder, at, false, false);
    builder.begun |= !split;
    end_field(&builder);
}
