#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"

/* Of /proc/PID/stat, numbered as in proc(5). */
enum {
    FIELD_NAME = 2,
    FIELD_STATE = 3,
    FIELD_THREADS = 20,
    FIELD_STARTED = 22
};

struct process_ids process_ids(void)
{
    struct process_ids ids = {0};
    struct listing listing;
    if (!listing_open("/proc", &listing))
        return ids;
    for (struct listed item; listing_next(&listing, &item);) {
        uint64_t pid;
        if (parse_number(item.name, INT_MAX, &pid))
            PUSH(ids, (pid_t)pid);
    }
    listing_close(&listing);
    return ids;
}

bool process_file(pid_t pid, const char *name, char *text, size_t size)
{
    char path[NAME_MAX];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    scoped_fd const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    const ssize_t count = TEMP_FAILURE_RETRY(read(fd, text, size - 1));
    if (count < 0)
        return false;
    text[count] = '\0';
    return true;
}

/* The name may hold spaces and brackets, so the fields are counted from its end. */
static const char *stat_field(const char *text, int number)
{
    const char *at = strrchr(text, ')');
    for (int field = FIELD_NAME; at && field < number; field++)
        at = after(strchr(at, ' '), " ");
    return at;
}

bool process_life(pid_t pid, struct process_life *life)
{
    char text[2 * KIB];
    if (!process_file(pid, "stat", text, sizeof text))
        return false;
    const char *started = stat_field(text, FIELD_STARTED);
    if (!started) {
        errno = EINVAL;
        return false;
    }
    life->started = strtoull(started, NULL, 10);
    /* A leader that only ended before its other threads is a zombie too. */
    life->ended = starts_with(stat_field(text, FIELD_STATE), "Z") && starts_with(stat_field(text, FIELD_THREADS), "1 ");
    return true;
}

const char *process_start_ticks(const char *pid)
{
    uint64_t number;
    struct process_life life;
    if (!parse_number(pid, INT_MAX, &number) || !process_life((pid_t)number, &life))
        return NULL;
    return format("%" PRIu64, life.started);
}

bool process_user(pid_t pid, uid_t *uid)
{
    char text[KIB];
    const char *ids = process_file(pid, "status", text, sizeof text) ? after(strstr(text, "\nUid:"), "\nUid:") : NULL;
    if (ids)
        *uid = (uid_t)strtoul(ids, NULL, 10);
    return ids != NULL;
}

struct strings process_strings(pid_t pid, const char *file, size_t most)
{
    struct strings list = {0};
    struct bytes text = {0};
    if (!file_read(format("/proc/%d/%s", pid, file), most, &text, &(struct error){0}))
        return list;
    for (size_t at = 0; at < text.size; at += strlen(text.data + at) + 1)
        PUSH(list, text.data + at);
    return list;
}
