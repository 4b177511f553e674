/* Runs work that may hang or crash in a short-lived child, under a deadline. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/memory.h"

/* Runs in the child. It gives its answer or, returning false, an error that reaches the parent. */
typedef bool child_work(const void *input, struct bytes *answer, struct error *error);

/* Further work that the child does after its answer, under a deadline of its own. If it fails, that answer stands. */
struct child_sequel {
    child_work *work;
    unsigned timeout_ms;
    size_t most_bytes;
    /* Filled in when child_run succeeds: the answer if `answered`, else the error. */
    bool answered;
    struct bytes answer;
    struct error error;
};

struct child_job {
    child_work *work;
    const void *input;
    unsigned timeout_ms;
    size_t most_bytes;
    /* The child has an empty environment, and only these two descriptors of the parent's (0 for none). */
    int keep[2];
    struct child_sequel *sequel; /* may be NULL */
};

/* `error->code` is ETIMEDOUT when the deadline passed. A NUL follows the answer. */
bool child_run(const struct child_job *job, struct bytes *answer, struct error *error);

/* child_run in two halves, for a parent that has work of its own meanwhile. The job must outlive the child. */
struct child {
    const struct child_job *job;
    pid_t pid;
    int answer_fd, note_fds[2];
};
bool child_start(const struct child_job *job, struct child *child, struct error *error);
/* Hands over `note`, a few KiB of text, and starts the deadline. It ends the child whatever the outcome. */
bool child_finish(const struct child *child, const char *note, struct bytes *answer, struct error *error);
/* In the child: waits for that note. */
bool child_await_note(struct bytes *note, struct error *error);
