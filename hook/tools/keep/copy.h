/* Fills a folder with a driver's files, laid out as a driver root. */
#pragma once

#include "model/host.h"

struct copy_totals {
    unsigned linked, cloned, copied;
    uint64_t copied_bytes;
};

/* `folder` exists and is empty. After a failure it holds a part, which the caller removes. */
bool copy_driver(const struct driver *driver, const char *folder, struct copy_totals *totals, struct error *error);
/* Links into `folder` the files that only the old copy has, and lists them as dropped. A start that chose the old copy
 * then finds every path in the new one, and a later start passes over those files. */
bool copy_dropped(const char *old_folder, const struct driver *old, const char *folder, struct error *error);
/* Reads each file of `driver` that has the size and date of the host's, and takes the host's path where the bytes
 * differ or other users cannot read them. Returns whether any did. */
bool replace_damaged(const struct driver *host, struct driver *driver);
/* Whether the two have the same files and manifests of NVIDIA's, by name, size and time of change. */
bool drivers_are_same(const struct driver *one, const struct driver *other);
