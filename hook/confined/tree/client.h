/* The client of a tree server (server.h): it merges the server's layers, and resolves paths in them. */
#pragma once

#include "base/error.h"

/* From now on, base/file.h reads the tree that is served on this channel, and makes no system call with a path. */
bool tree_attach(int channel, struct error *error);
