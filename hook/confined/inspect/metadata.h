/* The small text formats in which Python packages describe themselves. Any text is safe to pass, and so is NULL.
 * Each function returns NULL when the text does not say. */
#pragma once

#include "base/text.h"

struct distribution {
    const char *name; /* in lower case, with "-" between words */
    const char *version;
};

/* From a folder's name such as "cupy_cuda11x-11.6.0.dist-info" or "pygpu-0.7.6-py3.7.egg-info". */
bool metadata_distribution(const char *folder, struct distribution *distribution);
/* The value that a module gives a variable at its top level, without quotes: "12.9" from `cuda: str = '12.9'`. */
const char *metadata_assignment(const char *source, const char *name);
/* The value of a quoted key in a dictionary, a list of pairs or a C table: "8" from `('cudnn_version', '8')`. */
const char *metadata_pair(const char *source, const char *key);
/* In a METADATA file, the lowest version that it accepts of the first requirement whose name starts so. */
const char *metadata_lowest_required(const char *metadata, const char *prefix);
/* The last value of a key in a section of an INI file. A NULL section is what comes before the first. */
const char *metadata_setting(const char *ini, const char *section, const char *key);
/* Whether a version is sure to be outside bounds such as ">=1.23,<2.0a0", as pip and conda write them. */
bool metadata_excludes(const char *bounds, const char *version);
