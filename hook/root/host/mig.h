/* MIG instances. An admin can repartition a GPU at any moment, so the layout is never cached. */
#pragma once

#include "root/host/options.h"

/* Adds the instances, if the options ask for them, and the minors of the config and monitor capabilities. */
void migs_find(const struct host_options *options, struct host *host);
