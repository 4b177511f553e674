/* Asks Windows, through libdxcore, about its display adapters. */
#pragma once

#include "root/host/vendor_library.h"

/* Fills the driver stores, and a device for each of AMD's and NVIDIA's adapters. For an NVIDIA adapter only `vendor` is
 * meaningful, since NVML describes those. The error names the step that failed. */
bool dxcore_ask(unsigned timeout_ms, struct vendor_reply *found, struct error *error);
