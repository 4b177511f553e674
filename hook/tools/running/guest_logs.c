#include "tools/running/guest_logs.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "root/user.h"
#include "tools/running/holders.h"
#include "tools/running/log_entries.h"
#include "tools/running/users.h"

enum {
    LISTING_US = 1000000,
    MOST_IDS_OF_A_USER = 256,
    CLOCK_SLACK_SECONDS = 60,
    MOST_DEPTH = 3, /* an entry, its findings, and one of them */
    /* Costs are in bytes read. What is kept must also be held and printed. */
    LEAST_COST_OF_LINE = 256,
    COST_OF_VALUE = 128,
    KEEPING_FACTOR = 3
};
#define MOST_LINE (128 * KIB)
#define COST_OF_A_USER (4 * MIB)
#define COST_OF_ALL_USERS (8 * MIB)

/* A user, and those of their ids that have a folder. */
struct writer {
    uid_t uid;
    struct uids ids;
    bool has_more, has_misnamed;
};

struct search {
    LIST(struct writer) writers;
    struct id_ranges ranges;
    const char *container;
    size_t count;
    char latest_time[sizeof "2000-01-01T00:00:00Z"];
};

static struct writer *writer_of(const struct search *search, uid_t uid)
{
    EACH (writer, search->writers)
        if (writer->uid == uid)
            return writer;
    return NULL;
}

static void note_folder(struct search *search, uid_t id)
{
    char path[sizeof GUEST_STATE_PREFIX + 16];
    snprintf(path, sizeof path, GUEST_STATE_PREFIX "%u", id);
    /* With these flags the kernel does not ask a FUSE daemon that a user has mounted there. */
    struct statx status;
    if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW | AT_STATX_DONT_SYNC, STATX_UID, &status) < 0)
        return;
    const uid_t uid = user_of_id(search->ranges, status.stx_uid);
    if (!writer_of(search, uid))
        PUSH(search->writers, {.uid = uid});
    struct writer *writer = writer_of(search, uid);
    if (status.stx_uid != id) {
        writer->has_misnamed = true;
        return;
    }
    EACH (known, writer->ids)
        if (*known == id)
            return;
    if (writer->ids.count < MOST_IDS_OF_A_USER)
        PUSH(writer->ids, id);
    else
        writer->has_more = true;
}

/* A container's root is usually the first id of a range. Those are found however many names the folder has. */
static void find_writers(struct search *search, struct omissions *omissions)
{
    EACH (range, search->ranges)
        note_folder(search, (uid_t)range->first);
    const char *parent = path_parent(GUEST_STATE_PREFIX);
    struct listing listing;
    if (!listing_open(parent, &listing))
        return;
    const uint64_t deadline = clock_used_us() + LISTING_US;
    for (struct listed item; listing_next(&listing, &item);) {
        uint64_t id;
        if (parse_number(after(item.name, path_name(GUEST_STATE_PREFIX)), UINT32_MAX, &id))
            note_folder(search, (uid_t)id);
        if (clock_used_us() > deadline) {
            PUSH(*omissions, {ANY_USER, format("the rest of %s, which has too many names", parent)});
            break;
        }
    }
    listing_close(&listing);
}

/* 0 when it is nested more deeply than any entry of ours. */
/* NOLINTNEXTLINE(misc-no-recursion): to MOST_DEPTH */
static size_t count_values(json_t *value, unsigned depth)
{
    if (!json_is_array(value) && !json_is_object(value))
        return 1;
    if (depth == MOST_DEPTH)
        return 0;
    size_t count = 1;
    void *member = json_object_iter(value);
    for (size_t i = 0; member || i < json_array_size(value); i++) {
        const size_t within =
            count_values(member ? json_object_iter_value(member) : json_array_get(value, i), depth + 1);
        if (!within)
            return 0;
        count += within;
        member = json_object_iter_next(value, member);
    }
    return count;
}

/* One id's log, which is read from its end. */
struct scan {
    const struct search *search;
    struct share *share;
    uid_t id;
    size_t by_name, by_id; /* how many were kept */
    json_t *entries;
};

static bool is_done(const struct scan *scan)
{
    const size_t found = *scan->search->container ? scan->by_name : scan->by_id;
    return scan->share->ran_out || found >= scan->search->count;
}

static size_t larger(size_t one, size_t other)
{
    return one > other ? one : other;
}

static void scan_line(struct scan *scan, const char *line, size_t length)
{
    const struct search *search = scan->search;
    if (!share_spend(scan->share, larger(length + 1, LEAST_COST_OF_LINE)))
        return;
    json_auto_t *entry = length <= MOST_LINE ? json_loadb(line, length, 0, NULL) : NULL;
    const size_t values = json_is_object(entry) ? count_values(entry, 0) : 0;
    if (!values || !json_string_at(entry, "time")) {
        share_skip(scan->share, "damaged lines of the log");
        return;
    }
    if (strcmp(json_string_at(entry, "time"), search->latest_time) > 0) {
        share_skip(scan->share, "log entries that are dated in the future");
        return;
    }
    if (*search->container && holder_has_name(entry, search->container))
        scan->by_name++;
    else if (scan->by_id < search->count && holder_has_id(entry, search->container))
        scan->by_id++;
    else
        return;
    if (!share_spend(scan->share, KEEPING_FACTOR * larger(length, values * COST_OF_VALUE)))
        return;
    json_object_set_new(entry, "logged_by", json_integer(scan->id));
    json_array_insert(scan->entries, 0, entry);
}

static void scan_file(struct scan *scan, DIR *folder, const char *name)
{
    scoped_fd const int fd = user_file_open(folder, name, scan->id, scan->share);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return;
    const bool whole = (uint64_t)status.st_size <= scan->share->left;
    const size_t size = whole ? (size_t)status.st_size : scan->share->left;
    char *text = allocate(size, 1);
    const ssize_t count = pread(fd, text, size, status.st_size - (off_t)size);
    if (count < 0)
        share_skip(scan->share, "a log that cannot be read");
    for (size_t end = count < 0 ? 0 : (size_t)count; end > 0 && !is_done(scan);) {
        if (text[end - 1] == '\n')
            end--;
        const char *previous = memrchr(text, '\n', end);
        if (!previous && !whole)
            break;
        const size_t start = previous ? (size_t)(previous - text) + 1 : 0;
        scan_line(scan, text + start, end - start);
        end = start;
    }
    if (!whole && !is_done(scan))
        scan->share->ran_out = true;
    free(text);
}

static void read_logs_of_user(const void *input, struct share *share)
{
    const struct search *search = input;
    const struct writer *writer = writer_of(search, share->uid);
    json_t *entries = NULL;
    EACH (id, writer->ids) {
        DIR *folder = user_folder_open(format(GUEST_STATE_PREFIX "%u", *id), *id, share);
        if (!folder)
            continue;
        struct scan scan = {.search = search, .share = share, .id = *id, .entries = json_array()};
        scan_file(&scan, folder, "log.jsonl");
        if (!is_done(&scan))
            scan_file(&scan, folder, "log.jsonl.1");
        closedir(folder);
        entries = log_merge(entries, scan.entries);
        if (share->ran_out)
            break;
    }
    json_array_extend(share->items, log_choose(entries, search->container, search->count));
}

struct users_items guest_logs_read(const char *container, size_t count, struct omissions *omissions)
{
    if (!user_is_root() || !count)
        return (struct users_items){0};
    struct search search = {.ranges = id_ranges_read(), .container = container, .count = count};
    const time_t latest = time(NULL) + CLOCK_SLACK_SECONDS;
    strftime(search.latest_time, sizeof search.latest_time, "%FT%TZ", gmtime_r(&latest, &(struct tm){0}));
    find_writers(&search, omissions);
    struct uids users = {0};
    EACH (writer, search.writers) {
        if (writer->has_misnamed)
            PUSH(*omissions,
                 {writer->uid, "folders " GUEST_STATE_PREFIX
                               "UID that are named for another user, who cannot log until they are removed"});
        if (writer->has_more)
            PUSH(*omissions, {writer->uid, format("the logs of more than %d ids", MOST_IDS_OF_A_USER)});
        if (writer->ids.count)
            PUSH(users, writer->uid);
    }
    const struct budget budget = {.read = read_logs_of_user,
                                  .input = &search,
                                  .in_all = COST_OF_ALL_USERS,
                                  .each = COST_OF_A_USER,
                                  .subject = "log entries"};
    return shares_read(&budget, users, omissions);
}
