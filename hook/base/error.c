#include "base/error.h"

#include <errno.h>
#include <string.h>

#include "base/text.h"

void error_set(struct error *error, bool from_errno, const char *pattern, ...)
{
    error->code = from_errno ? errno : 0;
    va_list arguments;
    va_start(arguments, pattern);
    const char *message = format_list(pattern, arguments);
    va_end(arguments);
    error->message = from_errno ? format("%s: %s", message, strerror(error->code)) : message;
}

void error_prefix(struct error *error, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    error->message = format("%s: %s", format_list(pattern, arguments), error->message);
    va_end(arguments);
}
