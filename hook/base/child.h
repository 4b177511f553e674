/* Runs work that may hang, crash or be taken over in a short-lived child, under a deadline. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/memory.h"

/* Runs in the child. It gives its last answer or, returning false, an error that reaches the parent. */
typedef bool child_work(const void *input, struct bytes *answer, struct error *error);

struct child_job {
    child_work *work;
    const void *input;
    unsigned timeout_ms;
    size_t most_bytes;
    /* The parent's descriptors that stay open in the child (0 for none). All others are closed, and the environment is
     * emptied. */
    int keep[2];
};

/* `error->code` is ETIMEDOUT when the deadline passed. A NUL follows the answer. */
bool child_run(const struct child_job *job, struct bytes *answer, struct error *error);

/* child_run in parts, for a child that answers more than once. */
struct child {
    pid_t pid; /* 0 once it has been ended */
    int fd;
};

bool child_start(const struct child_job *job, struct child *child, struct error *error);
/* A failure ends the child. */
bool child_receive(struct child *child, unsigned timeout_ms, size_t most_bytes, struct bytes *answer,
                   struct error *error);
void child_end(struct child *child);

/* In the child: sends an answer before the last one. It exits if that fails. */
void child_send(struct bytes answer);
