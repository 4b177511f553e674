#include "confined/verdict/grammar.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/version.h"
#include "model/cuda.h"

#define OPERATOR_CHARACTERS "<>=!"
#define MOST_REQUIREMENT_BYTES (32 * KIB) /* fifteen times the longest that NVIDIA's images carry */

static const char *const key_names[] = {"cuda", "driver", "arch", "brand",  "sm",   "gfx",
                                        "gpus", "memory", "nvcc", "vulkan", "cudnn"};

static const struct {
    const char *text;
    unsigned accepts;
} operators[] = {{"=", SAME},         {"!=", LESS | GREATER}, {"<", LESS},
                 {"<=", LESS | SAME}, {">", GREATER},         {">=", GREATER | SAME}};

static const char *memory_in_mib(const char *text)
{
    static const struct {
        const char *name;
        double mib;
    } units[] = {{"M", 1},    {"Mi", 1},    {"MiB", 1},    {"MB", 1e6 / 1048576},
                 {"G", 1024}, {"Gi", 1024}, {"GiB", 1024}, {"GB", 1e9 / 1048576}};
    const size_t length = strspn(text, DIGITS ".");
    char *end;
    const double amount = strtod(copy_part(text, length), &end);
    EACH_IN_ARRAY (unit, units)
        if (length && length < 12 && !*end && equal_nocase(text + length, unit->name))
            return format("%.0f", amount * unit->mib);
    return NULL;
}

static const char *read_value(struct term *term, const char *text)
{
    unsigned sm;
    term->value = text;
    switch (term->key) {
    case KEY_BRAND:
    case KEY_GFX:
        if (term->key == KEY_GFX)
            term->value = or_else(after_nocase(text, "gfx"), text);
        return term->accepts == SAME || term->accepts == (LESS | GREATER) ? NULL : "this key takes only = and !=";
    case KEY_SM:
        term->value = cuda_parse_sm(text, &sm) ? format("%u", sm) : NULL;
        return term->value ? NULL : "an sm is written 86, 8.6 or sm_86";
    case KEY_MEMORY:
        term->value = memory_in_mib(text);
        return term->value ? NULL : "memory is a number and a unit, such as 16GiB, 16GB or 15000MiB";
    case KEY_GPUS:
        return text[strspn(text, DIGITS)] ? "gpus is a whole number" : NULL;
    default:
        if (version_valid(text))
            return NULL;
        return term->key == KEY_ARCH ? "arch is written major.minor, such as 8.6"
                                     : "a version has only digits and dots";
    }
}

/* COUNT(key_names) for an unknown name. */
static size_t find_key(const char *name)
{
    size_t key = 0;
    while (key < COUNT(key_names) && !equal_nocase(name, key_names[key]))
        key++;
    return key;
}

bool term_is_bare_key(const struct term *term)
{
    return find_key(term->text) < COUNT(key_names);
}

static const char *read_term(struct term *term, bool nvidia_grammar)
{
    const char *name = copy_part(term->text, strcspn(term->text, OPERATOR_CHARACTERS));
    const char *rest = term->text + strlen(name);
    const char *symbol = copy_part(rest, strspn(rest, OPERATOR_CHARACTERS));
    const char *value = rest + strlen(symbol);
    if (!*name || !*symbol || !*value)
        return "a term is a key, an operator and a value; a comma means \"and\" and a space means \"or\"";

    const size_t key = find_key(name);
    if (key == COUNT(key_names))
        return nvidia_grammar ? "the keys are cuda, driver, arch and brand"
                              : "the keys are cuda, driver, arch, brand, sm, gfx, gpus, memory, nvcc, vulkan and cudnn";
    if (nvidia_grammar && key > KEY_BRAND)
        return "NVIDIA's variables do not take this key; GPU_HOOK_REQUIRE does";
    term->key = (enum require_key)key;

    EACH_IN_ARRAY (known, operators)
        if (equal(!nvidia_grammar && equal(symbol, "==") ? "=" : symbol, known->text))
            term->accepts = known->accepts;
    return term->accepts ? read_value(term, value) : "the operators are = != < <= > >=";
}

/* Removes the blanks beside the characters of `glue`. A blank beside an operator is always padding. NVIDIA's hook reads
 * a blank beside a comma as "or", so only gpu-hook's own variables treat that as padding. */
static const char *without_padding(const char *text, const char *glue)
{
    char *tight = allocate(strlen(text) + 1, 1);
    char *end = tight;
    while (*text) {
        const size_t blanks = strspn(text, BLANKS);
        text += blanks;
        if (!blanks)
            *end++ = *text++;
        else if (end > tight && *text && !strchr(glue, end[-1]) && !strchr(glue, *text))
            *end++ = ' ';
    }
    return tight;
}

struct requirement requirement_parse(const char *text, bool nvidia_grammar)
{
    struct requirement requirement = {0};
    if (strlen(text) > MOST_REQUIREMENT_BYTES) {
        struct group group = {0};
        PUSH(group, {.text = text, .fault = "it is longer than the limit of 32 KiB"});
        PUSH(requirement, group);
        return requirement;
    }
    const struct strings groups =
        split(without_padding(text, nvidia_grammar ? OPERATOR_CHARACTERS : OPERATOR_CHARACTERS ","), " ");
    EACH (written, groups) {
        struct group group = {0};
        const struct strings terms = split(*written, ",");
        EACH (piece, terms) {
            struct term term = {.text = *piece};
            term.fault = read_term(&term, nvidia_grammar);
            PUSH(group, term);
        }
        if (group.count)
            PUSH(requirement, group);
    }
    return requirement;
}

bool term_accepts(const struct term *term, const char *actual)
{
    if (!actual)
        return false;
    const bool word = term->key == KEY_BRAND || term->key == KEY_GFX;
    const int order = word ? strcasecmp(actual, term->value) : version_compare(actual, term->value);
    if (order == 0)
        return term->accepts & SAME;
    return term->accepts & (order < 0 ? LESS : GREATER);
}
