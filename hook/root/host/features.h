/* Finds the host's nodes and files for each feature in model/feature.h. */
#pragma once

#include "model/host.h"

/* Adds those that exist, each marked with its feature. */
void features_find(const char *root, struct host *host);
