#include "confined/tree/handles.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "confined/tree/read_log.h"

/* A reader that wants no more than this of a file's beginning is only finding out what kind of file it is. */
#define MOST_SNIFFED_BYTES (4 * KIB)

struct handle {
    const struct content_file *file;
    struct range held;
    uint64_t size, position;
};

struct mapping {
    char *start;
    size_t size;
    int fd;
    uint64_t offset;
};

static LIST(struct handle) handles;
/* Those that have been unmapped stay listed, so of two at one address the later one counts. */
static LIST(struct mapping) mappings;

int handle_open(const struct content_file *file, struct range held, uint64_t size)
{
    PUSH(handles, {file, held, size});
    return FILE_FIRST_HANDLE + (int)handles.count - 1;
}

/* NULL for a real descriptor. */
static struct handle *handle_of(int fd)
{
    return fd >= FILE_FIRST_HANDLE ? &handles.items[fd - FILE_FIRST_HANDLE] : NULL;
}

/* Fails with ENODATA for a part that was not unpacked. */
static ssize_t read_held(const struct handle *handle, uint64_t offset, void *data, size_t size)
{
    const struct content_file *file = handle->file;
    if (offset >= handle->size)
        return 0;
    if (size > handle->size - offset)
        size = handle->size - offset;
    if (offset + size > handle->held.size) {
        errno = ENODATA;
        return -1;
    }
    if (!content_read(file, handle->held.offset + offset, data, size)) {
        read_log_note_lack(file->number);
        file_note_fault("a part of a layer");
        return -1;
    }
    if (file->number && !file->extract)
        read_log_add(file->number, (struct range){handle->held.offset + offset, size});
    return (ssize_t)size;
}

/* For a file that was not unpacked this fails, just as reading a file that is too large does. Every reader handles that
 * failure. */
static ssize_t read_on(int fd, void *data, size_t size)
{
    struct handle *handle = handle_of(fd);
    if (!handle)
        return read(fd, data, size);
    const ssize_t count = read_held(handle, handle->position, data, size);
    if (count > 0)
        handle->position += (size_t)count;
    return count;
}

static ssize_t read_at(int fd, void *data, size_t size, off_t offset)
{
    const struct handle *handle = handle_of(fd);
    if (!handle)
        return pread(fd, data, size, offset);
    if (offset == 0 && size <= MOST_SNIFFED_BYTES && size > handle->held.size)
        size = handle->held.size;
    const ssize_t count = read_held(handle, (uint64_t)offset, data, size);
    if (count < 0)
        file_note_fault("a kind of file that is not unpacked");
    return count;
}

static int status_of(int fd, struct stat *status)
{
    const struct handle *handle = handle_of(fd);
    if (!handle)
        return fstat(fd, status);
    *status = (struct stat){.st_mode = S_IFREG, .st_nlink = 1, .st_size = (off_t)handle->size};
    return 0;
}

/* A page that cannot be read stays zeros, but the read has noted a fault by then. */
static bool fill_page(const struct mapping *mapping, size_t touched)
{
    const size_t page = (size_t)getpagesize(), start = touched - touched % page;
    const struct handle *handle = handle_of(mapping->fd);
    const uint64_t offset = mapping->offset + start;
    if (mmap(mapping->start + start, page, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) ==
        MAP_FAILED)
        return false;
    const size_t size = offset == 0 && handle->held.size < page ? handle->held.size : page;
    read_at(mapping->fd, mapping->start + start, size, (off_t)offset);
    return true;
}

/* The signal comes from the reader's own access to a mapping, and so never from inside malloc or a read. */
static void on_page_fault(__attribute__((unused)) int number, siginfo_t *fault, __attribute__((unused)) void *context)
{
    const int saved = errno;
    bool filled = false;
    for (size_t i = mappings.count; i > 0; i--) {
        const struct mapping *mapping = &mappings.items[i - 1];
        const size_t touched = (uintptr_t)fault->si_addr - (uintptr_t)mapping->start;
        if (touched < mapping->size) {
            filled = fill_page(mapping, touched);
            break;
        }
    }
    /* Any other fault is a crash, which happens again when we return. */
    if (!filled)
        signal(SIGSEGV, SIG_DFL);
    errno = saved;
}

/* libelf and the search of a symbol table touch a few pages of a large mapping, and do not say which. So no page can be
 * accessed at first, and each is read when it is first touched. */
static void *map(int fd, off_t offset, size_t size)
{
    if (!handle_of(fd))
        return mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, offset);
    if (!mappings.count)
        sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_page_fault, .sa_flags = SA_SIGINFO}, NULL);
    const size_t page = (size_t)getpagesize();
    void *start = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start != MAP_FAILED)
        PUSH(mappings, {start, (size + page - 1) / page * page, fd, (uint64_t)offset});
    return start;
}

void handles_serve(struct file_calls *calls)
{
    calls->read = read_on;
    calls->pread = read_at;
    calls->fstat = status_of;
    calls->map = map;
}
