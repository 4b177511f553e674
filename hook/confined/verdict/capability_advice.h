/* The words of every finding about a capability that the container lacks. */
#pragma once

#include "model/request.h"

/* "only the capabilities compute, utility" */
const char *capabilities_phrase(unsigned capabilities);
/* The option that adds them to those that the container asks for, after the setting that has to allow them. */
const char *advise_capabilities(const struct request *request, unsigned lacking);
