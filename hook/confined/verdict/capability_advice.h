/* The words of every finding about a capability that the container lacks. */
#pragma once

#include "model/request.h"

/* "only the capabilities compute, utility" */
const char *capabilities_phrase(unsigned capabilities);
/* Names the option that asks for the lacking capabilities and, if the host forbids them, the setting to change
 * first. */
const char *advise_capabilities(const struct request *request, unsigned lacking);
