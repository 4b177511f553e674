/* What the container of `doctor --run` sees, and what that says of the wiring. */
#pragma once

#include "model/finding.h"
#include "model/host.h"

/* In the container. The result is printed on one line. */
json_t *inside_look(void);
/* On the host: judges what the container printed. `route` says how it was started, as the end of a sentence.
 * `with_cuda` says whether CUDA must have started in it. */
void inside_judge(const struct host *host, bool with_cuda, const char *printed, const char *route,
                  struct findings *findings);
/* For a container that did not run. */
struct finding run_failed(const char *route, const char *cause);
