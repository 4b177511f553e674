#include "confined/inspect/metadata.h"

#include <ctype.h>
#include <string.h>

#include "base/version.h"

#define SPACES " \t"
#define QUOTES "'\""

static const char *next_line(const char *text)
{
    const char *end = strchr(text, '\n');
    return end ? end + 1 : NULL;
}

/* A quoted string, or a bare word such as None. */
static const char *literal(const char *text)
{
    text += strspn(text, BLANKS);
    if (*text == '\'' || *text == '"')
        return copy_part(text + 1, strcspn(text + 1, QUOTES "\n"));
    const size_t length = strcspn(text, BLANKS ",)}#");
    return length ? copy_part(text, length) : NULL;
}

bool metadata_distribution(const char *folder, struct distribution *distribution)
{
    if (!ends_with(folder, ".dist-info") && !ends_with(folder, ".egg-info"))
        return false;
    const char *dash = strchr(folder, '-');
    while (dash && !isdigit((unsigned char)dash[1]))
        dash = strchr(dash + 1, '-');
    if (!dash || dash == folder)
        return false;
    char *name = copy_part(folder, (size_t)(dash - folder));
    for (char *at = name; *at; at++)
        *at = (char)(*at == '_' || *at == '.' ? '-' : tolower((unsigned char)*at));
    *distribution = (struct distribution){name, version_at(dash + 1)};
    return true;
}

const char *metadata_assignment(const char *source, const char *name)
{
    for (const char *line = without_utf8_mark(source); line; line = next_line(line)) {
        const char *rest = after(line, name);
        if (!rest)
            continue;
        rest += strspn(rest, SPACES);
        if (*rest == ':')
            rest += strcspn(rest, "=\n");
        if (rest[0] == '=' && rest[1] != '=')
            return literal(rest + 1);
    }
    return NULL;
}

const char *metadata_pair(const char *source, const char *key)
{
    for (const char *quote = source; quote && (quote = strpbrk(quote, QUOTES)); quote++) {
        const char *rest = after(quote + 1, key);
        if (!rest || *rest != *quote)
            continue;
        rest += 1 + strspn(rest + 1, BLANKS);
        if (*rest == ',' || *rest == ':')
            return literal(rest + 1);
    }
    return NULL;
}

const char *metadata_lowest_required(const char *metadata, const char *prefix)
{
    for (const char *line = metadata; line; line = next_line(line)) {
        const char *rest = after_nocase(line, "Requires-Dist:");
        rest = rest ? after_nocase(rest + strspn(rest, SPACES), prefix) : NULL;
        if (!rest)
            continue;
        const char *versions = copy_part(rest, strcspn(rest, ";\n"));
        const char *bound = or_else(strstr(versions, ">="), or_else(strstr(versions, "=="), strstr(versions, "~=")));
        return bound ? version_at(bound + 2 + strspn(bound + 2, SPACES)) : NULL;
    }
    return NULL;
}

const char *metadata_setting(const char *ini, const char *section, const char *key)
{
    const char *value = NULL;
    bool inside = !section;
    const struct strings lines = split(without_utf8_mark(ini), "\r\n");
    EACH (line, lines) {
        const char *rest = inside ? after_nocase(*line, key) : NULL;
        if (rest)
            rest += strspn(rest, SPACES);
        if (**line == '[')
            inside = section && starts_with(after(*line + 1, section), "]");
        else if (rest && (*rest == '=' || *rest == ':'))
            value = trim(rest + 1);
    }
    return value;
}

/* Only the numbers are compared, so a suffix such as rc1 leaves equal numbers undecided. */
bool metadata_excludes(const char *bounds, const char *version)
{
    const char *own = version ? version_at(version) : NULL;
    if (!own || !bounds || strchr(version, '!') || strchr(bounds, '|'))
        return false;
    const struct strings parts = split(bounds, ",()");
    EACH (part, parts) {
        const char *text = *part + strspn(*part, "<>=~ "), *bound = version_at(text);
        if (!bound || strchr(text, '!'))
            continue;
        const int order = version_compare(own, bound);
        if (**part == '<' ? order > 0 || (!order && (*part)[1] != '=' && equal(own, version)) : order < 0)
            return true;
        if (starts_with(*part, "==") && order && !starts_with(own, bound))
            return true;
    }
    return false;
}
