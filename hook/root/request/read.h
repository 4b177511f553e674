/* Gathers a container's request. Time and memory are linear in the size of its config. */
#pragma once

#include "model/request.h"

/* False when no settings could make this container a GPU request, so that they need not be read. */
bool request_possible(const struct container *container);
/* The request keeps its pointers to the container and the settings. */
struct request request_read(const struct container *container, const struct settings *settings);
/* The same, for origins that are already known. */
struct request request_with_origins(const struct container *container, const struct settings *settings,
                                    struct origins origins);
