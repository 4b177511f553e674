/* libgraft: grafts host files and devices onto a container that its runtime has created but not yet pivoted.
 *
 * The container's files are hostile and may change while we work. Every path is resolved inside its root, one
 * component at a time, and only descriptors are used. Nothing is created in a volume and no mount reaches the host.
 * Applying the same steps again changes nothing. Works on Linux 4.18 and later, rootful and rootless.
 *
 * The caller owns every pointer and descriptor. The library keeps only what a graft holds.
 *
 * The calling process, which must have one thread, joins the container's mount namespace for the work and then returns.
 * One that is not root must join the user namespace too, and the kernel lets it leave neither. It still sees the host's
 * files, as the container does until it pivots. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* A path that is deeper than this counts as blocked. */
enum {
    GRAFT_MOST_DEPTH = 64
};

enum graft_kind {
    GRAFT_TMPFS,  /* a tmpfs at `path`, read-only once all steps are done */
    GRAFT_BIND,   /* the host's `source` at `path`, ro,nosuid,nodev; an optional file replaces a link */
    GRAFT_NODE,   /* the host's character device `source` at `path`, allowed in the device cgroup */
    GRAFT_FILE,   /* `data`; it replaces a file by rename, or is mounted over it if the root cannot be written */
    GRAFT_LINK,   /* a link to `source`; it replaces a link or an empty file, and is mounted over any other file */
    GRAFT_UNLINK, /* removes `path` if it is a link to somewhere beneath `source`, or to a neighbour that is gone */
};

enum graft_flags {
    GRAFT_OPTIONAL = 1 << 0, /* may be blocked by a volume, an unwritable root or something in the way */
    GRAFT_KEEP = 1 << 1,     /* GRAFT_LINK: whatever resolves at `path` stays */
    GRAFT_WRITABLE = 1 << 2, /* GRAFT_BIND: rw,noexec */
    GRAFT_OWN_NODE = 1 << 3, /* GRAFT_NODE: where nodes can be made, a new one that any user may open; needs a tmpfs */
};

struct graft_step {
    enum graft_kind kind;
    unsigned flags;
    const char *path; /* absolute, in the container; missing parents are created */
    const char *source;
    const void *data;
    size_t size;
    mode_t mode;  /* GRAFT_FILE */
    mode_t type;  /* GRAFT_BIND: what `source` must be, such as S_IFREG. No part of its path may be a link */
    dev_t device; /* GRAFT_NODE: what `source` must be */
};

/* A mount that the runtime made. Only the root and scratch mounts (a tmpfs of the container's own) are written to. */
struct graft_mount {
    const char *destination;
    bool scratch;
};

struct graft_container {
    int process_fd;    /* /proc/PID of its first process */
    int root_fd;       /* its root file system, opened through /proc/PID/root */
    const char *label; /* SELinux mount label, or NULL */
    const struct graft_mount *mounts;
    size_t mount_count;
    /* The caller is that process, and already in the container's mount namespace. The host's mount table is then out of
     * reach, so `mounts` must be exact: each where it really lies, and no volume marked as scratch. */
    bool inside;
    bool keep_device_access; /* change no device rule, and make no node that more users may open than the host's */
};

enum graft_result {
    GRAFT_DONE,
    GRAFT_IN_VOLUME,
    GRAFT_UNWRITABLE,
    GRAFT_OBSTRUCTED,
    GRAFT_FAILED,
};

struct graft_error {
    char message[1024];
};

/* Learns what it can of the container and changes nothing, so it may run before the steps are known. graft_apply
 * reports what went wrong. NULL when memory runs out. The result lasts as long as the process, and so must what
 * `container` points to. */
struct graft *graft_prepare(const struct graft_container *container);

/* Once for each graft. Fills `results`, one for each step. Returns false when a step fails, or is blocked and not
 * optional. Required steps are surveyed first, so that a blocked one normally leaves the container untouched. For a
 * container that CRIU is restoring, the nodes are allowed and nothing else is done: its checkpoint holds the mounts. */
bool graft_apply(struct graft *graft, const struct graft_step *steps, size_t count, enum graft_result *results,
                 struct graft_error *error);
/* Why a step was blocked, as the end of a sentence about its path: "lies in a volume". */
const char *graft_reason(enum graft_result result);
