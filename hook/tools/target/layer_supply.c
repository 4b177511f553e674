#include "tools/target/layer_supply.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"
#include "confined/tree/read_log.h"
#include "confined/unpack/one_layer.h"
#include "confined/unpack/protocol.h"
#include "confined/unpack/stream.h"
#include "tools/target/layer_cache.h"
#include "tools/target/scratch_file.h"

#define MOST_RANGES_BYTES (64 * MIB)

enum {
    STALL_MS = UNPACK_STALL_MINUTES * 60 * 1000,
    FORESIGHT_TIMEOUT_MS = 60000,
    OTHER_FDS = 32
};

/* Its place in the list, counted from 1, is its number as a content file. */
struct supplied {
    const char *digest;
    int fd; /* only to read */
    bool is_extract, dropped;
    struct ranges to_keep; /* of a scratch file; none when it is not to be stored */
};

struct layer_supply {
    const char *cache_folder;
    uint64_t most_bytes;
    bool prepared;
    struct layer_cache cache;
    size_t most_layers; /* 0 when there is no cache to use */
    LIST(struct supplied) layers;
};

struct layer_supply *layer_supply_new(const char *cache_folder, uint64_t most_bytes)
{
    struct layer_supply *supply = allocate(1, sizeof *supply);
    *supply = (struct layer_supply){cache_folder, most_bytes};
    return supply;
}

/* Each layer takes a descriptor, here and in both children. */
static bool has_room(struct layer_supply *supply)
{
    struct rlimit limit;
    if (!supply->prepared && layer_cache_open(supply->cache_folder, &supply->cache) && read_log_begin() &&
        getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        const rlim_t spare = limit.rlim_cur > OTHER_FDS ? limit.rlim_cur - OTHER_FDS : 0;
        supply->most_layers = spare < CONTENT_MOST_FILES ? spare : CONTENT_MOST_FILES - 1;
    }
    supply->prepared = true;
    return supply->layers.count < supply->most_layers;
}

static uint32_t number_of(const struct layer_supply *supply, const struct supplied *layer)
{
    return (uint32_t)(layer - supply->layers.items) + 1;
}

/* The latest of that digest, or NULL. */
static const struct supplied *supplied_as(const struct layer_supply *supply, const char *digest)
{
    const struct supplied *found = NULL;
    EACH (layer, supply->layers)
        if (equal(layer->digest, digest))
            found = layer;
    return found;
}

static const struct supplied *find(struct layer_supply *supply, const char *digest)
{
    const struct supplied *known = supplied_as(supply, digest);
    if (known)
        return known->dropped ? NULL : known;
    const int fd = has_room(supply) ? layer_cache_find(&supply->cache, digest) : -1;
    if (fd < 0)
        return NULL;
    PUSH(supply->layers, {format("%s", digest), fd, .is_extract = true});
    return supplied_as(supply, digest);
}

static bool send_all(int socket, struct bytes block)
{
    while (block.size) {
        const ssize_t count = TEMP_FAILURE_RETRY(send(socket, block.data, block.size, MSG_NOSIGNAL));
        if (count < 0)
            return false;
        block = (struct bytes){block.data + count, block.size - (size_t)count};
    }
    return true;
}

/* Fills in the reply's size and digest once all has been passed. `error->code` is EAGAIN after a stall, and EPIPE or
 * ECONNRESET when the child has stopped reading. */
static bool pass_blob(const struct layer_request *request, int from, int to, struct meter *meter,
                      struct layer_reply *reply, struct error *error)
{
    static struct file_stream file;
    struct hashed_stream blob;
    struct bytes block = {.size = 1};
    stream_hashed(&blob, stream_of_file(&file, (struct extent){from, request->offset, request->size}, NULL),
                  request->digest);
    setsockopt(to, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){STALL_MS / 1000}, sizeof(struct timeval));
    setsockopt(to, SOL_SOCKET, SO_SNDBUF, &(int){(int)MIB}, sizeof(int));
    for (uint64_t shown = 0; block.size;) {
        if (request->offset < 0 && poll(&(struct pollfd){.fd = from, .events = POLLIN}, 1, STALL_MS) == 0) {
            errno = EAGAIN;
            return fail_errno(error, "reading it failed");
        }
        if (!blob.stream.read(&blob.stream, &block, error))
            return false;
        if (!send_all(to, block))
            return fail_errno(error, "unpacking it failed");
        if (blob.size - shown >= UNPACK_PROGRESS_BYTES) {
            shown = blob.size;
            meter_show(meter, request->before.read + shown);
        }
    }
    reply->size = blob.size;
    snprintf(reply->digest, sizeof reply->digest, "%s", hasher_end(&blob.hasher));
    return true;
}

struct unpacker {
    struct child child;
    int blob, scratch; /* our end of its socket, and its scratch file only to read */
};

static bool start_unpacker(const struct layer_supply *supply, const struct layer_request *request,
                           struct unpacker *unpacker)
{
    struct error error;
    int ends[2];
    scoped_fd const int scratch = scratch_file(&error);
    if (scratch < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return false;
    scoped_fd const int far_end = ends[1];
    const struct one_layer_input input = {far_end, scratch, supply->most_bytes, request->before};
    unpacker->blob = ends[0];
    unpacker->scratch = open(format("/proc/self/fd/%d", scratch), O_RDONLY | O_CLOEXEC);
    return unpacker->scratch >= 0 &&
           child_start(&(struct child_job){unpack_one_layer, &input, .keep = {far_end, scratch}}, &unpacker->child,
                       &error);
}

/* The ranges that the child predicts, and those that an earlier entry held. Without the latter, two images that share a
 * layer would keep replacing each other's entry. */
static struct ranges ranges_to_keep(const struct layer_supply *supply, const char *digest, struct child *child)
{
    struct ranges ranges = {0};
    struct bytes answer;
    if (!child_receive(child, FORESIGHT_TIMEOUT_MS, MOST_RANGES_BYTES, &answer, &(struct error){0}))
        return ranges;
    const struct ranges foreseen = {(void *)answer.data, answer.size / sizeof(struct range)};
    EACH (range, foreseen)
        PUSH(ranges, *range);
    free(answer.data);
    const struct supplied *earlier = supplied_as(supply, digest);
    const struct extract *extract = earlier && earlier->is_extract ? extract_open(earlier->fd) : NULL;
    const struct ranges held = extract ? extract_ranges(extract) : (struct ranges){0};
    EACH (range, held)
        PUSH(ranges, *range);
    return ranges;
}

/* Sets the reply's result. False after a stall. */
static bool read_layer(struct layer_supply *supply, const struct layer_request *request, int from, struct meter *meter,
                       struct layer_reply *reply)
{
    struct unpacker unpacker = {.blob = -1, .scratch = -1};
    struct error error = {0};
    if (has_room(supply) && start_unpacker(supply, request, &unpacker)) {
        const bool passed = pass_blob(request, from, unpacker.blob, meter, reply, &error);
        shutdown(unpacker.blob, SHUT_WR);
        const bool heard = passed || error.code == EPIPE || error.code == ECONNRESET;
        const bool unpacked = heard && child_receive(&unpacker.child, STALL_MS, 64 * KIB, &(struct bytes){0}, &error);
        if (!passed)
            reply->result = LAYER_UNREAD;
        else
            reply->result = unpacked ? LAYER_IN_SCRATCH : LAYER_FAULTY;
        snprintf(reply->fault, sizeof reply->fault, "%s", or_else(error.message, ""));
    }
    if (reply->result == LAYER_IN_SCRATCH) {
        struct supplied layer = {format("%s", reply->digest), unpacker.scratch};
        /* An entry under a digest that no image names would never be found. */
        if (equal(layer.digest, request->digest))
            layer.to_keep = ranges_to_keep(supply, layer.digest, &unpacker.child);
        PUSH(supply->layers, layer);
    } else {
        close_fd(&unpacker.scratch);
    }
    child_end(&unpacker.child);
    close_fd(&unpacker.blob);
    errno = error.code;
    return error.code != EAGAIN;
}

bool layer_supply_answer(struct layer_supply *supply, int channel, const struct message *question, struct meter *meter)
{
    struct layer_request request;
    struct layer_reply reply = {.result = LAYER_NOT_SUPPLIED};
    const struct supplied *layer = NULL;
    errno = EPROTO;
    if (question->data.size != sizeof request)
        return false;
    memcpy(&request, question->data.data, sizeof request);
    request.digest[sizeof request.digest - 1] = '\0';
    if (!digest_is_valid(request.digest))
        return false;
    if (question->kind == UNPACK_FIND_LAYER)
        layer = find(supply, request.digest);
    else if (!read_layer(supply, &request, question->fd, meter, &reply))
        return false;
    else if (reply.result == LAYER_IN_SCRATCH)
        layer = supplied_as(supply, reply.digest);
    if (layer) {
        reply.result = layer->is_extract ? LAYER_IN_EXTRACT : LAYER_IN_SCRATCH;
        reply.number = number_of(supply, layer);
    }
    return message_send(channel, (struct message){.data = {(char *)&reply, sizeof reply}, layer ? layer->fd : -1});
}

bool layer_supply_drop_lacking(struct layer_supply *supply)
{
    bool any = false;
    EACH (layer, supply->layers)
        if (layer->is_extract && !layer->dropped && read_log_lacked(number_of(supply, layer)))
            any = layer->dropped = true;
    return any;
}

void layer_supply_end(struct layer_supply *supply)
{
    bool stored = false;
    EACH (layer, supply->layers) {
        if (layer->to_keep.count) {
            read_log_collect(number_of(supply, layer), &layer->to_keep);
            layer_cache_store(&supply->cache, layer->digest, layer->fd, &layer->to_keep);
            stored = true;
        }
        free(layer->to_keep.items);
        close(layer->fd);
    }
    supply->layers.count = 0;
    if (stored)
        layer_cache_trim(&supply->cache);
}
