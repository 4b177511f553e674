#include "confined/inspect/fatbin.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/version.h"

#define FATBIN_MAGIC 0xBA55ED50U

enum {
    KIND_PTX = 1,
    KIND_CUBIN = 2,
    KIND_LTO_IR = 8, /* input for a linker: nothing can run it */
    FLAG_LZ4 = 0x2000,
    FLAG_ZSTD = 0x8000,
    FLAG_SUFFIX_A = 0x100000,
    FLAG_SUFFIX_F = 0x200000,
    /* Code with no kernel in it is smaller than this, and so is a cubin with a kernel of a few lines. */
    STUB_CUBIN_BYTES = 4096,
    STUB_PTX_BYTES = 256,
    LARGE_BYTES = 8 * STUB_CUBIN_BYTES,
    MOST_PADDING = 4096,
    /* Cubins have version 1.8 from sm_100 on, which CUDA 12.8 brought, and for every GPU from CUDA 13 on. */
    FIRST_NEW_SM = 100,
    NEW_CUBIN_MINOR = 8,
    CUDA_13_ATTRIBUTE = 9
};

/* Little-endian, as both supported processors are. */
struct fatbin_header {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t entries_size;
};

struct entry_header {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t payload_size;
    uint32_t compressed_size, options_offset;
    uint16_t code_minor, code_major;
    uint32_t sm;
    uint32_t name_offset, name_size;
    uint64_t flags, lto, uncompressed_size;
};
_Static_assert(sizeof(struct entry_header) == 64, "the layout in the file");

/* pread, since a mapping reads hundreds of megabytes ahead in a large library. */
static bool read_at(int fd, uint64_t offset, uint64_t end, void *data, size_t size)
{
    return end - offset >= size && read_exactly(fd, offset, data, size);
}

static int compare_targets(const struct kernel_target *a, const struct kernel_target *b)
{
    if (!a->isa != !b->isa)
        return a->isa ? 1 : -1;
    if (a->sm != b->sm)
        return a->sm < b->sm ? -1 : 1;
    if (a->suffix != b->suffix)
        return a->suffix - b->suffix;
    return a->isa ? version_compare(a->isa, b->isa) : 0;
}

bool kernels_add_target(struct kernels *kernels, struct kernel_target target)
{
    size_t position = 0;
    EACH (known, kernels->targets) {
        const int order = compare_targets(known, &target);
        if (order == 0) {
            known->zstd |= target.zstd;
            known->real |= target.real;
            known->empty &= target.empty;
            return true;
        }
        position += order < 0;
    }
    if (kernels->targets.count == KERNELS_MOST_TARGETS)
        return false;
    target.isa = target.isa ? format("%s", target.isa) : NULL;
    PUSH(kernels->targets, target);
    struct kernel_target *place = &kernels->targets.items[position];
    memmove(place + 1, place, (kernels->targets.count - 1 - position) * sizeof target);
    *place = target;
    return true;
}

/* Each function of a cubin has a section whose name begins so. */
static bool cubin_has_function(int fd, uint64_t at, size_t size)
{
    static const char prefix[] = ".text.";
    char cubin[STUB_CUBIN_BYTES];
    return read_exactly(fd, at, cubin, size) && memmem(cubin, size, prefix, strlen(prefix));
}

/* From sm_100 on, an entry's header repeats the attributes of its cubin. CUDA 13 puts one in front that 12.8 and 12.9
 * do not have (measured on those two, 13.0 and 13.2). */
static bool has_cuda_13_attribute(int fd, uint64_t at, const struct entry_header *entry)
{
    struct {
        uint32_t offset, size;
    } list;
    struct {
        uint8_t format, id;
    } first;
    return entry->options_offset && read_exactly(fd, at + entry->options_offset, &list, sizeof list) &&
           list.size >= sizeof first && read_exactly(fd, at + list.offset, &first, sizeof first) &&
           first.id == CUDA_13_ATTRIBUTE;
}

/* The header's attributes are read only when no earlier cubin has settled the matter. */
static bool is_of_cuda_13(int fd, uint64_t at, const struct entry_header *entry, const struct kernels *kernels)
{
    if (entry->sm < FIRST_NEW_SM)
        return entry->code_major == 1 && entry->code_minor >= NEW_CUBIN_MINOR;
    EACH (target, kernels->targets)
        if (!target->isa && (target->sm < FIRST_NEW_SM || target->sm == entry->sm))
            return false;
    return has_cuda_13_attribute(fd, at, entry);
}

static bool add_entry(int fd, uint64_t at, const struct entry_header *entry, struct kernels *kernels)
{
    const bool ptx = entry->kind == KIND_PTX;
    if (!ptx && entry->kind != KIND_CUBIN)
        return entry->kind == KIND_LTO_IR;
    if (entry->sm == 0 || entry->sm > KERNELS_HIGHEST_SM)
        return false;
    const uint64_t size = entry->uncompressed_size ? entry->uncompressed_size : entry->payload_size;
    struct kernel_target target = {
        .sm = entry->sm, .zstd = entry->flags & FLAG_ZSTD, .real = size >= (ptx ? STUB_PTX_BYTES : STUB_CUBIN_BYTES)};
    if (!ptx && !target.real && !kernels->large && !(entry->flags & (FLAG_LZ4 | FLAG_ZSTD))) {
        target.empty = !cubin_has_function(fd, at + entry->header_size, (size_t)size);
        kernels->real |= !target.empty;
    }
    kernels->real |= target.real;
    kernels->large |= size >= LARGE_BYTES;
    kernels->ptxs += ptx;
    kernels->cubins += !ptx;
    kernels->of_cuda_13 |= !ptx && is_of_cuda_13(fd, at, entry, kernels);
    char isa[sizeof "65535.65535"];
    if (ptx) {
        snprintf(isa, sizeof isa, "%u.%u", entry->code_major, entry->code_minor);
        target.isa = isa;
    }
    if (entry->flags & FLAG_SUFFIX_A)
        target.suffix = 'a';
    else if (entry->flags & FLAG_SUFFIX_F)
        target.suffix = 'f';
    return kernels_add_target(kernels, target);
}

static bool read_entry(int fd, uint64_t at, uint64_t end, struct entry_header *entry)
{
    return read_at(fd, at, end, entry, sizeof *entry) && entry->header_size >= sizeof *entry &&
           entry->header_size <= end - at && entry->payload_size <= end - at - entry->header_size;
}

static bool walk_entries(int fd, uint64_t at, uint64_t end, struct kernels *kernels)
{
    for (struct entry_header entry; at < end; at += entry.header_size + entry.payload_size) {
        if (!read_entry(fd, at, end, &entry))
            return false;
        if (!add_entry(fd, at, &entry, kernels))
            kernels->partial = true;
    }
    return true;
}

/* nvcc links libcudadevrt, which has code for every GPU, into programs that have code for only a few. Such a link
 * input says nothing of where the program runs. We recognise it by a cubin for a GPU that the linked result lacks. */
static bool is_wider_than_link(int fd, uint64_t at, uint64_t end, const struct kernels *linked)
{
    for (struct entry_header entry; at < end && read_entry(fd, at, end, &entry);
         at += entry.header_size + entry.payload_size) {
        bool taken = entry.kind != KIND_CUBIN || !linked->targets.count;
        EACH (target, linked->targets)
            taken = taken || (!target->isa && target->sm == entry.sm);
        if (!taken)
            return true;
    }
    return false;
}

static bool goal_reached(const struct kernel_goal *goal, const struct kernels *kernels)
{
    if (goal->skip_cuda)
        return kernels->fatbins;
    EACH (sm, goal->sms) {
        bool served = false;
        EACH (target, kernels->targets)
            served = served || (target->real && goal->serves(target, *sm));
        if (!served)
            return false;
    }
    return goal->sms.count;
}

/* A fat binary is read to its end even when the goal is reached, because its PTX tells which CUDA made it. */
static bool walk_to_end(int fd, uint64_t at, uint64_t end, bool inputs, const struct kernel_goal *goal,
                        struct kernels *kernels)
{
    for (unsigned padding = 0; at < end;) {
        struct fatbin_header header = {0};
        const size_t size = end - at < sizeof header ? (size_t)(end - at) : sizeof header;
        if (goal_reached(goal, kernels) || padding > MOST_PADDING || !read_at(fd, at, end, &header, size))
            return false;
        if (!header.magic && !header.version && !header.header_size) {
            at += sizeof(uint64_t);
            padding += sizeof(uint64_t);
            continue;
        }
        if (header.magic != FATBIN_MAGIC || header.version != 1 || header.header_size < sizeof header ||
            header.header_size > end - at || header.entries_size > end - at - header.header_size)
            return false;
        at += header.header_size;
        const bool passed = inputs && is_wider_than_link(fd, at, at + header.entries_size, kernels);
        kernels->fatbins += !passed;
        if (!passed && !walk_entries(fd, at, at + header.entries_size, kernels))
            return false;
        at += header.entries_size;
        padding = 0;
    }
    return true;
}

static void walk_section(int fd, struct section section, const struct kernel_goal *goal, struct kernels *kernels)
{
    const uint64_t end = file_size(fd);
    if (section.offset > end || section.size > end - section.offset ||
        !walk_to_end(fd, section.offset, section.offset + section.size, section.kind == SECTION_LINK_INPUTS, goal,
                     kernels))
        kernels->partial = true;
}

void fatbin_walk(int fd, uint64_t offset, uint64_t size, const struct kernel_goal *goal, struct kernels *kernels)
{
    walk_section(fd, (struct section){SECTION_FATBIN, offset, size}, goal, kernels);
}

bool fatbin_is_bare(int fd)
{
    uint32_t magic;
    return read_at(fd, 0, sizeof magic, &magic, sizeof magic) && magic == FATBIN_MAGIC;
}

void fatbin_read(int fd, const struct object *object, const struct kernel_goal *goal, struct kernels *kernels)
{
    posix_fadvise(fd, 0, 0, POSIX_FADV_RANDOM);
    if (!object->sections.count && fatbin_is_bare(fd))
        fatbin_walk(fd, 0, file_size(fd), goal, kernels);
    for (enum section_kind kind = SECTION_FATBIN; kind <= SECTION_LINK_INPUTS; kind++)
        EACH (section, object->sections)
            if (section->kind == kind)
                walk_section(fd, *section, goal, kernels);
}

void kernels_merge(struct kernels *kernels, const struct kernels *more)
{
    EACH (target, more->targets)
        kernels->partial |= !kernels_add_target(kernels, *target);
    kernels->fatbins += more->fatbins;
    kernels->cubins += more->cubins;
    kernels->ptxs += more->ptxs;
    kernels->of_cuda_13 |= more->of_cuda_13;
    kernels->real |= more->real;
    kernels->large |= more->large;
    kernels->partial |= more->partial;
}

const char *kernels_least_cuda(const struct kernels *kernels)
{
    bool recent = false;
    EACH (target, kernels->targets)
        recent = recent || target->sm >= FIRST_NEW_SM || target->suffix || target->zstd;
    if (kernels->of_cuda_13)
        return "13";
    return recent ? "12" : NULL;
}

bool kernels_count(const struct kernels *kernels, const struct kernel_target *target)
{
    return kernels->large ? target->real : !(target->empty && kernels->real);
}

bool kernels_complete(const struct kernels *kernels)
{
    return kernels->real && !kernels->partial && kernels->targets.count;
}

const char *kernels_newest_isa(const struct kernels *kernels)
{
    const char *newest = NULL;
    EACH (target, kernels->targets)
        if (target->isa && (!newest || version_compare(target->isa, newest) > 0))
            newest = target->isa;
    return newest;
}
