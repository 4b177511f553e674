/* What inspection found: the parts of an image that could use a GPU, as facts for verdict/ to judge.
 * Any string may be NULL, for "not known", unless its comment says otherwise. */
#pragma once

#include "base/json.h"
#include "confined/image/image.h"
#include "confined/inspect/fatbin.h"
#include "confined/inspect/offload.h"
#include "confined/inspect/program_facts.h"

/* How sure a start can be that the container will use a component; from least to most. It decides what may refuse. */
enum reach {
    REACH_POSSIBLE, /* a script could choose another, or it is one library of many */
    REACH_PATH,     /* in the Python on PATH, with no sign of another */
    REACH_ENTRY,    /* the container's command, or in the Python that runs it */
};

/* What is known of the command's use of a component; from least to most. */
enum use {
    USE_UNSEEN,   /* nothing is seen to load it: it can fail, but it proves nothing */
    USE_POSSIBLE, /* the command reaches it on some of its paths */
    USE_SURE,     /* if it fails, so does the command */
};

enum build {
    BUILD_UNKNOWN,
    BUILD_CPU,
    BUILD_ROCM,
    BUILD_CUDA,
};

struct cudnn_need {
    const char *needed;  /* the lowest version, of the one major that will do */
    const char *found;   /* the version that it would load */
    bool optional;       /* only some operations load it */
    const char *lacking; /* the SONAME that cannot be found */
    const char *part;    /* one of its own libraries that cannot be found; only `check` and `inspect` look */
    const char *copy;    /* a file of that name, where the loader does not look */
    const char *other;   /* in words: a cuDNN of another major that it does find */
};

/* What would stop the loader. */
struct link_fault {
    enum {
        LINK_MISSING,
        LINK_VERSION,
        LINK_SYMBOL,
        LINK_TORCH_SYMBOL,
    } kind;
    const char *needer;  /* a path; never NULL */
    const char *library; /* the SONAME that is missing, or the path of the library that lacks `symbol` */
    const char *symbol;  /* or symbol version */
    const char *copy;    /* another file of that name, which the loader does not take */
    bool by_variable;    /* LD_LIBRARY_PATH led to `library` */
    bool by_name;        /* a framework asks for it as it runs, so its import does not fail */
    bool lazy;           /* the file loads, and fails only when it calls that function */
    bool late;           /* only `check` and `inspect` look this far */
};

struct link_faults {
    struct link_fault *items;
    size_t count;
};

/* What a package or a program makes with its compiler. */
enum compiler_output {
    OUTPUT_UNKNOWN,
    OUTPUT_CUBIN,
    OUTPUT_PTX,
    OUTPUT_KERNELS, /* the component's `kernels`, whatever the GPU */
};

/* What it does for a GPU that is newer than its compiler. */
enum newer_gpu {
    NEWER_UNKNOWN,
    NEWER_FAILS,
    NEWER_GETS_PTX, /* for the newest GPU that the compiler knows */
};

/* A tool of CUDA's that builds a component's kernels as it runs. */
struct compiler {
    const char *name;     /* "NVRTC", "libnvvm", "ptxas" or "nvcc" */
    const char *path;     /* NULL when it is not found */
    const char *cuda;     /* its release: "12.9", or only "12" */
    const char *variable; /* the variable that selects another copy */
    const char *lacks;    /* a library that it cannot compile without, and does not find */
    enum compiler_output output;
    enum newer_gpu newer;
    unsigned from_sm, below_sm; /* the GPUs that it is used for; 0 for no bound */
};

/* Where an OpenCL loader looks for drivers. */
struct opencl {
    const char *vendors;    /* its folder of ICD files, or the one file or library that a variable names */
    bool reads_served;      /* `vendors` leads to the ICD file that gpu-hook writes */
    struct strings drivers; /* the libraries that the image's own ICD files name */
};

/* A fact that only one kind of component has. Inspection and verdict/ share the names below, which `inspect --json`
 * shows. */
struct note {
    const char *name, *value;
};

#define NOTE_THEANO_DEVICE "device"
#define NOTE_TORCH_CUDA_HOME "cuda_home" /* where PyTorch looks for nvcc, if not in the usual place */
#define NOTE_TORCH_NVCC "nvcc"           /* the version of the nvcc there; "0" when it does not say */
#define NOTE_LACKS "lacks"               /* a tool, library or module that it does not find */
#define NOTE_GCC "gcc"                   /* the version of the gcc that its nvcc would run */
#define NOTE_NVENC_DRIVER "nvenc_driver" /* the oldest that ffmpeg's NVENC accepts */
#define NOTE_PYTHON "python"             /* the Python that cannot import the module */
#define NOTE_NUMPY "numpy"               /* the NumPy 2 that cannot import a module which was built for NumPy 1 */
#define NOTE_LIBCUDA "libcuda"           /* a libcuda in the image, which the loader takes before the driver's */
#define NOTE_NPM_PROJECT "npm_project"   /* the folder in which to install a package that Node does not find */
#define NOTE_MANAGER "manager"           /* "conda", "pip" or "npm" */
#define NOTE_EVIDENCE "evidence"         /* in words: what in that manager's records shows a CPU build */
#define NOTE_GONE "gone"             /* the file of a module, which its package's record lists and the image lacks */
#define NOTE_COPY "copy"             /* where another Python has a module that is not installed */
#define NOTE_MODE "mode"             /* of a program that is not executable */
#define NOTE_SHELL "shell"           /* the one that lacks a construct of a script */
#define NOTE_VARIABLE "variable"     /* that a script needs and that is not set, or that has NOTE_CHOICE */
#define NOTE_NAME_WITH_CR "spoilt"   /* a name that gets a carriage return from a file of settings */
#define NOTE_CHOICE "choice"         /* the value of a variable, which names no back end for a GPU */
#define NOTE_HELD "held"             /* the framework that NOTE_VARIABLE holds to the CPU */
#define NOTE_GPU_DEMAND "gpu_demand" /* what makes a framework fail without a GPU, where it would use the CPU */
#define NOTE_CLOSED "closed"         /* a folder on the way to a program, which the container's user may not enter */
#define NOTE_VIDEO_USE "video_use"   /* the word of the command that asks for NVENC or NVDEC */

#define LACKS_GCC "gcc and g++"

/* Where a component belongs. A part is one piece of the image, such as a package or a back end. Its variants are
 * alternative builds of it. A part runs if one of its variants does, and a variant runs if all its components do. */
struct membership {
    const char *part, *variant; /* keys; never NULL */
    const char *name;           /* of the part, for people; never NULL */
    const char *package;        /* the Python module that it belongs to */
    const char *base;           /* the part that it extends, which must run too */
    const char *loader;         /* the program that loads it, and that uses the CPU if it cannot */
    enum use use;
    enum reach reach;
    const char *unreached; /* in words: the package that owns it, when the records show no way there from the command */
    const char *excuse;    /* in words: why it need not work; NULL when it counts */
    bool candidate;        /* although it is USE_UNSEEN, it may be the code that the command is for */
    bool other_python;     /* it belongs to a Python that the command is not seen to run */
    bool warns;            /* its findings are reported even when it is excused */
    bool late;             /* only `check` and `inspect` find it */
    bool dependency;       /* only another package imports it, and may never call it */
    bool imported;         /* it is a framework that the command's own sources import */
};

/* A framework, a program or a library. */
struct component {
    const char *kind; /* a framework's module, "extension", "program", "library" and so on; never NULL */
    const char *path; /* never NULL */
    const char *version;
    struct membership membership;
    enum build build;
    const char *cuda;   /* what it was built with: "12.9", or only "12" */
    bool cuda_from_ptx; /* deduced from its PTX, for want of a better sign */
    struct kernels kernels;
    struct amd_code amd;
    LIST(struct compiler) compilers;
    struct opencl opencl;
    bool vendor_library; /* it is one of CUDA's or ROCm's own libraries */
    bool loads_kernels;  /* it loads kernels as it runs, and it is not known which */
    const char *unread;  /* in words: what could not be read or told of it, which keeps it from being proved */
    const struct forced_libcuda *libcuda; /* what NOTE_LIBCUDA is; NULL without that note */
    bool libcuda_by_variable;             /* LD_LIBRARY_PATH, and no RPATH, leads to NOTE_LIBCUDA */
    bool loads_stub;                      /* NOTE_LIBCUDA is the toolkit's stub, and the loader is sure to take it */
    bool unsettled;                       /* a library that is missing now may be there when it starts */
    struct strings needs, missing; /* SONAMEs of CUDA's and ROCm's libraries; those of CUDA's that the image lacks */
    struct strings driver_needs;   /* SONAMEs of NVIDIA's driver, which come from the host */
    struct strings searched;       /* the folders that lack an imported module */
    struct link_faults faults;
    struct link_faults in_wheels; /* what only NVIDIA's wheels have; wheels.c decides which of those are faults */
    const char *wheel_site;       /* where pip puts those wheels; NULL if it looks there itself, or is no Python's */
    struct cudnn_need cudnn;
    struct strings rivals; /* distributions that overwrote one another */
    LIST(struct note) notes;
};

struct components {
    struct component *items;
    size_t count;
};

/* The components of a part are adjacent in a list, and so are those of a variant. These give the part or the variant
 * that starts at `first`, which is empty at the end of the list. */
struct components part_at(struct components all, size_t first);
struct components variant_at(struct components all, size_t first);
#define EACH_GROUP(group, all, group_at)                                                                               \
    for (struct components group = group_at(all, 0); group.count;                                                      \
         group = group_at(all, (size_t)(group.items - (all).items) + group.count))
#define EACH_PART(part, all) EACH_GROUP (part, all, part_at)
#define EACH_VARIANT(variant, all) EACH_GROUP (variant, all, variant_at)

/* Something that was not looked at: a limit that was hit, a folder that cannot be read, a construct not followed. */
struct gap {
    const char *what;     /* in words */
    bool hides_code;      /* there may be GPU code in it */
    struct strings paths; /* the paths concerned, so that they can be waived; empty unless all are known */
};

struct gaps {
    struct gap *items;
    size_t count;
};

struct inspection {
    bool whole;               /* the image was searched, as it is by `check` and `inspect` */
    struct gaps gaps;         /* each keeps the image from being proved to run */
    struct strings looked_at; /* in words */
    struct strings excused;   /* in words, with the reason: what the search passes over */
    const char *beyond;       /* in words: what no inspection of such a target can see */
    const char *entry;        /* the program that the container starts, past any wrapper */
    const char *python;
    struct strings sites;         /* the folders of Python packages that were read, by their real paths */
    struct strings env;           /* as that program gets it */
    bool arm;                     /* the image is for arm64 */
    uint64_t shared_memory;       /* the size of /dev/shm at a start; otherwise 0 */
    const char *shares_memory;    /* what passes data between GPUs through it, such as NCCL */
    struct components components; /* those of a part are together, and so are those of a variant */
    struct components elsewhere;  /* the components that are excused and not warned of, in the same order */
    bool lacks_nvcc;              /* the command depends on an nvcc that the image does not have */
    bool names_nvcc;              /* it may run such an nvcc */
    bool installs;                /* it runs a package manager */
    struct graphics_uses graphics;
    struct private_loader private_loader;
};

/* Puts the components in their order, and moves those that do not count to `elsewhere`. */
void inspection_arrange(struct inspection *inspection);
/* The first of that kind, or NULL. `inspection` may be NULL. */
const struct component *inspection_find(const struct inspection *inspection, const char *kind);
/* Whether it is built for a GPU, or uses one in another way. */
bool component_is_for_gpu(const struct component *component);
/* Whether it holds kernels of either vendor, as far as was read, or has a compiler for some. */
bool component_has_code(const struct component *component);

/* Whether one symbol version, such as GLIBC_2.38, is later than another. One with no number is the earliest. */
bool symbol_version_is_later(const char *name, const char *other);

/* A NULL value is not kept, and reads back as NULL. */
void component_add_note(struct component *component, const char *name, const char *value);
const char *component_note(const struct component *component, const char *name);

/* What `inspect --json` prints. */
json_t *inspection_to_json(const struct inspection *inspection);
