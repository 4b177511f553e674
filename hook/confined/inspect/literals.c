#include "confined/inspect/literals.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/version.h"

#define MOST_WHOLE_BYTES (32 * MIB)
#define MOST_PART_BYTES (256 * MIB)

enum {
    BLOCK = 65536,
    HEADER_BYTES = 256,                              /* from ".version" to the end of ".target" */
    MARGIN = LITERALS_MOST_LENGTH + HEADER_BYTES + 1 /* read on both sides of a block, so that nothing is cut */
};

/* A name is kept when it holds one of these. */
static const char *const markers[] = {"libcuda.so",     "cuModuleLoad",   "cuLibraryLoad",       ".ptx",
                                      "libnvrtc.so",    "nvrtcGet",       "nvrtcCompileProgram", "libOpenCL.so",
                                      "clBuildProgram", "OpenCL/vendors", "clCreateCommandQueue"};

static bool is_in_name(char letter)
{
    return isalnum((unsigned char)letter) || (letter && strchr("_./%+-", letter));
}

static void add_name(const char *text, size_t size, size_t at, struct literals *literals)
{
    size_t first = at, end = at;
    while (end < size && end - at < LITERALS_MOST_LENGTH / 2 && is_in_name(text[end]))
        end++;
    while (first && end - first < LITERALS_MOST_LENGTH && is_in_name(text[first - 1]))
        first--;
    char name[LITERALS_MOST_LENGTH + 1] = "";
    memcpy(name, text + first, end - first);
    if (strings_contain(literals->names, name))
        return;
    if (literals->names.count == LITERALS_MOST_NAMES)
        literals->cut_short = true;
    else
        PUSH(literals->names, copy_part(name, end - first));
}

static const char *past_comments(const char *text)
{
    while (starts_with(text += strspn(text, BLANKS), "//"))
        text += strcspn(text, "\n");
    return text;
}

/* A module of PTX begins with ".version 8.4" and ".target sm_80" (the PTX ISA, "PTX Module Directives"). */
static void add_ptx(const char *text, size_t size, struct kernels *ptx)
{
    char header[HEADER_BYTES + 1] = "", isa[sizeof "99.99"] = "";
    memcpy(header, text, size < HEADER_BYTES ? size : HEADER_BYTES);
    const char *version = past_comments(header + strlen(".version"));
    const size_t length = strspn(version, DIGITS ".");
    const char *target = after(past_comments(version + length), ".target");
    const char *number = target ? after(past_comments(target), "sm_") : NULL;
    if (!number || length >= sizeof isa || !isdigit((unsigned char)*number))
        return;
    memcpy(isa, version, length);
    char *suffix;
    const unsigned long sm = strtoul(number, &suffix, 10);
    if (!version_valid(isa) || !sm || sm > KERNELS_HIGHEST_SM)
        return;
    struct kernel_target found = {.sm = (unsigned)sm, .isa = isa, .real = true};
    if (*suffix == 'a' || *suffix == 'f')
        found.suffix = *suffix;
    ptx->partial |= !kernels_add_target(ptx, found);
    ptx->real = true;
    ptx->ptxs++;
}

/* The next place before `end` at which the marker begins, or `end`. */
static size_t find(const char *text, size_t size, size_t from, size_t end, const char *marker)
{
    const char *found = from < size ? memmem(text + from, size - from, marker, strlen(marker)) : NULL;
    return found && (size_t)(found - text) < end ? (size_t)(found - text) : end;
}

static void parse_between(const char *text, size_t size, size_t first, size_t end, struct literals *literals)
{
    EACH_IN_ARRAY (marker, markers)
        for (size_t at = first; !literals->cut_short && (at = find(text, size, at, end, *marker)) < end; at++)
            add_name(text, size, at, literals);
    for (size_t at = first; (at = find(text, size, at, end, ".version")) < end; at++)
        add_ptx(text + at, size - at, &literals->ptx);
}

void literals_parse(const char *text, size_t size, struct literals *literals)
{
    parse_between(text, size, 0, size, literals);
}

static void read_part(int fd, uint64_t offset, uint64_t size, struct literals *literals)
{
    char block[MARGIN + BLOCK + MARGIN];
    for (uint64_t done = 0; done < size; done += BLOCK) {
        const size_t before = done ? MARGIN : 0;
        const size_t rest = size - done < BLOCK + MARGIN ? (size_t)(size - done) : BLOCK + MARGIN;
        if (done >= MOST_PART_BYTES || !read_exactly(fd, offset + done - before, block, before + rest)) {
            literals->cut_short = true;
            return;
        }
        parse_between(block, before + rest, before, before + (rest < BLOCK ? rest : BLOCK), literals);
    }
}

/* The fat binaries' PTX is left to fatbin.c, which tells kernels from the empty stubs that nvcc links into anything. */
static void read_around_fatbins(int fd, uint64_t size, const struct object *object, struct literals *literals)
{
    uint64_t done = 0;
    EACH (section, object->sections) {
        const bool is_fatbin = section->kind == SECTION_FATBIN || section->kind == SECTION_LINK_INPUTS;
        if (!is_fatbin || section->offset < done || section->offset > size || section->size > size - section->offset)
            continue;
        read_part(fd, done, section->offset - done, literals);
        done = section->offset + section->size;
    }
    read_part(fd, done, size - done, literals);
}

void literals_read_symbols(int fd, const struct object *object, struct literals *literals)
{
    read_part(fd, object->strings, object->strings_size, literals);
}

void literals_read(int fd, const struct object *object, struct literals *literals)
{
    const uint64_t size = file_size(fd);
    const struct section *constants = object_section(object, SECTION_RODATA);
    if (size <= MOST_WHOLE_BYTES || !constants) {
        read_around_fatbins(fd, size, object, literals);
        return;
    }
    literals_read_symbols(fd, object, literals);
    read_part(fd, constants->offset, constants->size, literals);
}

bool literals_have(const struct literals *literals, const char *text)
{
    EACH (name, literals->names)
        if (strstr(*name, text))
            return true;
    return false;
}

struct strings literals_libraries(const struct literals *literals, const char *stem)
{
    struct strings libraries = {0};
    EACH (name, literals->names)
        for (const char *at = *name; (at = strstr(at, stem)); at++)
            strings_add_once(&libraries, copy_part(at, strlen(stem) + strspn(at + strlen(stem), DIGITS ".")));
    return libraries;
}
