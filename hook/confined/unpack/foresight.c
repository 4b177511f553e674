#include "confined/unpack/foresight.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "confined/inspect/command/identity.h"
#include "confined/inspect/command/wrappers.h"
#include "confined/inspect/fatbin.h"
#include "confined/inspect/offload.h"
#include "confined/inspect/readable.h"
#include "confined/inspect/symbols.h"
#include "confined/tree/handles.h"
#include "confined/tree/read_log.h"

/* A layer with more text than this holds a data set. */
#define MOST_TEXT_BYTES (256 * MIB)
#define MOST_TABLE_BYTES (16 * MIB)
#define MOST_TOOL_BYTES (2 * MIB)

enum {
    SYMBOLS_A_BUCKET = 16, /* more than any linker puts in a hash table */
    MOST_NAME = 4096
};

/* Most text files in an environment have one of these suffixes, and inspection never follows a command into such a
 * file. */
static const char unread_suffixes[] = "h hh hpp hxx cuh inc inl ipp tcc c cc cpp cu cmake pyi pxd pyx md rst html css "
                                      "map xml csv svg pm pod rb go java ll td";

struct foresight {
    struct content_file file;
    struct ranges *ranges; /* the index goes straight there, since a full log must not drop it */
    uint64_t block, text_bytes;
};

/* An open program or library. */
struct elf {
    const struct content_file *file;
    struct range held;
    int fd;
    struct object object;
};

/* A mapping is read in whole pages. */
static void keep_pages(const struct elf *elf, uint64_t offset, uint64_t size)
{
    const uint64_t page = (uint64_t)getpagesize(), start = offset - offset % page;
    if (!offset || offset >= elf->held.size)
        return;
    uint64_t end = offset + (size < MOST_TABLE_BYTES ? size : MOST_TABLE_BYTES) + page;
    if (end > elf->held.size)
        end = elf->held.size;
    read_log_add(elf->file->number, (struct range){elf->held.offset + start, end - start});
}

/* Keeps the tables for looking up a symbol, since a file in any later layer may need a symbol from this one. GNU's hash
 * table does not state its length, so that is estimated. */
static void keep_definitions(const struct elf *elf)
{
    const struct object *object = &elf->object;
    uint32_t head[3];
    if (object->gnu_hash && read_exactly(elf->fd, object->gnu_hash, head, sizeof head)) {
        const uint64_t buckets = head[0], filter = head[2], others[] = {object->symbols, object->strings};
        uint64_t size = (4 + 2 * filter + (1 + SYMBOLS_A_BUCKET) * buckets) * sizeof *head;
        EACH_IN_ARRAY (other, others)
            if (*other > object->gnu_hash && *other - object->gnu_hash < size)
                size = *other - object->gnu_hash;
        keep_pages(elf, object->gnu_hash, size);
    } else if (object->sysv_hash && read_exactly(elf->fd, object->sysv_hash, head, sizeof head)) {
        const uint64_t buckets = head[0], symbols = head[1];
        keep_pages(elf, object->sysv_hash, (2 + buckets + symbols) * sizeof *head);
        keep_pages(elf, object->symbols, symbols * sizeof(Elf64_Sym));
        keep_pages(elf, object->strings, object->strings_size + WINDOW_BYTES);
    }
}

/* A reader's window may begin at any of these names, so a whole window is kept for each. */
static void keep_name(const struct elf *elf, uint64_t place)
{
    char name[MOST_NAME];
    struct window window;
    window_open(&window, elf->fd);
    object_string(&window, &elf->object, place, name, sizeof name);
}

static void keep_needs(const struct elf *elf)
{
    const struct wanted_symbols wanted = symbols_wanted(elf->fd, &elf->object);
    EACH (symbol, wanted)
        keep_name(elf, symbol->name);
    free(wanted.items);
    EACH (need, elf->object.version_needs)
        keep_name(elf, need->name);
}

static void keep_gpu_code(const struct elf *elf)
{
    struct kernels kernels = {0};
    struct amd_code amd = {0};
    fatbin_read(elf->fd, &elf->object, &(struct kernel_goal){0}, &kernels);
    EACH (section, elf->object.sections)
        if (section->kind == SECTION_HIP_FATBIN)
            offload_walk(elf->fd, section->offset, section->size, (struct strings){0}, &amd);
}

static void keep_text(struct foresight *foresight, const struct layer_entry *entry)
{
    const char *dot = strrchr(path_name(entry->path), '.');
    if (entry->size > READABLE_RECORD_BYTES || (dot && has_word(unread_suffixes, dot + 1)) ||
        foresight->text_bytes > MOST_TEXT_BYTES)
        return;
    foresight->text_bytes += entry->held.size;
    read_log_add(foresight->file.number, entry->held);
}

/* A later command may name a shell or a small tool, which is then searched for evidence of its name. */
static void keep_tool(struct foresight *foresight, const struct layer_entry *entry)
{
    const char *name = path_name(entry->path);
    if (entry->size > MOST_TOOL_BYTES || foresight->text_bytes > MOST_TEXT_BYTES)
        return;
    if (tool_named((struct strings){&name, 1}) || is_python_name(name) || has_word("busybox node", name)) {
        foresight->text_bytes += entry->held.size;
        read_log_add(foresight->file.number, entry->held);
    }
}

/* The real readers run here, and the log notes what they read. */
static bool visit(void *state, const struct layer_entry *entry, __attribute__((unused)) struct error *error)
{
    struct foresight *foresight = state;
    char magic[SELFMAG];
    if (entry->block != foresight->block)
        PUSH(*foresight->ranges, {entry->block, LAYER_INDEX_BLOCK_BYTES});
    foresight->block = entry->block;
    if (entry->held.offset == entry->head)
        return true;
    if (!content_read(&foresight->file, entry->head, magic, sizeof magic) || memcmp(magic, ELFMAG, SELFMAG) != 0) {
        keep_text(foresight, entry);
        return true;
    }
    struct elf elf = {&foresight->file, entry->held, handle_open(&foresight->file, entry->held, entry->size)};
    if (object_read(elf.fd, &elf.object) && elf.object.loadable) {
        keep_definitions(&elf);
        keep_needs(&elf);
        keep_gpu_code(&elf);
        keep_tool(foresight, entry);
    }
    object_free(&elf.object);
    return true;
}

bool foresee_reads(int fd, const struct layer_summary *summary, struct ranges *ranges, struct error *error)
{
    static struct file_calls calls;
    static struct foresight foresight;
    foresight = (struct foresight){.file = {.number = 1, .fd = fd}, .ranges = ranges, .block = summary->index};
    calls = *file_calls;
    handles_serve(&calls);
    file_calls = &calls;
    if (!read_log_begin())
        return fail_errno(error, "cannot log reads");
    if (!layer_file_walk(&foresight.file, summary->index, visit, &foresight, error))
        return false;
    read_log_collect(foresight.file.number, ranges);
    PUSH(*ranges, {0, sizeof *summary});
    PUSH(*ranges, {summary->index, LAYER_INDEX_BLOCK_BYTES});
    ranges_tidy(ranges, file_size(fd));
    return true;
}
