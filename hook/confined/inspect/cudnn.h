/* The version of cuDNN, however it was installed. */
#pragma once

#include "confined/inspect/libraries.h"

/* The version of the libcudnn.so.MAJOR at `path`: "9.10.2", or only "9" when nothing tells more. */
const char *cudnn_version_at(const char *path);
/* The SONAME of the first library that the libcudnn at `path` opens by name and would not find, or NULL. */
const char *cudnn_lacking_part(const struct search *search, const char *path);
/* The version of the first cuDNN in the folders `first`, or else in the search; or NULL. */
const char *cudnn_version_in(const struct search *search, struct strings first);
/* Describes whichever cuDNN the search finds, as "cuDNN 8.9.7 in FOLDER", for when the needed one is missing; or
 * NULL. */
const char *cudnn_other(const struct search *search);
