/* Which files make up NVIDIA's driver, and which capability each serves. */
#pragma once

#include "model/host.h"

struct library_rule {
    const char *pattern;
    unsigned capabilities;
    bool own_version; /* numbered apart from the driver */
};

struct program_rule {
    const char *name;
    unsigned capabilities;
};

/* Each table ends with a zeroed row. In the name of a data file, %s stands for the driver's version. */
extern const struct program_rule driver_programs[], driver_data[];

/* NULL unless NVIDIA's driver, of whatever version, installs a library of that name for containers to use. */
const struct library_rule *library_rule(const char *name);
/* "libcuda" from "libcuda.so.535.261.03". */
const char *library_stem(const char *name);
/* The driver version with which a library's name ends, or NULL: libcuda.so.1 has none. */
const char *library_driver_version(const char *name);

/* What the file name of each of NVIDIA's manifests contains. */
#define NVIDIA_MANIFEST "nvidia"
/* Where loaders look for manifests: a list that ends with NULL, and that kind's folder in each. */
extern const char *const manifest_bases[];
const char *manifest_directory(enum manifest_kind kind);
/* Whose driver an ICD's library is, by its name. VENDOR_NVIDIA also stands for "none of the others". */
enum vendor vulkan_vendor(const char *library);
/* Mesa's Vulkan driver on top of Direct3D 12. On WSL2 it is the only one for any vendor's GPU. */
bool vulkan_is_dozen(const char *library);
