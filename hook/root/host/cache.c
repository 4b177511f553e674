#include "root/host/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/self.h"
#include "base/write.h"
#include "root/user.h"

#define MOST_CACHE_BYTES (4 * MIB)

enum {
    /* A probe that runs into its deadline needs a little longer to store that fault for those who wait. */
    STORE_WAIT_MS = 2000,
    /* A bundle can be run again with the mark of an earlier start in it, and then must not get an old fault. */
    MOST_FAULT_AGE_US = 60 * 1000 * 1000
};

const char *boot_id(void)
{
    return or_else(file_text("/proc/sys/kernel/random/boot_id", 4 * KIB), "");
}

static void stamp_path(struct watch *watch, const char *path)
{
    struct stat status = {0};
    const bool exists = stat(path, &status) == 0;
    const uint64_t facts[] = {exists, status.st_dev, status.st_ino, (uint64_t)status.st_size};
    watch->stamp = checksum(checksum(watch->stamp, facts, sizeof facts), &status.st_ctim, sizeof status.st_ctim);
    if (status.st_ctime > watch->newest)
        watch->newest = status.st_ctime;
}

/* A path that is absent can appear only by a change to the deepest folder on its way that exists. The kernel's own file
 * systems do not date such changes. */
static bool is_watched_from_above(const struct watch *watch, const char *path)
{
    struct stat status;
    if (!path_is_plain(path) || path_is_kernels(path) || lstat(path, &status) == 0)
        return false;
    while (errno == ENOENT && !equal(path, "/")) {
        path = path_parent(path);
        if (lstat(path, &status) == 0)
            return strings_contain(watch->paths, path);
    }
    return false;
}

/* Every start looks at each watched path again, so none is listed needlessly. */
const char *watch_path(struct watch *watch, const char *path)
{
    if (!strings_contain(watch->paths, path) && !is_watched_from_above(watch, path)) {
        stamp_path(watch, path);
        PUSH(watch->paths, path);
    }
    return path;
}

static const char *stamp_text(const struct watch *watch)
{
    return format("%016" PRIx64, watch->stamp);
}

/* The cache names mount sources, so whoever can write it could have any host file mounted. */
static bool only_ours(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH));
}

/* -1 unless the folder exists, or can be made, and is ours alone. */
static int open_folder(const char *path)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 && mkdir(path, 0700) == 0)
        fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (only_ours(fd))
        return fd;
    close_fd(&fd);
    return -1;
}

static uint64_t now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

struct lookup {
    const struct cached *cached;
    uint64_t began;
    void *earlier;
};

/* Where a result lies, and the key that it must have there. */
struct store_dir {
    const char *folder, *key;
    int fd;
};

static const char *file_name(const struct cached *cached, bool healthy)
{
    return format("%s%s", healthy ? "" : "faulty-", cached->name);
}

/* A cache file holds this header and then the result. */
struct header {
    const char *key, *stamp, *finished;
    struct strings watched;
};

static const struct field header_fields[] = {{FIELD(header, key, TEXT)},
                                             {FIELD(header, stamp, TEXT)},
                                             {FIELD(header, finished, TEXT)},
                                             {FIELD(header, watched, TEXTS)},
                                             {0}};

static bool postponing, only_reading;
static LIST(struct header) unchecked;
/* When this start began the first lookup that gave it a fault, or 0. */
static uint64_t faults_since;

const char *cache_fault_mark(void)
{
    return faults_since ? format("%" PRIu64, faults_since) : NULL;
}

void cache_resume_from(const char *mark)
{
    if (!parse_number(mark, UINT64_MAX, &faults_since))
        faults_since = 0;
}

static void note_fault(const struct lookup *lookup)
{
    if (!faults_since)
        faults_since = lookup->began;
}

static bool fault_serves(const struct lookup *lookup, uint64_t finished)
{
    if (finished >= lookup->began)
        return true;
    return faults_since && finished >= faults_since && lookup->began - finished < MOST_FAULT_AGE_US;
}

static bool still_holds(const struct header *header)
{
    struct watch watch = {0};
    EACH (path, header->watched)
        stamp_path(&watch, *path);
    return equal(header->stamp, stamp_text(&watch));
}

void cache_only_read(void)
{
    only_reading = true;
}

void cache_postpone_checks(void)
{
    postponing = true;
}

bool cache_catch_up(void)
{
    bool held = true;
    EACH (header, unchecked)
        held = held && still_holds(header);
    postponing = false;
    return held;
}

static void *load(struct lookup *lookup, const struct store_dir *store_dir, bool healthy)
{
    scoped_fd const int fd =
        openat(store_dir->fd, file_name(lookup->cached, healthy), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct bytes content;
    if (fd < 0 || !only_ours(fd) || !file_read_fd(fd, MOST_CACHE_BYTES, &content, &(struct error){0}))
        return NULL;
    struct header header = {0};
    if (!record_unpack(header_fields, &content, &header) || !equal(header.key, store_dir->key))
        return NULL;
    uint64_t finished;
    if (!parse_number(header.finished, UINT64_MAX, &finished) || (!healthy && !fault_serves(lookup, finished)))
        return NULL;
    void *result = allocate(1, lookup->cached->size);
    if (!record_unpack(lookup->cached->fields, &content, result))
        return NULL;
    if (healthy)
        lookup->earlier = result;
    if (postponing)
        PUSH(unchecked, header);
    else if (!still_holds(&header))
        return NULL;
    if (!healthy)
        note_fault(lookup);
    return result;
}

static void *load_either(struct lookup *lookup, const struct store_dir *store_dir)
{
    void *result = load(lookup, store_dir, true);
    return result ? result : load(lookup, store_dir, false);
}

static bool store(const struct cached *cached, const struct store_dir *store_dir, const struct watch *watch,
                  const void *result, bool healthy)
{
    struct bytes content = {0};
    const struct header header = {.key = store_dir->key,
                                  .stamp = stamp_text(watch),
                                  .finished = format("%" PRIu64, now_us()),
                                  .watched = watch->paths};
    record_pack(header_fields, &header, &content);
    record_pack(cached->fields, result, &content);
    return file_replace(path_join(store_dir->folder, file_name(cached, healthy)), content.data, content.size, 0600,
                        &(struct error){0});
}

/* The key includes the program's own file, since another build may know more driver files and pack its results
 * differently. */
static const char *full_key(const struct cached *cached)
{
    struct watch program = {0};
    stamp_path(&program, self_file());
    return format("%s\n%s", stamp_text(&program), cached->key);
}

/* Used when the runtime directory is full. This folder outlives a boot and the results must not, so their key includes
 * the boot id. */
static const char *spare_folder(void)
{
    return or_else(user_state_dir(), "/var/cache/gpu-hook");
}

/* The lock lasts until the caller closes the folder, so it covers the caller's probe too. */
static void *load_or_wait(struct lookup *lookup, const struct store_dir *store_dir, unsigned wait_ms)
{
    void *result = faults_since ? load_either(lookup, store_dir) : load(lookup, store_dir, true);
    if (result || lookup->cached->only_faults || !file_lock(store_dir->fd, wait_ms + STORE_WAIT_MS))
        return result;
    return load_either(lookup, store_dir);
}

void *cache_get(const struct cached *cached, unsigned wait_ms)
{
    struct lookup lookup = {.cached = cached, .began = now_us()};
    const char *key = full_key(cached);
    const char *folder = user_runtime_dir();
    scoped_fd const int fd = open_folder(folder);
    const struct store_dir usual = {.folder = folder, .key = key, .fd = fd};
    void *result = fd < 0 ? NULL : load_or_wait(&lookup, &usual, wait_ms);
    if (result)
        return result;

    const char *disk = spare_folder();
    scoped_fd const int spare_fd = fd >= 0 && is_directory(disk) ? open_folder(disk) : -1;
    const struct store_dir spare = {.folder = disk, .key = format("%s\n%s", key, boot_id()), .fd = spare_fd};
    result = spare_fd < 0 ? NULL : load_either(&lookup, &spare);
    if (result)
        return result;

    struct watch watch = {0};
    result = allocate(1, cached->size);
    const bool healthy = cached->probe(cached->input, lookup.earlier, result, &watch);
    if (!healthy)
        note_fault(&lookup);
    if (fd < 0 || only_reading || (healthy && cached->only_faults) || !file_reads_were_sound(&(struct error){0}))
        return result;
    if (!store(cached, &usual, &watch, result, healthy) && directory_make(disk, 0700, &(struct error){0}))
        store(cached, &spare, &watch, result, healthy);
    return result;
}

static bool are_same(const struct field *fields, const void *one, const void *other)
{
    struct bytes first = {0}, second = {0};
    record_pack(fields, one, &first);
    record_pack(fields, other, &second);
    return first.size == second.size && memcmp(first.data, second.data, first.size) == 0;
}

void *cache_bypass(const struct cached *cached, unsigned wait_ms)
{
    (void)wait_ms;
    struct lookup lookup = {.cached = cached};
    scoped_fd const int fd = open_folder(user_runtime_dir());
    const void *held = load(&lookup, &(struct store_dir){.key = full_key(cached), .fd = fd}, true);
    void *result = allocate(1, cached->size);
    cached->probe(cached->input, lookup.earlier, result, &(struct watch){0});
    if (held && !are_same(cached->fields, held, result))
        unlinkat(fd, file_name(cached, true), 0);
    unlink(path_join(spare_folder(), file_name(cached, true)));
    return result;
}
