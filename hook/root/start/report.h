/* Shows findings to people: on a terminal, and at a container start through the engine, the container's stderr, syslog
 * and the log. */
#pragma once

#include <stdio.h>
#include <sys/types.h>

#include "model/container.h"
#include "model/finding.h"
#include "model/settings.h"

/* `findings` is an array from findings_to_json or from the log. Colour is used only if `stream` is a terminal, and
 * NO_COLOR is unset; NULL stands for one that is not. */
const char *findings_text(const json_t *findings, FILE *stream);
/* The same for commands that start no container: it says "problem" in place of "refused". */
const char *problems_text(const json_t *findings, FILE *stream);
void print_json(const json_t *value);

/* The places to which a start's findings can be sent. */
struct audience {
    const char *id;                    /* the container's */
    pid_t pid;                         /* its process, or 0 */
    bool runtime_hides_stderr;         /* crun drops what a hook prints */
    const char *relay;                 /* the file through which `gpu-hook runtime` passes a refusal on, or NULL */
    pid_t caller;                      /* Podman's own process, or 0 */
    const struct container *container; /* NULL when it could not be read */
    json_t *granted;                   /* from register_describe; NULL when there was nothing to serve */
};

/* To the engine or the container's own stderr, and to syslog, the log and the counters. None of them can fail a start,
 * or hold it up for long. */
void report_start(const struct audience *audience, const struct settings *settings, struct findings findings);
/* As report_start, for a start that the hook could not carry out. */
enum status report_failure(const struct audience *audience, const struct settings *settings, const struct error *error);
