#include "confined/inspect/node/javascript.h"

#include <ctype.h>
#include <string.h>

enum {
    MOST_DEPTH = 256,
    MOST_SPECIFIER = 512,
    MOST_IMPORTS = 4096
};

struct token {
    const char *start;
    size_t length;
};

struct lexer {
    const char *at;
    struct token before[3]; /* the latest first */
    char open[MOST_DEPTH];  /* the brackets that are open; ` stands for a template's ${ */
    size_t depth;
    bool conditional; /* the statement at the top level has had a word such as `if` */
    bool lost;        /* brackets or quotes do not pair up, as when a regular expression was taken for a division */
    struct js_imports imports;
};

static bool is_one_of(struct token token, const char *words)
{
    char word[16] = "";
    if (!token.length || token.length >= sizeof word)
        return false;
    memcpy(word, token.start, token.length);
    return has_word(words, word);
}

static bool is_name_character(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$' || (unsigned char)c > 0x7f;
}

static const char *past_blanks(const char *at)
{
    for (;;) {
        at += strspn(at, BLANKS);
        if (starts_with(at, "//") || starts_with(at, "#!"))
            at = strchrnul(at, '\n');
        else if (starts_with(at, "/*"))
            at = or_else(after(strstr(at + 2, "*/"), "*/"), at + strlen(at));
        else
            return at;
    }
}

/* A string or a regular expression. Both end on their own line. */
static void skip_literal(struct lexer *lexer)
{
    const char quote = *lexer->at++;
    for (bool in_class = false; *lexer->at && *lexer->at != '\n'; lexer->at++) {
        if (*lexer->at == quote && !in_class) {
            lexer->at++;
            return;
        }
        if (*lexer->at == '\\' && lexer->at[1])
            lexer->at++;
        else if (quote == '/' && strchr("[]", *lexer->at))
            in_class = *lexer->at == '[';
    }
    lexer->lost = true;
}

static void open_bracket(struct lexer *lexer, char bracket)
{
    if (lexer->depth == MOST_DEPTH)
        lexer->lost = true;
    else
        lexer->open[lexer->depth++] = bracket;
}

/* From a ` or the } that ends an expression, to the template's end or its next expression. */
static void skip_template(struct lexer *lexer)
{
    for (lexer->at++; *lexer->at; lexer->at++) {
        if (*lexer->at == '`') {
            lexer->at++;
            return;
        }
        if (starts_with(lexer->at, "${")) {
            lexer->at += 2;
            open_bracket(lexer, '`');
            return;
        }
        if (*lexer->at == '\\' && lexer->at[1])
            lexer->at++;
    }
    lexer->lost = true;
}

static void close_bracket(struct lexer *lexer)
{
    if (!lexer->depth)
        lexer->lost = true;
    if (lexer->depth && lexer->open[--lexer->depth] == '`')
        skip_template(lexer);
    else
        lexer->at++;
}

/* A slash divides when a value comes before it, and otherwise begins a regular expression. */
static bool follows_value(const struct lexer *lexer)
{
    const struct token last = lexer->before[0];
    if (!last.length || is_one_of(last, "return typeof case in of"))
        return false;
    const char end = last.start[last.length - 1];
    return is_name_character(end) || strchr(")]\"'`", end) || is_one_of(last, "++ --");
}

static struct token next_token(struct lexer *lexer)
{
    const char *start = lexer->at, c = *start;
    if (is_name_character(c)) {
        while (is_name_character(*lexer->at))
            lexer->at++;
    } else if (c == '"' || c == '\'' || (c == '/' && !follows_value(lexer))) {
        skip_literal(lexer);
    } else if (c == '`') {
        skip_template(lexer);
    } else if (strchr(")]}", c)) {
        close_bracket(lexer);
    } else {
        if (strchr("([{", c))
            open_bracket(lexer, c);
        lexer->at += is_one_of((struct token){start, strnlen(start, 2)}, "=> ++ --") && start[1] ? 2 : 1;
    }
    return (struct token){start, (size_t)(lexer->at - start)};
}

static void add_import(struct lexer *lexer, struct token string, bool sure)
{
    if (string.length > MOST_SPECIFIER || lexer->imports.all.count == MOST_IMPORTS)
        lexer->imports.computed = true;
    else if (string.length > 2)
        PUSH(lexer->imports.all, {copy_part(string.start + 1, string.length - 2), sure});
}

static void take_token(struct lexer *lexer, struct token token)
{
    const struct token *before = lexer->before;
    const bool string = *token.start == '"' || *token.start == '\'';
    if (is_one_of(before[0], "(") && is_one_of(before[1], "require import") && !is_one_of(before[2], ". function")) {
        const char next = *past_blanks(lexer->at);
        if (string && (next == ')' || next == ','))
            add_import(lexer, token, lexer->depth == 1 && !lexer->conditional && is_one_of(before[1], "require"));
        else
            lexer->imports.computed = true;
    } else if (string && is_one_of(before[0], "from import")) {
        add_import(lexer, token, !lexer->depth);
    }
    if (!lexer->depth && is_one_of(token, "if else for while => ? & |"))
        lexer->conditional = true;
    if (!lexer->depth && is_one_of(token, "; const let"))
        lexer->conditional = false;
}

struct js_imports javascript_imports(const char *text)
{
    struct lexer lexer = {without_utf8_mark(text)};
    while (*(lexer.at = past_blanks(lexer.at))) {
        const struct token token = next_token(&lexer);
        take_token(&lexer, token);
        memmove(lexer.before + 1, lexer.before, 2 * sizeof *lexer.before);
        lexer.before[0] = token;
    }
    if (lexer.lost || lexer.depth) {
        lexer.imports.computed = true;
        EACH (import, lexer.imports.all)
            import->sure = false;
    }
    return lexer.imports;
}
