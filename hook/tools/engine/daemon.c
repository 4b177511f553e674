#include "tools/engine/daemon.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/process.h"

static struct strings process_words(pid_t pid, const char *file)
{
    struct strings words = {0};
    struct bytes text = {0};
    file_read(format("/proc/%d/%s", pid, file), MIB, &text, &(struct error){0});
    for (size_t at = 0; at < text.size; at += strlen(text.data + at) + 1)
        PUSH(words, text.data + at);
    return words;
}

static double seconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static double start_time(pid_t pid)
{
    struct process_life life = {0};
    process_life(pid, &life);
    const double ticks = (double)life.started;
    /* The kernel rounds down, which would put a daemon before the set-up that it directly followed. */
    return seconds(CLOCK_REALTIME) - seconds(CLOCK_BOOTTIME) + (ticks + 1) / (double)sysconf(_SC_CLK_TCK);
}

static bool is_in_container(pid_t pid)
{
    char *status = file_text(format("/proc/%d/status", pid), MIB);
    const bool nested = split(line_value(status, "NSpid", ':'), "\t").count > 1;
    free(status);
    return nested;
}

static bool runs_program(pid_t pid, const char *name)
{
    char program[PATH_MAX];
    if (!process_file(pid, "cmdline", program, sizeof program))
        return false;
    /* k3s gives its containerd a title in place of its arguments. */
    const char *rest = after(path_name(program), name);
    return rest && !rest[strspn(rest, BLANKS)];
}

static daemon_list find_daemons(uid_t owner, const char *name, bool in_containers)
{
    daemon_list found = {0};
    const struct process_ids pids = process_ids();
    EACH (pid, pids) {
        uid_t uid;
        if (!process_user(*pid, &uid) || uid != owner || !runs_program(*pid, name) ||
            (!in_containers && is_in_container(*pid)))
            continue;
        const struct strings args = process_words(*pid, "cmdline");
        if (args.count)
            PUSH(found,
                 {.pid = *pid, .started = start_time(*pid), .args = args, .env = process_words(*pid, "environ")});
    }
    return found;
}

daemon_list daemons_named(const char *name, bool in_containers)
{
    return find_daemons(0, name, in_containers);
}

daemon_list daemons_of_user(uid_t uid, const char *name)
{
    return find_daemons(uid, name, false);
}

struct daemon_users daemon_users(const char *name, size_t most)
{
    struct daemon_users users = {0};
    const struct process_ids pids = process_ids();
    EACH (pid, pids) {
        uid_t uid;
        if (users.count == most || !process_user(*pid, &uid) || uid == 0)
            continue;
        bool known = false;
        EACH (user, users)
            known = known || *user == uid;
        if (!known && runs_program(*pid, name) && !is_in_container(*pid))
            PUSH(users, uid);
    }
    return users;
}

struct strings daemon_option(const struct daemon *daemon, const char *spellings)
{
    struct strings values = {0};
    const struct strings names = split(spellings, " "), args = daemon->args;
    for (size_t i = 1; i < args.count; i++) {
        EACH (name, names) {
            const char *rest = after(args.items[i], *name);
            const char *value = equal(rest, "") && i + 1 < args.count ? args.items[i + 1] : after(rest, "=");
            if (value)
                PUSH(values, value);
        }
    }
    return values;
}

bool daemon_older_than(const struct daemon *daemon, const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 &&
           (double)status.st_mtim.tv_sec + (double)status.st_mtim.tv_nsec / 1e9 > daemon->started;
}
