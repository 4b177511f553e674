/* Confines the calling process, a child made by child_run, to reading one root file system. */
#pragma once

#include "base/error.h"
#include "model/container.h"

struct sandbox {
    int root_fd;    /* the directory that becomes "/"; or, with no process, the channel to a tree server */
    int process_fd; /* /proc/PID of the container whose namespaces hold it, or -1 when no container runs */
    struct credentials user;
};

/* Closes both descriptors. Afterwards every path resolves inside the root, nothing can be written, executed or opened
 * as a device, the process has no capability, and only the system calls that read files work.
 * With a tree server it needs no privilege and no namespace. The channel stays open, and only stat takes a path. */
bool sandbox_enter(const struct sandbox *sandbox, struct error *error);
/* For work on memory alone: no call takes a path. Any user can enter it. */
bool sandbox_enter_bare(struct error *error);

/* The rest is for `check` and `inspect`. */

/* As sandbox_enter_bare, but files that are already open can also be examined with stat. */
bool sandbox_enter_file_reader(struct error *error);
/* As sandbox_enter_file_reader, but the process may also use its channel and write to the descriptors that it is
 * given. */
bool sandbox_enter_unpacker(struct error *error);
/* These two may open any path to read, and so must parse nothing of an image. The first has the user's rights. The
 * second keeps its capabilities, with which it reads every file of an engine's store. */
bool sandbox_enter_folder_server(const struct credentials *user, struct error *error);
bool sandbox_enter_store_server(struct error *error);
/* Raises the limit on the heap, before any of the above. */
void sandbox_allow_heap(size_t more_bytes);
