/* The file holds a header, the ranges, the offset at which each chunk begins and the last one ends, and the chunks.
 * The ranges' bytes follow one another, and each CHUNK_BYTES of them are one zstd frame. */
#include "confined/tree/extract.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "base/memory.h"
#include "base/write.h"

#define CHUNK_BYTES (64 * KIB)
#define MOST_FRAME_BYTES ZSTD_COMPRESSBOUND(CHUNK_BYTES)

enum {
    LEVEL = 1,
    JOINED_GAP = 64, /* keeping so few bytes costs about as much as listing another range */
    CACHED_CHUNKS = 16
};

struct header {
    uint64_t range_count, chunk_count;
};

struct extract {
    int fd;
    struct ranges ranges;
    uint64_t *positions; /* of each range, among the bytes of all */
    uint64_t chunk_count, *bounds;
};

struct chunk {
    const struct extract *extract;
    uint64_t number;
    size_t size;
    char data[CHUNK_BYTES];
};

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static bool read_all(int fd, uint64_t offset, void *data, size_t size)
{
    return TEMP_FAILURE_RETRY(pread(fd, data, size, (off_t)offset)) == (ssize_t)size;
}

static int by_offset(const void *left, const void *right)
{
    const struct range *a = left, *b = right;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

uint64_t ranges_tidy(struct ranges *ranges, uint64_t file_size)
{
    size_t count = 0;
    if (ranges->count)
        qsort(ranges->items, ranges->count, sizeof *ranges->items, by_offset);
    EACH (range, *ranges) {
        if (range->offset >= file_size || !range->size)
            continue;
        const uint64_t end = range->offset + least(range->size, file_size - range->offset);
        struct range *last = count ? &ranges->items[count - 1] : NULL;
        if (!last || range->offset > last->offset + last->size + JOINED_GAP)
            ranges->items[count++] = (struct range){range->offset, end - range->offset};
        else if (end > last->offset + last->size)
            last->size = end - last->offset;
    }
    ranges->count = count;
    uint64_t total = 0;
    EACH (range, *ranges)
        total += range->size;
    return total;
}

/* Takes the next chunk off the ranges. `done` is how much of the first has been taken. */
static ssize_t gather(int source, struct ranges *rest, uint64_t *done, char *chunk)
{
    size_t size = 0;
    while (rest->count && size < CHUNK_BYTES) {
        const size_t part = least(rest->items->size - *done, CHUNK_BYTES - size);
        if (!read_all(source, rest->items->offset + *done, chunk + size, part))
            return -1;
        size += part;
        *done += part;
        if (*done == rest->items->size) {
            *rest = (struct ranges){rest->items + 1, rest->count - 1};
            *done = 0;
        }
    }
    return (ssize_t)size;
}

static bool write_chunks(int fd, int source, struct ranges rest, uint64_t *bound, ZSTD_CCtx *context)
{
    char chunk[CHUNK_BYTES], frame[MOST_FRAME_BYTES];
    for (uint64_t done = 0; rest.count; bound++) {
        const ssize_t size = gather(source, &rest, &done, chunk);
        if (size < 0)
            return false;
        const size_t packed = ZSTD_compressCCtx(context, frame, sizeof frame, chunk, (size_t)size, LEVEL);
        if (ZSTD_isError(packed) || !file_write_fd(fd, frame, packed))
            return false;
        bound[1] = bound[0] + packed;
    }
    return true;
}

bool extract_write(int fd, int source, struct ranges ranges)
{
    uint64_t total = 0;
    EACH (range, ranges)
        total += range->size;
    const struct header header = {ranges.count, (total + CHUNK_BYTES - 1) / CHUNK_BYTES};
    const size_t ranges_size = ranges.count * sizeof *ranges.items;
    const size_t bounds_size = (header.chunk_count + 1) * sizeof(uint64_t);
    uint64_t *bounds = allocate(1, bounds_size);
    ZSTD_CCtx *context = allocated(ZSTD_createCCtx());
    bounds[0] = sizeof header + ranges_size + bounds_size;
    const bool written = file_write_fd(fd, &header, sizeof header) && file_write_fd(fd, ranges.items, ranges_size) &&
                         file_write_fd(fd, bounds, bounds_size) && write_chunks(fd, source, ranges, bounds, context) &&
                         pwrite(fd, bounds, bounds_size, (off_t)(sizeof header + ranges_size)) == (ssize_t)bounds_size;
    ZSTD_freeCCtx(context);
    free(bounds);
    return written;
}

struct extract *extract_open(int fd)
{
    struct header header;
    struct stat status;
    if (fstat(fd, &status) < 0 || !read_all(fd, 0, &header, sizeof header) ||
        header.range_count > (uint64_t)status.st_size / sizeof(struct range) ||
        header.chunk_count > (uint64_t)status.st_size / sizeof(uint64_t))
        return NULL;
    struct extract *extract = allocate(1, sizeof *extract);
    *extract = (struct extract){.fd = fd,
                                .ranges = {allocate(header.range_count + 1, sizeof(struct range)), header.range_count},
                                .positions = allocate(header.range_count + 1, sizeof(uint64_t)),
                                .chunk_count = header.chunk_count,
                                .bounds = allocate(header.chunk_count + 1, sizeof(uint64_t))};
    const size_t ranges_size = header.range_count * sizeof(struct range);
    if (!read_all(fd, sizeof header, extract->ranges.items, ranges_size) ||
        !read_all(fd, sizeof header + ranges_size, extract->bounds, (header.chunk_count + 1) * sizeof(uint64_t)))
        return NULL;
    for (size_t i = 0; i < header.range_count; i++)
        extract->positions[i + 1] = extract->positions[i] + extract->ranges.items[i].size;
    return extract;
}

struct ranges extract_ranges(const struct extract *extract)
{
    return extract->ranges;
}

/* A reader goes to and fro between a file's tables, so the last few chunks stay decompressed. */
static const struct chunk *chunk_of(const struct extract *extract, uint64_t number)
{
    static struct chunk cached[CACHED_CHUNKS];
    static size_t loads;
    static ZSTD_DCtx *context;
    EACH_IN_ARRAY (chunk, cached)
        if (chunk->extract == extract && chunk->number == number)
            return chunk;
    if (number >= extract->chunk_count)
        return NULL;
    char frame[MOST_FRAME_BYTES];
    const uint64_t packed = extract->bounds[number + 1] - extract->bounds[number];
    if (packed > sizeof frame || !read_all(extract->fd, extract->bounds[number], frame, packed))
        return NULL;
    if (!context)
        context = allocated(ZSTD_createDCtx());
    struct chunk *chunk = &cached[loads++ % CACHED_CHUNKS];
    chunk->size = ZSTD_decompressDCtx(context, chunk->data, sizeof chunk->data, frame, packed);
    chunk->extract = ZSTD_isError(chunk->size) ? NULL : extract;
    chunk->number = number;
    return chunk->extract ? chunk : NULL;
}

static int compare_offset_with_range(const void *key, const void *item)
{
    const uint64_t offset = *(const uint64_t *)key;
    const struct range *range = item;
    if (offset < range->offset)
        return -1;
    return offset - range->offset >= range->size;
}

bool extract_read(const struct extract *extract, uint64_t offset, void *data, size_t size)
{
    const struct range *range =
        bsearch(&offset, extract->ranges.items, extract->ranges.count, sizeof *range, compare_offset_with_range);
    if (!range || size > range->size - (offset - range->offset))
        return size == 0;
    const uint64_t position = extract->positions[range - extract->ranges.items] + (offset - range->offset);
    for (size_t done = 0; done < size;) {
        const struct chunk *chunk = chunk_of(extract, (position + done) / CHUNK_BYTES);
        const size_t start = (position + done) % CHUNK_BYTES;
        if (!chunk || start >= chunk->size)
            return false;
        const size_t part = least(size - done, chunk->size - start);
        memcpy((char *)data + done, chunk->data + start, part);
        done += part;
    }
    return true;
}
