#include "base/version.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

bool version_valid(const char *version)
{
    return version && strspn(version, DIGITS) && !version[strspn(version, DIGITS ".")];
}

static unsigned long next_field(const char **version)
{
    const size_t digits = strspn(*version, DIGITS);
    const unsigned long field = digits ? strtoul(*version, NULL, 10) : 0;
    *version += digits;
    *version += **version == '.' ? strspn(*version, ".") : strlen(*version);
    return field;
}

int version_compare(const char *a, const char *b)
{
    while (*a || *b) {
        const unsigned long left = next_field(&a);
        const unsigned long right = next_field(&b);
        if (left != right)
            return left < right ? -1 : 1;
    }
    return 0;
}

unsigned version_field(const char *version, unsigned index)
{
    unsigned long field = 0;
    for (unsigned i = 0; version && i <= index; i++)
        field = next_field(&version);
    return field > UINT_MAX ? UINT_MAX : (unsigned)field;
}

const char *version_major_minor(const char *version)
{
    return format("%u.%u", version_field(version, 0), version_field(version, 1));
}

const char *version_at(const char *text)
{
    if (!text || !strspn(text, DIGITS))
        return NULL;
    size_t length = strspn(text, DIGITS ".");
    while (text[length - 1] == '.')
        length--;
    return copy_part(text, length);
}
