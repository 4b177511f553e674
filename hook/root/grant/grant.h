/* Decides what a container may get. Every route uses this, and it does no I/O. */
#pragma once

#include "model/grant.h"
#include "model/request.h"

/* What a probe must find out for this request. `starting` is left to the caller. */
struct host_needs grant_needs(const struct request *request);
/* Whether there is anything to probe for. If not, any host will do for grant_make. */
bool grant_needs_host(const struct request *request);
/* The grant keeps pointers into the request and the host. */
struct grant grant_make(const struct request *request, const struct host *host);
/* For a grant that has `to_pick`, whose devices are the candidates. Narrows it to the chosen ones, or refuses it. */
void grant_settle(const struct request *request, const struct host *host, struct candidates candidates,
                  struct grant *grant);
