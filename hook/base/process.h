/* What /proc says of a process. Any user can make many processes, so a caller that looks at them all uses the functions
 * that take a pid_t: those keep no memory. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/text.h"

struct process_ids {
    pid_t *items;
    size_t count;
};

struct process_ids process_ids(void);

/* Fills `text` with the start of /proc/PID/NAME and a NUL. On failure, errno says why. */
bool process_file(pid_t pid, const char *name, char *text, size_t size);

struct process_life {
    uint64_t started; /* in clock ticks since the boot. With the pid, it identifies a process for ever */
    bool ended;       /* it is a zombie */
};

/* On failure, errno says why. */
bool process_life(pid_t pid, struct process_life *life);
/* `started` in decimal, or NULL. */
const char *process_start_ticks(const char *pid);
/* The real user id. */
bool process_user(pid_t pid, uid_t *uid);
/* The strings in its `cmdline` or `environ` file; none if that is larger than `most`. This one does keep memory. */
struct strings process_strings(pid_t pid, const char *file, size_t most);
