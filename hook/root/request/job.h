/* Finds the Slurm job that a container is started in. */
#pragma once

#include "model/container.h"

/* Podman gives a hook none of its own variables, so the precreate stage passes the job's GPUs on in this option. */
#define OPTION_JOB_GPUS "job-gpus"

/* The GPUs of the job that this process runs in, as in `container.job_gpus`. */
const char *job_gpus_of_process(void);
/* The GPUs of this process's job, or else those that the hook entry names, or else the container's own copy of Slurm's
 * variables, which is all that reaches us through a daemon. The last may be the image's, and can only narrow a
 * grant. */
const char *job_gpus_of_container(const struct container *container);
