/* NVIDIA's forward-compatibility packages (cuda-compat): a newer libcuda that works over an older driver's kernel
 * module, on data-centre and workstation GPUs. */
#pragma once

#include "model/host.h"

/* The section of a package's libcuda that says what it supports. */
#define COMPAT_NOTE ".note.cuda.fwd_compatibility"
#define MOST_COMPAT_NOTE_BYTES (64 * KIB)

/* Fills `cuda_version`, `branches` and `brands` from that section. Any bytes are safe to pass, if a NUL follows. */
void compat_parse_note(struct bytes note, struct compat *compat);
/* NULL when it has no library of that SONAME. */
const struct driver_file *compat_library(const struct compat *compat, const char *soname);

/* Why CUDA would not start with it on those GPUs of that driver, as the end of a sentence about the package; or NULL.
 */
const char *compat_obstacle(const struct compat *compat, const struct driver *driver, struct devices gpus);
/* The same for a package on the host, which must also have no `fault`, and have a newer CUDA than the driver. */
const char *compat_host_obstacle(const struct compat *compat, const struct driver *driver, struct devices gpus);

/* The packages whose notes are known without their files, oldest first. */
struct compats compats_published(void);
/* Adds the published package of that CUDA to the driver's. It may be spelt "13.1", "13-1" or "cuda-compat-13-1". */
bool compat_assume(const char *version, struct driver *driver, struct error *error);
/* Adds a package of any CUDA that is known to suit the driver and every GPU, as a node's label says. */
void compat_assume_suitable(const char *cuda_version, struct driver *driver);
/* Keeps the list in order, oldest CUDA first. It copies the items, so a copy of a list may be added to. */
void compats_add(struct compats *compats, struct compat compat);
/* Whether packages support every GPU of that sm, so that its brand need not be known. */
bool compat_suits_any_brand(unsigned sm);

/* "cuda-compat-13-1", as NVIDIA's repositories name it. */
const char *compat_name(const struct compat *compat);
