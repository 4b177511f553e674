/* What a verdict is reached from, and what it holds. */
#pragma once

#include "confined/image/image.h"
#include "confined/inspect/installer.h"
#include "confined/verdict/fleet.h"
#include "confined/verdict/outcome.h"
#include "confined/verdict/waivers.h"
#include "model/conditions.h"
#include "model/finding.h"
#include "model/grant.h"
#include "model/request.h"

struct situation {
    const struct request *request;
    const struct host *host;
    const struct image *image;
    const struct inspection *inspection; /* NULL when it is off */
    struct conditions conditions;
    /* These two change only the words of a fix. */
    struct fleet_gpus fleet; /* of all the hosts, when `check` judges several */
    struct installers installers;
};

struct libcuda_choice {
    const struct compat *package; /* whose libraries take the place of the driver's, or NULL */
    bool from_host;               /* that package is one of the grant's, and not the image's */
    bool replaces_forced;         /* the host's libraries are mounted over those that LD_LIBRARY_PATH puts first */
    bool newer_available;         /* inspection could show that the container needs another package */
};

struct verdict {
    const struct grant *grant; /* that is judged */
    struct devices gpus;       /* NVIDIA's among the granted devices, with the parents of the instances */
    struct findings findings;
    LIST(struct manifest) icds; /* the host's Vulkan drivers to bring, and the names of their libraries */
    struct strings shared_libraries;
    struct libcuda_choice libcuda;
    const char *cuda_version;      /* of the libcuda that the container will load; NULL without NVIDIA's driver */
    const struct toolkit *toolkit; /* points into the host; NULL when none is to be mounted */
    enum outcome outcome;
    struct obligations obligations; /* that the outcome rests on */
    struct waivers waivers;
};

/* The package that a script's LD_LIBRARY_PATH or an RPATH gives the component, if its note says that it works here. */
const struct compat *component_package(const struct situation *situation, const struct verdict *verdict,
                                       const struct component *component);
/* "driver 535.261.03 supports up to 12.2", or the same of the package, if `cuda` is a package's. */
const char *cuda_limit(const struct situation *situation, const struct verdict *verdict, const char *cuda);

bool verdict_has_finding(const struct verdict *verdict, const char *id);
/* Tries a choice out: runs one judge on a copy of the verdict that has this toolkit (which may be NULL) and no findings
 * yet. The copy's findings are therefore that judge's alone. */
struct verdict verdict_try(const struct situation *situation, const struct verdict *verdict,
                           const struct toolkit *toolkit, void (*judge)(const struct situation *, struct verdict *));

enum severity severity_of(enum policy policy);
/* The severity of a declared need that is not met. */
enum severity severity_of_unmet(const struct request *request, bool nvidia_grammar);
/* The granted capabilities whose missing libraries are reported. "all" means whatever the host has, so a compute-only
 * host is not at fault then, unless the container also names the capability. */
unsigned expected_capabilities(const struct request *request, unsigned granted);
