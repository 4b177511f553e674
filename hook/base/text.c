#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *format_list(const char *pattern, va_list arguments)
{
    char *text = NULL;
    return allocated(vasprintf(&text, pattern, arguments) < 0 ? NULL : text);
}

char *format(const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    char *text = format_list(pattern, arguments);
    va_end(arguments);
    return text;
}

char *copy_part(const char *text, size_t length)
{
    return allocated(strndup(text, length));
}

bool equal(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

bool equal_nocase(const char *a, const char *b)
{
    return a && b && strcasecmp(a, b) == 0;
}

const char *after(const char *text, const char *prefix)
{
    const size_t length = strlen(prefix);
    return text && strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

const char *after_nocase(const char *text, const char *prefix)
{
    const size_t length = strlen(prefix);
    return text && strncasecmp(text, prefix, length) == 0 ? text + length : NULL;
}

bool starts_with(const char *text, const char *prefix)
{
    return after(text, prefix) != NULL;
}

bool ends_with(const char *text, const char *suffix)
{
    const size_t length = text ? strlen(text) : 0, tail = strlen(suffix);
    return text && length >= tail && memcmp(text + length - tail, suffix, tail) == 0;
}

const char *or_else(const char *text, const char *fallback)
{
    return text ? text : fallback;
}

static char *trim_part(const char *text, size_t length)
{
    for (; length && strchr(BLANKS, *text); length--)
        text++;
    while (length && strchr(BLANKS, text[length - 1]))
        length--;
    return copy_part(text, length);
}

const char *without_utf8_mark(const char *text)
{
    return or_else(after(text, UTF8_MARK), text);
}

char *trim(const char *text)
{
    return trim_part(text, strlen(text));
}

char *lower_case(const char *text)
{
    char *lower = copy_part(text, strlen(text));
    for (char *at = lower; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return lower;
}

struct strings split(const char *text, const char *separators)
{
    struct strings pieces = {0};
    while (text && *(text += strspn(text, separators))) {
        const size_t length = strcspn(text, separators);
        const char *piece = trim_part(text, length);
        if (*piece)
            PUSH(pieces, piece);
        text += length;
    }
    return pieces;
}

char *join(struct strings list, const char *separator)
{
    size_t size = 1;
    EACH (item, list)
        size += strlen(*item) + strlen(separator);
    char *text = allocate(size, 1);
    char *end = text;
    EACH (item, list) {
        if (item != list.items)
            end = stpcpy(end, separator);
        end = stpcpy(end, *item);
    }
    return text;
}

bool strings_contain(struct strings list, const char *text)
{
    EACH (item, list)
        if (equal(*item, text))
            return true;
    return false;
}

bool has_word(const char *words, const char *word)
{
    const size_t length = strlen(word);
    for (const char *at = words; length && (at = strstr(at, word)); at++)
        if ((at == words || at[-1] == ' ') && (at[length] == ' ' || !at[length]))
            return !strchr(word, ' ');
    return false;
}

void strings_add_once(struct strings *list, const char *text)
{
    if (!strings_contain(*list, text))
        PUSH(*list, text);
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void strings_sort(struct strings list)
{
    if (list.count)
        qsort(list.items, list.count, sizeof *list.items, compare_strings);
}

struct strings values_after(struct strings list, const char *prefix)
{
    struct strings values = {0};
    EACH (item, list)
        if (starts_with(*item, prefix))
            PUSH(values, after(*item, prefix));
    return values;
}

const char *last_of(struct strings list)
{
    return list.count ? list.items[list.count - 1] : NULL;
}

const char *line_value(const char *text, const char *key, char separator)
{
    while (text && *(text += strspn(text, BLANKS))) {
        const char *end = strchrnul(text, '\n');
        const char *rest = after(text, key);
        if (rest && *rest != separator)
            rest += strspn(rest, " \t");
        if (rest && *rest == separator)
            return trim_part(rest + 1, (size_t)(end - rest - 1));
        text = end;
    }
    return NULL;
}

bool parse_number(const char *text, uint64_t most, uint64_t *number)
{
    if (!text || !*text || text[strspn(text, DIGITS)])
        return false;
    errno = 0;
    *number = strtoull(text, NULL, 10);
    return errno == 0 && *number <= most;
}

bool parse_switch(const char *text, bool *on)
{
    static const struct {
        const char *word;
        bool on;
    } spellings[] = {
        {"0", false}, {"f", false}, {"false", false}, {"no", false}, {"off", false},
        {"1", true},  {"t", true},  {"true", true},   {"yes", true}, {"on", true},
    };
    EACH_IN_ARRAY (spelling, spellings) {
        if (equal_nocase(text, spelling->word)) {
            *on = spelling->on;
            return true;
        }
    }
    return false;
}

uint64_t checksum(uint64_t sum, const void *data, size_t size)
{
    for (size_t i = 0; i < size; i++)
        sum = (sum ^ ((const unsigned char *)data)[i]) * UINT64_C(0x100000001b3) + 1; /* FNV-1a's prime */
    return sum;
}

/* The length of the control character at `at`, or 0: C0, C1, and Unicode's line breaks and direction overrides. */
static size_t control_length(const unsigned char *at)
{
    if (at[0] < 0x20 || at[0] == 0x7f)
        return 1;
    if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] <= 0x9f)
        return 2;
    if (at[0] == 0xe2 && at[1] == 0x80 && at[2] >= 0xa8 && at[2] <= 0xae)
        return 3;
    if (at[0] == 0xe2 && at[1] == 0x81 && at[2] >= 0xa6 && at[2] <= 0xa9)
        return 3;
    return 0;
}

char *printable(const char *text, size_t most)
{
    json_auto_t *utf8 = json_string(text);
    const size_t room = strnlen(text, most) * 4 + 32;
    char *result = allocate(room, 1);
    size_t length = 0;
    size_t to_escape = 0;
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        const bool inside_character = utf8 && (*at & 0xc0) == 0x80;
        if (length >= most && !inside_character) {
            memcpy(result + length, "...", sizeof "...");
            break;
        }
        if (!to_escape)
            to_escape = !utf8 && *at >= 0x80 ? 1 : control_length(at);
        if (to_escape) {
            length += (size_t)snprintf(result + length, room - length, "\\x%02x", *at);
            to_escape--;
        } else {
            result[length++] = (char)*at;
        }
    }
    return result;
}

bool is_near(const char *word, const char *name)
{
    size_t left = strlen(word), right = strlen(name), same = 0;
    while (same < left && same < right && tolower((unsigned char)word[same]) == name[same])
        same++;
    while (left > same && right > same && tolower((unsigned char)word[left - 1]) == name[right - 1]) {
        left--;
        right--;
    }
    return left - same <= 2 && right - same <= 2 && same >= 2;
}
