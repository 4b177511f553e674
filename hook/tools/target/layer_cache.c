#include "tools/target/layer_cache.h"

#include <archive.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/file.h"
#include "base/write.h"
#include "confined/unpack/stream.h"

#define MOST_CACHE_BYTES ((uint64_t)2048 * MIB)
#define CHECKSUM_BYTES (sizeof "sha256:" - 1 + 64)
/* "sha256-HEX.BUILD.layer". One that is being written has a random number before ".layer". */
#define ENTRY_NAMES "sha[25][51][62]-*.*.layer"

enum {
    BUILD_DIGITS = 12,
    MOST_SHOWN = 1024
};

struct entry {
    const char *path;
    struct stat status;
};

/* The digest of `prefix` and of the file's first bytes, or NULL. */
static const char *digest_of(const char *prefix, int fd, uint64_t size)
{
    static struct file_stream file;
    struct hashed_stream hashed;
    stream_hashed(&hashed, stream_of_file(&file, (struct extent){fd, 0, size}, NULL), NULL);
    hasher_add(&hashed.hasher, (struct bytes){(char *)prefix, strlen(prefix)});
    const bool drained = stream_drain(&hashed.stream, &(struct error){0});
    const char *digest = hasher_end(&hashed.hasher);
    return drained && hashed.size == size ? digest : NULL;
}

/* The whole program counts, so no change to a reader can forget to raise a version number. */
static const char *this_build(void)
{
    static const char *build;
    scoped_fd const int fd = build ? -1 : open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && hasher_prepare(&(struct error){0}))
        build = digest_of(archive_version_details(), fd, file_size(fd));
    return build;
}

/* Under sudo these variables may be another user's, and a home that does not exist is not ours to make. */
static const char *own_folder(void)
{
    const char *base = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    struct stat status;
    if (base && *base == '/') {
        const bool foreign = stat(base, &status) == 0 && status.st_uid != geteuid() && status.st_uid != 0;
        return foreign ? NULL : path_join(base, "gpu-hook");
    }
    if (home && *home == '/' && stat(home, &status) == 0 && status.st_uid == geteuid())
        return path_join(home, ".cache/gpu-hook");
    return NULL;
}

/* Whoever can write the folder can forge a verdict. */
static bool is_only_ours(const char *folder)
{
    struct stat status;
    return stat(folder, &status) == 0 && status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH));
}

bool layer_cache_open(const char *named, struct layer_cache *cache)
{
    static bool warned;
    struct error error;
    *cache = (struct layer_cache){.folder = named ? named : own_folder()};
    if (!cache->folder)
        return false;
    if (!directory_make(cache->folder, S_IRWXU, &error)) {
        if (named && !warned)
            fprintf(stderr, "gpu-hook: going on without the layer cache: %s\n", printable(error.message, MOST_SHOWN));
        warned = true;
        return false;
    }
    return (named || is_only_ours(cache->folder)) && (cache->build = this_build());
}

/* With the build in the name, two versions can share a folder. */
static const char *entry_stem(const struct layer_cache *cache, const char *digest)
{
    const char *colon = strchr(digest, ':');
    return format("%s/%.*s-%s.%.*s", cache->folder, (int)(colon - digest), digest, colon + 1, BUILD_DIGITS,
                  after(cache->build, "sha256:"));
}

static const char *checksum_of(const struct layer_cache *cache, const char *digest, int fd, uint64_t size)
{
    return digest_of(format("%s %s\n", cache->build, digest), fd, size);
}

int layer_cache_find(const struct layer_cache *cache, const char *digest)
{
    const int fd = open(format("%s.layer", entry_stem(cache, digest)), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    const uint64_t size = file_size(fd);
    char stated[CHECKSUM_BYTES + 1] = "";
    if (size > CHECKSUM_BYTES && size <= MOST_CACHE_BYTES &&
        pread(fd, stated, CHECKSUM_BYTES, (off_t)(size - CHECKSUM_BYTES)) > 0 &&
        equal(stated, checksum_of(cache, digest, fd, size - CHECKSUM_BYTES))) {
        futimens(fd, NULL);
        return fd;
    }
    close_fd(&fd);
    return -1;
}

/* An entry that a crash leaves incomplete fails its checksum, so nothing is synced. */
void layer_cache_store(const struct layer_cache *cache, const char *digest, int scratch, struct ranges *ranges)
{
    uint64_t suffix;
    if (ranges_tidy(ranges, file_size(scratch)) > MOST_CACHE_BYTES || getrandom(&suffix, sizeof suffix, 0) < 0)
        return;
    const char *stem = entry_stem(cache, digest), *temporary = format("%s.%016" PRIx64 ".layer", stem, suffix);
    scoped_fd const int fd = open(temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0660);
    if (fd < 0)
        return;
    const char *sum = extract_write(fd, scratch, *ranges) ? checksum_of(cache, digest, fd, file_size(fd)) : NULL;
    if (!sum || !file_write_fd(fd, sum, CHECKSUM_BYTES) || rename(temporary, format("%s.layer", stem)) < 0)
        unlink(temporary);
}

static int newest_first(const void *left, const void *right)
{
    const struct timespec a = ((const struct entry *)left)->status.st_mtim;
    const struct timespec b = ((const struct entry *)right)->status.st_mtim;
    if (a.tv_sec != b.tv_sec)
        return a.tv_sec > b.tv_sec ? -1 : 1;
    return (a.tv_nsec < b.tv_nsec) - (a.tv_nsec > b.tv_nsec);
}

/* A job that is reading an entry has it open, and so does not notice. */
void layer_cache_trim(const struct layer_cache *cache)
{
    LIST(struct entry) entries = {0};
    const struct strings names = directory_names(cache->folder);
    EACH (name, names) {
        struct entry entry = {path_join(cache->folder, *name)};
        if (fnmatch(ENTRY_NAMES, *name, 0) == 0 && lstat(entry.path, &entry.status) == 0)
            PUSH(entries, entry);
    }
    if (entries.count)
        qsort(entries.items, entries.count, sizeof *entries.items, newest_first);
    uint64_t total = 0;
    EACH (entry, entries) {
        total += (uint64_t)entry->status.st_size;
        if (total > MOST_CACHE_BYTES)
            unlink(entry->path);
    }
}
