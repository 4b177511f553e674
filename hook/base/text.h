/* Strings and lists of strings. Results are new strings or point into the argument (see memory.h). */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"

#define BLANKS " \t\r\n"
#define DIGITS "0123456789"
#define UTF8_MARK "\xef\xbb\xbf" /* the byte order mark that some Windows editors write */
#define UTF16_MARK "\xff\xfe"    /* little-endian, as Windows writes it */

struct strings {
    const char **items;
    size_t count;
};

__attribute__((format(printf, 1, 2), returns_nonnull)) char *format(const char *pattern, ...);
__attribute__((format(printf, 1, 0), returns_nonnull)) char *format_list(const char *pattern, va_list arguments);
__attribute__((returns_nonnull)) char *copy_part(const char *text, size_t length);

/* Comparisons take NULL, which equals nothing. */
bool equal(const char *a, const char *b);
bool equal_nocase(const char *a, const char *b);
bool starts_with(const char *text, const char *prefix);
bool ends_with(const char *text, const char *suffix);
/* What follows the prefix, or NULL when the text does not start with it. */
const char *after(const char *text, const char *prefix);
const char *after_nocase(const char *text, const char *prefix);
const char *or_else(const char *text, const char *fallback);

const char *without_utf8_mark(const char *text);
char *trim(const char *text);
char *lower_case(const char *text);
/* The pieces between any of the separators, trimmed, without the empty ones. */
struct strings split(const char *text, const char *separators);
char *join(struct strings list, const char *separator);
bool strings_contain(struct strings list, const char *text);
/* Whether it is one of the words that spaces separate. */
bool has_word(const char *words, const char *word);
/* Whether two words differ only in one place, by at most two letters. */
bool is_near(const char *word, const char *name);
void strings_add_once(struct strings *list, const char *text);
void strings_sort(struct strings list);
/* What follows `prefix` in each item that starts with it. */
struct strings values_after(struct strings list, const char *prefix);
/* NULL for an empty list. */
const char *last_of(struct strings list);
/* In "key: value" lines, the trimmed value of the first line with that key, or NULL. */
const char *line_value(const char *text, const char *key, char separator);

/* Decimal digits and nothing else, up to `most`. */
bool parse_number(const char *text, uint64_t most, uint64_t *number);
/* 1, true, yes, on and their opposites, in any case. */
bool parse_switch(const char *text, bool *on);

/* Continues `sum` over more bytes. It notices accidents, and is no defence against an attacker. */
uint64_t checksum(uint64_t sum, const void *data, size_t size);

/* Valid UTF-8 on one line, safe for a terminal: other bytes become \xNN. Cut with "..." after `most` bytes. */
char *printable(const char *text, size_t most);
