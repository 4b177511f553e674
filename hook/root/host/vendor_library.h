/* What the probes of NVML, libdxcore and libcuda share: each loads its library only in a child, under a deadline. */
#pragma once

#include <dlfcn.h>
#include <string.h>

#include "base/error.h"
#include "model/device.h"
#include "model/record.h"

/* Sets a function pointer, to NULL when the library lacks the symbol. */
#define BIND_SYMBOL(function, library, name) memcpy(&(function), &(void *){dlsym(library, name)}, sizeof(void *))

/* What a vendor's library said. Each probe fills only its own part. */
struct vendor_reply {
    const char *driver_version, *cuda_version;
    struct devices devices;
    struct strings driver_stores; /* on WSL2 */
    struct strings pids;
};

/* Runs in the child. What it puts in `found` reaches the parent. */
typedef bool vendor_probe(const void *input, struct vendor_reply *found, struct error *error);

bool vendor_library_ask(vendor_probe *probe, const void *input, unsigned timeout_ms, struct vendor_reply *found,
                        struct error *error);
/* Every member of a device that a vendor's library fills. Not a released format. */
extern const struct field device_fields[];

/* "12.4" from 12040, or NULL from 0. */
const char *cuda_version_text(int number);
/* The machine's memory. It stands for the memory of a GPU that shares it, such as Jetson's or the GB10, for which NVML
 * gives no figure. */
unsigned system_memory_mib(void);
