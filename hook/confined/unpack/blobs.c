#include "confined/unpack/blobs.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "confined/unpack/supplied.h"
#include "model/finding.h"

#define MOST_DOCUMENT_BYTES (4 * MIB) /* as registries allow */

enum {
    MOST_MEMBERS = 16384,
    MOST_LINKS = 8
};

struct member {
    const char *name, *link;
    struct extent extent;      /* its descriptor is -1 if a pipe has passed it, or it is not fetched yet */
    struct unpacked *unpacked; /* a fault in it counts only if the image turns out to use it */
    struct layer *layer;
};

static struct {
    int channel;
    enum unpack_source source;
    bool cached;
    struct store store;
    LIST(struct member) members;
} blobs;

static int ask_for_file(enum unpack_question question, const char *name, uint64_t size, struct error *error)
{
    struct message reply;
    if (!message_ask(blobs.channel, question, size, name, 64 * KIB, &reply)) {
        error_set(error, true, "cannot ask for a file");
        return -1;
    }
    *error = (struct error){*reply.data.data ? reply.data.data : "too many files are open", (int)reply.number};
    return reply.fd;
}

static int new_scratch_file(struct error *error)
{
    return ask_for_file(UNPACK_SCRATCH, "", 0, error);
}

/* This also tells the parent that we are not stuck. */
static void report_progress(void)
{
    static size_t blocks;
    if (++blocks % (UNPACK_PROGRESS_BYTES / STREAM_BLOCK_BYTES) == 0)
        message_send(blobs.channel, (struct message){UNPACK_PROGRESS, blobs.store.budget->read, .fd = -1});
}

/* A blob that is no sound layer is still read to its end, since a wrong size or digest is the better explanation. */
static struct unpacked *unpack(struct stream *from, const char *digest, struct error *error)
{
    struct unpacked *result = allocate(1, sizeof *result);
    struct hashed_stream blob;
    result->sound = layer_file_write(stream_hashed(&blob, from, digest), &blobs.store, report_progress,
                                     &result->summary, &result->fault);
    if (blobs.store.budget->spent) {
        *error = result->fault;
        return NULL;
    }
    if (!stream_drain(&blob.stream, error))
        return NULL;
    result->content = (struct content_file){.fd = blobs.store.fd};
    result->digest = hasher_end(&blob.hasher);
    result->size = blob.size;
    return result;
}

static bool keep(struct reader *tar, uint64_t size, struct extent *extent, struct error *error)
{
    struct bytes block = {.size = 1};
    struct range place;
    if (!store_reserve(&blobs.store, size, &place, error))
        return false;
    *extent = (struct extent){blobs.store.fd, (off_t)place.offset, size};
    while (block.size)
        if (!tar->stream.read(&tar->stream, &block, error) ||
            !store_write(&blobs.store, place, (uint64_t)tar->offset, block, error))
            return false;
    return true;
}

/* `whole` is the archive when its members can be read later, at any offset. Otherwise each member can be read only
 * once, and the manifest comes last. So what may be a document is kept, and anything larger is read as a layer now. */
static bool add_member(struct reader *tar, struct archive_entry *entry, const struct extent *whole, struct error *error)
{
    char path[PATH_MAX];
    if (!tar_clean_name(archive_entry_pathname(entry), path, error))
        return false;
    if (blobs.members.count == MOST_MEMBERS)
        return fail(error, "it has more than %d members, and so is no image archive", MOST_MEMBERS);
    struct member member = {format("%s", path + (*path == '/')), .extent.fd = -1};
    const uint64_t size = (uint64_t)archive_entry_size(entry);
    const char *hard = archive_entry_hardlink(entry), *soft = archive_entry_symlink(entry);
    if (hard || soft)
        member.link = hard ? format("%s", hard) : format("%s/%s", path_parent(path), soft);
    else if (!S_ISREG(archive_entry_mode(entry)))
        member.name = "";
    else if (whole)
        member.extent = (struct extent){whole->fd, whole->offset + archive_filter_bytes(tar->archive, 0), size};
    else if (size <= MOST_DOCUMENT_BYTES
                 ? !keep(tar, size, &member.extent, error)
                 : !(member.unpacked = unpack(&tar->stream, digest_in_name(member.name), error)))
        return fail_within(error, "%s", member.name);
    PUSH(blobs.members, member);
    return true;
}

static bool list_members(struct stream *from, const struct extent *whole, struct error *error)
{
    struct reader tar;
    struct archive_entry *entry;
    bool sound = reader_open_tar(&tar, from, error);
    while (sound && (sound = reader_next(&tar, &entry, error)) && entry)
        sound = add_member(&tar, entry, whole, error);
    reader_close(&tar);
    return sound;
}

static struct extent extent_of(int fd)
{
    struct stat status;
    const bool regular = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
    return (struct extent){fd, regular ? 0 : -1, regular ? (uint64_t)status.st_size : 0};
}

static bool list_archive(struct error *error)
{
    static struct file_stream file;
    const struct extent whole = extent_of(ask_for_file(UNPACK_FETCH, "", 0, error));
    struct reader plain;
    if (whole.fd < 0)
        return false;
    bool sound =
        reader_open_decompressor(&plain, stream_of_file(&file, whole, blobs.store.budget), blobs.store.budget, error);
    const bool is_sequential = plain.budget || whole.offset < 0;
    /* The cache is no help for such an archive: all of it is read anyway, and a layer could not be read again if its
     * cache entry lacked a range. */
    if (is_sequential)
        blobs.cached = false;
    /* The rest is read too, so that a program that is writing it to a pipe can finish. */
    if (sound && is_sequential)
        sound = list_members(&plain.stream, NULL, error) && stream_drain(&plain.stream, error);
    else if (sound)
        sound = list_members(stream_of_file(&file, whole, NULL), &whole, error);
    reader_close(&plain);
    return sound && (blobs.store.budget->read || fail(error, "it is empty; did the command that wrote it fail?"));
}

bool blobs_open(int channel, enum unpack_source source, bool cached, struct budget *budget, struct error *error)
{
    blobs.channel = channel;
    blobs.source = source;
    blobs.cached = cached;
    blobs.store = (struct store){.budget = budget, .fd = -1, .new_file = new_scratch_file};
    blobs.members.count = 0;
    return source != SOURCE_ARCHIVE || list_archive(error);
}

/* Of several members with one name the last counts, as it would on extraction. Links are followed, because `docker
 * save` writes a repeated layer as a link. */
static struct member *find_member(const char *name, struct error *error)
{
    char path[PATH_MAX];
    const char *wanted = name;
    for (unsigned links = 0; blobs.source == SOURCE_ARCHIVE && wanted && links <= MOST_LINKS; links++) {
        struct member *found = NULL;
        if (!tar_clean_name(wanted, path, error))
            return NULL;
        EACH (member, blobs.members)
            found = *path && equal(member->name, path + 1) ? member : found;
        if (found && !found->link)
            return found;
        wanted = found ? found->link : NULL;
    }
    if (blobs.source == SOURCE_ARCHIVE) {
        *error = (struct error){format("the archive has no %s", quoted(name)), ENOENT};
        return NULL;
    }
    EACH (member, blobs.members)
        if (equal(member->name, name))
            return member;
    PUSH(blobs.members, {name, .extent.fd = -1});
    return &blobs.members.items[blobs.members.count - 1];
}

/* Sets `*fetched` to a descriptor that is the caller's to close. */
static bool open_member(const struct member *member, int64_t size, int *fetched, struct extent *extent,
                        struct error *error)
{
    *extent = member->extent;
    if (extent->fd >= 0)
        return true;
    if ((*fetched = ask_for_file(UNPACK_FETCH, member->name, (uint64_t)size, error)) < 0)
        return false;
    *extent = extent_of(*fetched);
    return true;
}

static struct stream *stream_of(struct extent extent)
{
    static struct file_stream file;
    return stream_of_file(&file, extent, blobs.store.budget);
}

static bool is_as_named(const struct blob_reference *reference, uint64_t size, const char *digest, struct error *error)
{
    if (reference->size >= 0 && size != (uint64_t)reference->size)
        return fail(error, "it is %s: it has %" PRIu64 " bytes, and its manifest says %" PRId64,
                    size < (uint64_t)reference->size ? "truncated" : "too long", size, reference->size);
    return !reference->digest || equal(digest, reference->digest) ||
           fail(error, "it has the wrong digest: its content has %s", digest);
}

static bool read_document(struct stream *from, const struct blob_reference *reference, struct bytes *text,
                          struct error *error)
{
    struct hashed_stream blob;
    struct stream *stream = stream_hashed(&blob, from, reference->digest);
    struct bytes block = {.size = 1};
    bool sound = true;
    while (block.size && (sound = stream->read(stream, &block, error))) {
        if (blob.size > MOST_DOCUMENT_BYTES)
            return fail(error, "it is larger than the limit of %zu MiB", MOST_DOCUMENT_BYTES / MIB);
        text->data = reallocate(text->data, blob.size, 1);
        if (block.size)
            memcpy(text->data + text->size, block.data, block.size);
        text->size = blob.size;
    }
    const char *digest = hasher_end(&blob.hasher);
    return sound && is_as_named(reference, text->size, digest, error);
}

json_t *blobs_document(const struct blob_reference *reference, struct error *error)
{
    const struct member *member = find_member(reference->name, error);
    if (member && member->unpacked && member->extent.fd < 0) {
        error_set(error, false, "%s is a layer, or larger than the limit of %zu MiB", quoted(reference->name),
                  MOST_DOCUMENT_BYTES / MIB);
        return NULL;
    }
    scoped_fd int fetched = -1;
    struct extent extent;
    if (!member || !open_member(member, reference->size, &fetched, &extent, error))
        return NULL;
    struct bytes text = {0};
    json_error_t cause;
    json_t *document = NULL;
    if (!read_document(stream_of(extent), reference, &text, error))
        error_prefix(error, "%s", reference->name);
    else if (!(document = json_loadb(text.data, text.size, JSON_ALLOW_NUL, &cause)))
        error_set(error, false, "%s is not valid JSON: %s", reference->name, cause.text);
    free(text.data);
    return document;
}

/* A registry is not asked for a layer that the cache has. A local file is opened even then, to check that it exists and
 * has the right size. */
static struct unpacked *obtain(const struct member *member, const struct blob_reference *reference, struct error *error)
{
    /* Older archives of Docker's name only the digest of a layer's content, and hold that content uncompressed. */
    const char *digest = or_else(reference->digest, reference->diff_id);
    const bool cached = blobs.cached && digest_is_valid(digest), remote = blobs.source == SOURCE_REGISTRY;
    struct budget *budget = blobs.store.budget;
    scoped_fd int fetched = -1;
    struct extent extent;
    struct unpacked *result = cached && remote ? supplied_find(blobs.channel, digest, reference->size, budget) : NULL;
    if (result || !open_member(member, reference->size, &fetched, &extent, error))
        return result;
    if (cached && !remote)
        result = supplied_find(blobs.channel, digest, (int64_t)extent.size, budget);
    if (cached && !result && !supplied_read(blobs.channel, digest, extent, budget, &result, error))
        return NULL;
    return result ? result : unpack(stream_of(extent), reference->digest, error);
}

static bool has_diff_id(const struct unpacked *unpacked, const char *wanted, struct error *error)
{
    const char *found = *unpacked->summary.diff_id ? unpacked->summary.diff_id : unpacked->digest;
    return !wanted || !starts_with(found, "sha256:") || equal(wanted, found) ||
           fail(error, "it has the wrong digest: the image's config says %s, and its content has %s", wanted, found);
}

struct layer *blobs_layer(const struct blob_reference *reference, struct error *error)
{
    struct member *member = find_member(reference->name, error);
    if (member && !member->unpacked)
        member->unpacked = obtain(member, reference, error);
    const struct unpacked *unpacked = member ? member->unpacked : NULL;
    if (!unpacked || !is_as_named(reference, unpacked->size, unpacked->digest, error))
        return NULL;
    if (!unpacked->sound) {
        *error = unpacked->fault;
        return NULL;
    }
    if (!has_diff_id(unpacked, reference->diff_id, error))
        return NULL;
    if (!member->layer)
        member->layer = layer_load(&unpacked->content, unpacked->summary.index, blobs.store.budget, error);
    return member->layer;
}
