/* Lets `setup` keep the driver, as the `keep` command does. */
#pragma once

#include "model/settings.h"

/* Prints one line. A failure is only a warning, since containers start without a kept copy. */
void keep_and_tell(const struct settings *settings);
