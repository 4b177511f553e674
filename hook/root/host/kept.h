/* Reads the copy of the loaded driver that `gpu-hook keep` has made. It is laid out as a driver root, so the same
 * search finds its files. Nothing here writes. */
#pragma once

#include "model/host.h"
#include "root/host/cache.h"

/* In a copy: the boot in which it was last compared with the host. A folder without this file is no copy. */
#define KEPT_BOOT_FILE "boot"
/* In a copy: the relative paths of files that are no part of it, and stay only for starts that were under way. */
#define KEPT_DROPPED_FILE "dropped"

struct strings kept_dropped(const char *folder);
/* The copy in `folder`, of `kept->version`. False unless it is there, can run, and root alone can write it. */
bool kept_read(const char *folder, struct driver *kept, struct watch *watch);
/* Given the host's own files, puts the kept copy in their place if any of them is missing. */
void kept_fall_back(struct driver *driver, struct watch *watch);
/* Adds to `driver->vanished` the files that only `earlier` has. */
void driver_note_vanished(const struct driver *earlier, struct driver *driver);
/* The file of `driver` that stands for the same thing as `other`, or NULL. */
const struct driver_file *driver_counterpart(const struct driver *driver, const struct driver_file *other);
/* Whether both can be read, and hold the same bytes. */
bool files_are_equal(const char *one, const char *other);
