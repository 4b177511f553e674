/* Prints a host for people. */
#pragma once

#include "model/host.h"
#include "model/settings.h"

void print_host(const struct host *host, const struct settings *settings);
