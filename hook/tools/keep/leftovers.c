#include "tools/keep/leftovers.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "base/version.h"
#include "model/places.h"
#include "root/host/kept.h"
#include "tools/tree.h"

enum {
    WAIT_MS = 1000,
    RETRY_MS = 10,
    /* No start lasts this long, so a user who leaves the program running cannot keep old copies on the disk. */
    LONGEST_START_SECONDS = 3600
};

enum leftover_kind {
    OLD_COPY,
    WITHDRAWN_COPY,
    DROPPED_FILES,
};

struct leftover {
    enum leftover_kind kind;
    const char *folder;
    time_t since;
};

struct leftover_list {
    struct leftover *items;
    size_t count;
};

static struct leftover_list find_leftovers(void)
{
    struct leftover_list found = {0};
    const struct strings names = directory_names(KEPT_DIR);
    EACH (name, names) {
        const char *folder = path_join(KEPT_DIR, *name);
        struct stat mark;
        if (starts_with(*name, STAGE_PREFIX) && file_link_status(folder, &mark))
            PUSH(found, {.kind = OLD_COPY, .folder = folder, .since = mark.st_ctime});
        else if (!version_valid(*name))
            continue;
        else if (file_status(path_join(folder, WITHDRAWN_FILE), &mark))
            PUSH(found, {.kind = WITHDRAWN_COPY, .folder = folder, .since = mark.st_ctime});
        else if (is_regular_file(path_join(folder, KEPT_BOOT_FILE)) &&
                 file_status(path_join(folder, KEPT_DROPPED_FILE), &mark))
            PUSH(found, {.kind = DROPPED_FILES, .folder = folder, .since = mark.st_ctime});
    }
    return found;
}

/* A start takes no lock here: a rootless start could hold it for ever. So starts are known by their program, which has
 * this name whatever link ran it, and also after a package has replaced it. */
static bool runs_this_program(pid_t pid)
{
    char link[64], program[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/%d/exe", pid);
    return readlink(link, program, sizeof program - 1) > 0 &&
           (equal(path_name(program), "gpu-hook") || equal(path_name(program), "gpu-hook (deleted)"));
}

/* Waits for the starts that are under way, and returns false if one outlasts the wait. Starts that begin later do not
 * choose a leftover. */
static bool await_present_starts(void)
{
    struct process_ids starts = {0};
    const struct process_ids all = process_ids();
    EACH (pid, all)
        if (*pid != getpid() && runs_this_program(*pid))
            PUSH(starts, *pid);
    const uint64_t deadline = clock_ms() + WAIT_MS;
    EACH (pid, starts) {
        while (runs_this_program(*pid)) {
            if (clock_ms() >= deadline)
                return false;
            usleep(RETRY_MS * 1000);
        }
    }
    return true;
}

static bool remove_dropped(const char *folder, struct error *error)
{
    struct strings places = kept_dropped(folder);
    PUSH(places, KEPT_DROPPED_FILE);
    EACH (place, places)
        if (unlink(path_join(folder, *place)) < 0 && errno != ENOENT)
            return fail_errno(error, "cannot remove %s", path_join(folder, *place));
    return true;
}

/* Renamed first, so that a kill leaves no part of a copy under its version. */
static bool remove_withdrawn(const char *folder, struct error *error)
{
    const char *hidden = format(KEPT_DIR "/" STAGE_PREFIX "-%s", path_name(folder));
    if (rename(folder, hidden) < 0)
        return fail_errno(error, "cannot remove %s", folder);
    return tree_remove(hidden, error);
}

static bool remove_leftover(const struct leftover *leftover, struct error *error)
{
    if (leftover->kind == DROPPED_FILES)
        return remove_dropped(leftover->folder, error);
    if (leftover->kind == WITHDRAWN_COPY)
        return remove_withdrawn(leftover->folder, error);
    return tree_remove(leftover->folder, error);
}

enum leftovers leftovers_remove(struct error *error)
{
    const struct leftover_list found = find_leftovers();
    if (!found.count)
        return LEFTOVERS_NONE;
    const bool unused = await_present_starts();
    enum leftovers result = LEFTOVERS_REMOVED;
    EACH (leftover, found) {
        if (!unused && time(NULL) - leftover->since < LONGEST_START_SECONDS)
            result = LEFTOVERS_IN_USE;
        else if (!remove_leftover(leftover, error))
            return LEFTOVERS_FAILED;
    }
    return result;
}
