/* A 64-bit ELF file as the dynamic loader sees it, and where its GPU code lies. A start reads some sixty of them, and
 * libelf's mapping of one costs as much as forty small reads, so this takes only what it needs with pread.
 * Descriptors stay the caller's, and any bytes are safe to pass. */
#pragma once

#include "base/text.h"
#include "confined/inspect/window.h"

enum section_kind {
    SECTION_FATBIN,
    SECTION_LINK_INPUTS, /* the fat binaries that went into a device link, which can have PTX that its result lacks */
    SECTION_HIP_FATBIN,
    SECTION_KPACK,
    SECTION_OFFLOADING, /* LLVM's newer format, which OpenMP uses, and which is not read */
    SECTION_RODATA,
};

struct section {
    enum section_kind kind;
    uint64_t offset, size; /* as the file states them, so they may lie beyond its end */
};

/* A symbol version that the file needs of one of its libraries. */
struct version_need {
    const char *library;
    uint32_t hash, name; /* the name is a place in the string table */
    uint16_t index;      /* by which symbols refer to it */
};

struct object {
    bool native;   /* for the image's processor; nothing more is read of a 32-bit or big-endian file */
    bool loadable; /* a program or a shared library */
    bool program;
    bool damaged;                         /* a table lies beyond its end, or is larger than any real one */
    bool bind_now;                        /* the loader looks up every function at once, and not at its first call */
    const char *soname, *rpath, *runpath; /* as written; each may be NULL */
    struct strings needed;
    LIST(struct version_need) version_needs; /* without the weak ones */
    LIST(uint32_t) versions;                 /* the hashes of those that it defines */
    LIST(struct section) sections;
    /* Offsets in the file; 0 for a table that it lacks. */
    uint64_t interpreter, strings, strings_size, symbols, symbol_versions, gnu_hash, sysv_hash;
};

/* False when it is no ELF file. */
bool object_read(int fd, struct object *object);
/* For a caller that has the file's size at hand. */
bool object_read_sized(int fd, uint64_t size, struct object *object);
/* Only a caller that reads an unbounded number of files needs to free them. */
void object_free(const struct object *object);
/* The first of that kind, or NULL. */
const struct section *object_section(const struct object *object, enum section_kind kind);
/* Copies a string of the string table, cut to fit. False when there is none at that place. */
bool object_string(struct window *window, const struct object *object, uint64_t place, char *text, size_t size);
