/* A plan while its parts are being gathered. Names without a leading slash lie in the private directory. */
#pragma once

#include "confined/verdict/situation.h"
#include "model/places.h"
#include "model/plan.h"

#define SPARE_LIBRARIES "spare"

enum {
    LDCACHE_FLAGS_I386 = 0x0003
};

struct draft {
    const struct situation *situation;
    const struct verdict *verdict;
    bool nvidia;              /* whether NVIDIA's files and nodes are ours to add */
    struct plan mounts;       /* the private directory, /dev and /proc */
    struct plan links;        /* in the image's own folders; each is recorded, for the next start to clear away */
    struct ldcache libraries; /* to enter in the loader cache, ahead of the image's */
    struct ldcache fallbacks; /* likewise, where the image has none of that name */
    struct strings fallback_dirs;
};

const char *private_path(const char *name);
/* Whether `libraries` has a loader cache entry with that name and those flags. */
bool draft_has_library(const struct draft *draft, const char *name, uint32_t flags);
void draft_bind(struct draft *draft, const char *name, const char *source);
void draft_file(struct draft *draft, const char *name, const char *text, mode_t mode);
void draft_private_link(struct draft *draft, const char *name, const char *target);
/* A link at a fixed path of the image. `flags` may be GRAFT_KEEP. */
void draft_link(struct draft *draft, const char *path, const char *name, unsigned flags);

/* A Vulkan or EGL manifest. `api_version` may be NULL. */
const char *icd_text(const char *library, const char *api_version);
