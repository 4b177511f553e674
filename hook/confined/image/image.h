/* What a container's root file system holds, as far as a start needs to know. */
#pragma once

#include "base/ldcache.h"
#include "model/container.h"
#include "model/host.h"

/* Where the host's nvcc joins PATH. */
#define NVCC_LINK "/usr/local/bin/nvcc"

/* The image's own CUDA and C++ tools. Each version is NULL when there is none. */
struct toolchain {
    const char *cuda_version; /* of the run-time library in /usr/local/cuda */
    const char *nvcc_version;
    const char *gcc_version;   /* "0" when gcc and g++ are there but do not say */
    const char *glibc_version; /* of the C headers */
    const char *newest_glibc;  /* that the image's own nvcc compiles with; NULL when no limit is known */
    bool nvcc_on_path;         /* one of the image's own, wherever it lies */
    bool nvcc_linked;          /* an earlier run of the hook on this container has put ours on PATH */
    /* Which of /usr/local/cuda and its folders exist. */
    bool has_home, has_bin, has_include, has_lib64;
};

/* A libcuda of the image's that LD_LIBRARY_PATH or an RPATH puts ahead of the loader's cache. */
struct forced_libcuda {
    const char *path;                   /* real; NULL when there is none */
    bool stub;                          /* the toolkit's, which is only for linking */
    bool replaced;                      /* by an earlier run of the hook on this container */
    struct compat package;              /* its folder, read as a compat package */
    LIST(struct driver_file) libraries; /* it and the driver's other libraries in that folder, by their real paths */
};

/* A Vulkan driver of the image's own. */
struct image_icd {
    const char *library, *api_version;
    const char *path; /* of its manifest */
};

/* An entry of a variable such as VK_ICD_FILENAMES. */
struct named_manifest {
    const char *variable;
    enum manifest_kind kind;
    bool adds;   /* the loader searches its own folders too */
    bool exists; /* as the image's own file or folder */
    const char *path;
};

/* A library that NVIDIA's CDI spec has mounted. */
struct mounted_library {
    const char *path, *soname;
    bool compat32;
};

struct cdi_link {
    const char *target, *path;
};

/* What a CDI spec's nvidia-cdi-hook entries ask for, when gpu-hook is installed in that program's place. */
struct cdi_work {
    LIST(struct mounted_library) libraries; /* update-ldcache */
    LIST(struct cdi_link) links;            /* create-symlinks, and those that ldconfig would make */
    bool freezes_params;                    /* disable-device-node-modification */
    bool hides_gpus;                        /* update-application-profile */
    struct strings undone;                  /* what is asked and will not be done */
};

struct image {
    const char *library_dir; /* the loader's default folder */
    /* Other folders in which the image can expect the driver's libraries, and the folder for the 32-bit ones. */
    struct strings more_library_dirs;
    const char *library32_dir;
    bool has_store; /* Nix's or Guix's, whose programs bring a loader that reads no /etc/ld.so.cache */
    /* The image's loader cache as ldconfig would now make it, without our earlier entries. */
    struct ldcache loader;
    /* What earlier starts left: the links that they recorded (any paths at all), and their part of the loader's set-up.
     */
    struct strings earlier_links, earlier_fallback_dirs;
    struct ldcache earlier_libraries;
    const char *glibc_version; /* read only for graphics */
    bool is_musl;
    const char *musl_path;  /* the content of musl's path file, or NULL */
    struct compats compats; /* in the usual places, /usr/local/cuda's first */
    struct compat orin_compat;
    struct forced_libcuda forced;
    LIST(struct image_icd) icds;
    LIST(struct image_icd) nvidia_icds; /* its manifests for NVIDIA's driver, each with the library as it is written */
    LIST(struct named_manifest) named_manifests;
    struct strings present_libraries;    /* of those that the host's Mesa needs */
    struct strings replaceable_programs; /* the host's programs that a wrapper script can stand for */
    bool has_proc_driver;
    bool has_glx_needs; /* the X and glvnd libraries that libGLX_nvidia loads */
    const char *cudnn_version;
    struct toolchain toolchain;
    struct cdi_work cdi;
};

/* What to read, and on whose behalf. */
struct image_options {
    struct strings env, args; /* the container's */
    const char *cwd;
    uid_t uid;
    unsigned capabilities; /* only what these need is read */
    struct image_scan scan;
    const struct container *cdi_container; /* the container, if the work of its CDI hooks is ours; else NULL */
};
