/* Keeps a copy of the loaded driver in KEPT_DIR, the store. Only the code in this folder writes there. A start reads it
 * through root/host/kept.h. */
#pragma once

#include "model/host.h"
#include "model/settings.h"

/* Makes the store hold the loaded driver and no other, and says in `said` what was done. Within one boot it never
 * trades the copy for a smaller set, unless `replace` is set. A failure leaves the loaded driver's copy as it was. */
bool store_update(const struct settings *settings, bool replace, const char **said, struct error *error);

/* The host's own files of the driver of that version. No vendor library is loaded. */
struct driver driver_on_host(const struct settings *settings, const char *version);

enum copy_state {
    COPY_NONE,
    COPY_UNUSABLE, /* damaged, on a noexec mount, or writable by others */
    COPY_PARTIAL,  /* the host has files that it lacks */
    COPY_DAMAGED,  /* a file has the size and date of the host's, and other bytes */
    COPY_WHOLE,
};

/* Only `read_files` finds damage that the disk did, and it reads every file that is not a hard link. */
enum copy_state store_state(const struct settings *settings, const char *version, bool read_files);
