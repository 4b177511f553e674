#include "confined/inspect/offload.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

#include "base/file.h"
#include "confined/inspect/object.h"

#define PLAIN_MAGIC "__CLANG_OFFLOAD_BUNDLE__"
#define COMPRESSED_MAGIC "CCOB"

enum {
    ALIGNMENT = 4096,
    LIST_BYTES = 16384,   /* holds the list of a bundle with over 200 targets */
    INPUT_BYTES = 132096, /* a whole block of zstd, with its headers */
    MOST_WINDOW_LOG = 28, /* the decoder reserves a bundle's whole size, though it fills only one block */
    METHOD_ZLIB = 0,
    METHOD_ZSTD = 1
};

/* Each decodes the beginning of a stream, and gives the size of what came out. */
static size_t decode_zstd(struct bytes input, struct bytes output)
{
    ZSTD_DCtx *context = ZSTD_createDCtx();
    if (!context)
        return 0;
    ZSTD_outBuffer out = {output.data, output.size, 0};
    ZSTD_DCtx_setParameter(context, ZSTD_d_windowLogMax, MOST_WINDOW_LOG);
    ZSTD_decompressStream(context, &out, &(ZSTD_inBuffer){input.data, input.size, 0});
    ZSTD_freeDCtx(context);
    return out.pos;
}

static size_t decode_zlib(struct bytes input, struct bytes output)
{
    z_stream stream = {.next_in = (Bytef *)input.data,
                       .avail_in = (uInt)input.size,
                       .next_out = (Bytef *)output.data,
                       .avail_out = (uInt)output.size};
    if (inflateInit(&stream) != Z_OK)
        return 0;
    inflate(&stream, Z_SYNC_FLUSH);
    inflateEnd(&stream);
    return output.size - stream.avail_out;
}

static uint64_t number_at(const char *data, size_t size)
{
    uint64_t number = 0;
    memcpy(&number, data, size); /* little-endian, as both supported processors are */
    return number;
}

void offload_add_target(const char *name, struct amd_code *code)
{
    struct gfx_target target;
    if (!gfx_target_parse(name, &target) || code->targets.count == AMD_MOST_TARGETS) {
        code->partial = true;
        return;
    }
    EACH (known, code->targets) {
        if (equal(known->name, target.name) && known->xnack == target.xnack && known->sramecc == target.sramecc) {
            free((char *)target.name);
            return;
        }
    }
    PUSH(code->targets, target);
}

/* An id is KIND-TRIPLE-TARGET, and a target may hold dashes itself. SPIR-V is left unknown. */
static void add_id(const char *id, size_t length, struct amd_code *code)
{
    char *text = copy_part(id, length);
    const char *target = strstr(text, "amdhsa-");
    if (!starts_with(text, "host-"))
        offload_add_target(target ? or_else(strstr(target, "gfx"), "") : "", code);
    free(text);
}

/* Gives the size of the plain bundle whose list this is, or 0. */
static uint64_t read_list(struct bytes list, struct amd_code *code)
{
    const size_t word = sizeof(uint64_t), head = strlen(PLAIN_MAGIC) + word;
    if (list.size < head || memcmp(list.data, PLAIN_MAGIC, strlen(PLAIN_MAGIC)) != 0)
        return 0;
    uint64_t end = 0;
    size_t at = head;
    for (uint64_t left = number_at(list.data + head - word, word); left; left--) {
        if (list.size - at < 3 * word)
            return 0;
        const uint64_t offset = number_at(list.data + at, word), size = number_at(list.data + at + word, word);
        const uint64_t length = number_at(list.data + at + 2 * word, word);
        at += 3 * word;
        if (length > list.size - at || size > UINT64_MAX - offset)
            return 0;
        add_id(list.data + at, (size_t)length, code);
        at += (size_t)length;
        end = offset + size > end ? offset + size : end;
    }
    code->bundles++;
    return end > at ? end : at;
}

/* A compressed bundle of version 1 does not state its size, so the next bundle is looked for at each aligned offset. */
static uint64_t size_by_search(int fd, uint64_t at, uint64_t end)
{
    char magic[sizeof COMPRESSED_MAGIC - 1];
    for (uint64_t size = ALIGNMENT; size < end - at; size += ALIGNMENT)
        if (read_exactly(fd, at + size, magic, sizeof magic) && memcmp(magic, COMPRESSED_MAGIC, sizeof magic) == 0)
            return size;
    return end - at;
}

static uint64_t read_compressed(int fd, uint64_t at, uint64_t end, struct bytes head, struct amd_code *code)
{
    static const size_t header_sizes[] = {[1] = 20, [2] = 24, [3] = 32};
    const uint64_t version = head.size >= 32 ? number_at(head.data + 4, 2) : 0;
    if (!version || version >= COUNT(header_sizes))
        return 0;
    const uint64_t method = number_at(head.data + 6, 2), header = header_sizes[version];
    const uint64_t total = version == 1 ? size_by_search(fd, at, end) : number_at(head.data + 8, version == 2 ? 4 : 8);
    if (total <= header || total > end - at || method > METHOD_ZSTD)
        return 0;
    struct bytes input = {.size = total - header < INPUT_BYTES ? (size_t)(total - header) : INPUT_BYTES};
    struct bytes list = {head.data, LIST_BYTES};
    input.data = reallocate(NULL, input.size, 1);
    if (!read_exactly(fd, at + header, input.data, input.size))
        list.size = 0;
    else if (method == METHOD_ZLIB)
        list.size = decode_zlib(input, list);
    else
        list.size = decode_zstd(input, list);
    free(input.data);
    return read_list(list, code) ? total : 0;
}

static bool has_all(const struct amd_code *code, struct strings wanted)
{
    EACH (name, wanted) {
        bool found = false;
        EACH (target, code->targets)
            found = found || (equal(target->name, *name) && target->xnack != '+' && !target->sramecc);
        if (!found)
            return false;
    }
    return wanted.count;
}

static bool walk_to_end(int fd, uint64_t at, uint64_t end, struct strings wanted, struct amd_code *code)
{
    char data[LIST_BYTES];
    for (size_t padding = 0; at < end;) {
        const struct bytes head = {data, end - at < sizeof data ? (size_t)(end - at) : sizeof data};
        if (has_all(code, wanted) || padding > LIST_BYTES || !read_exactly(fd, at, data, head.size))
            return false;
        uint64_t size = 0;
        while (size < head.size && !data[size])
            size++;
        padding = size ? padding + size : 0;
        if (!size)
            size = head.size >= 4 && memcmp(data, COMPRESSED_MAGIC, 4) == 0 ? read_compressed(fd, at, end, head, code)
                                                                            : read_list(head, code);
        if (!size || size > end - at)
            return false;
        at += size;
    }
    return code->bundles;
}

void offload_walk(int fd, uint64_t offset, uint64_t size, struct strings wanted, struct amd_code *code)
{
    const uint64_t end = file_size(fd);
    code->present = true;
    if (offset > end || size > end - offset || !walk_to_end(fd, offset, offset + size, wanted, code))
        code->partial = true;
}
