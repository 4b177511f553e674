/* Which libraries each capability cannot do without, and the packages in which distributions put them. */
#pragma once

#include "model/host.h"

struct driver_part {
    unsigned capability; /* with several bits, the part is needed when a container has them all */
    enum file_kind kind;
    const char *name; /* a library's SONAME */
    bool optional;    /* most containers do without it, so a start does not warn of its absence */
};

/* Ends with a zeroed row. */
extern const struct driver_part driver_parts[];

bool driver_has_part(const struct driver *driver, const struct driver_part *part);
/* The fix for lacking a file of the driver. It names the package where this host's distribution is known. */
const char *package_advice(const struct driver *driver, enum file_kind kind, const char *name);
