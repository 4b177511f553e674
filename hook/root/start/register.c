#include "root/start/register.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/process.h"
#include "base/write.h"
#include "model/capability.h"
#include "root/user.h"

/* Each start clears away more entries than it adds, so the folder stays near the number of running containers. */
enum {
    CHECKED_IN_PASSING = 2
};

static const char *own_entry;
static bool entered;
static int picks_lock = -1;

const char *register_folder(void)
{
    return format("%s" REGISTER_SUFFIX, user_runtime_dir());
}

bool register_parse_name(const char *name, pid_t *pid, uint64_t *started)
{
    const struct strings parts = split(name, "-");
    uint64_t number;
    if (parts.count != 3 || !parse_number(parts.items[1], INT_MAX, &number) ||
        !parse_number(parts.items[2], UINT64_MAX, started))
        return false;
    *pid = (pid_t)number;
    return true;
}

static bool may_run(const char *name)
{
    pid_t pid;
    uint64_t started;
    struct process_life life;
    if (!register_parse_name(name, &pid, &started))
        return false;
    if (!process_life(pid, &life))
        return errno != ENOENT && errno != ESRCH;
    return life.started == started;
}

static bool enter(const char *folder, const char *name)
{
    own_entry = path_join(folder, name);
    if (mknod(own_entry, S_IFREG | 0644, 0) == 0 || errno == EEXIST)
        return true;
    return directory_make(folder, 0755, &(struct error){0}) && mknod(own_entry, S_IFREG | 0644, 0) == 0;
}

static int open_lock(const char *suffix)
{
    const int lock = lock_file_open(format("%s%s", register_folder(), suffix));
    if (lock >= 0 || user_is_host_root())
        return lock;
    /* A batch job has no session, and so no runtime directory. */
    return lock_file_open(format(GUEST_STATE_PREFIX "%u%s", user_outer_uid(), suffix));
}

/* Anyone who can read a root file system could lock it, so each root has a slot in a lock file of this user's instead.
 * The descriptor stays open, and so holds the lock, until we exit. */
static void take_turn(const char *root_name, unsigned wait_ms)
{
    static int lock = -1;
    if (lock >= 0)
        return;
    lock = open_lock(".lock");
    file_lock_slot(lock, (uint32_t)checksum(0, root_name, strlen(root_name)), wait_ms);
}

bool register_container(pid_t pid, const struct container_handle *handle, unsigned wait_ms)
{
    struct stat root;
    if (fstat(handle->root_fd, &root) < 0)
        return true;
    const char *folder = register_folder();
    const char *prefix = format("%jx.%jx-", (uintmax_t)root.st_dev, (uintmax_t)root.st_ino);
    take_turn(prefix, wait_ms);
    struct process_life life;
    if (!process_life(pid, &life))
        return true;
    const char *own = format("%s%d-%" PRIu64, prefix, pid, life.started);
    entered = enter(folder, own);
    bool shared = !entered;
    const struct strings names = directory_names(folder);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        const bool same_root = starts_with(name, prefix);
        /* The pid, spread by a prime, makes each start check a different few of the other entries. */
        const bool in_passing = (i + (size_t)pid * 7919) % names.count < CHECKED_IN_PASSING;
        if (equal(name, own) || (!same_root && !in_passing))
            continue;
        if (!may_run(name))
            unlink(path_join(folder, name));
        else if (same_root)
            shared = true;
    }
    return shared || !names.count;
}

bool register_has_entry(void)
{
    return entered;
}

json_t *register_describe_gpu(const struct device *gpu)
{
    return json_pack("{s:s, s:s, s:s}", "vendor", vendor_name(gpu->vendor), "index", device_number(gpu), "id",
                     device_id(gpu));
}

json_t *register_describe(const struct container *container, const struct host *host, const struct grant *grant)
{
    json_t *gpus = json_array();
    EACH (gpu, grant->devices)
        json_array_append_new(gpus, register_describe_gpu(gpu));
    return json_pack("{s:o, s:o, s:o, s:o, s:s*}", "container", json_from_text(container->id), "bundle",
                     json_from_text(container->bundle), "gpus", gpus, "capabilities",
                     json_from_strings(capability_names(grant->capabilities)), "driver",
                     grant->nvidia ? host->driver.version : NULL);
}

bool register_write(const json_t *record)
{
    const char *text = json_format(record, JSON_COMPACT);
    scoped_fd const int fd = open(or_else(own_entry, ""), O_WRONLY | O_TRUNC | O_NOFOLLOW | O_CLOEXEC);
    return file_write_fd(fd, text, strlen(text));
}

json_t *register_read(const char *folder)
{
    json_t *records = json_array();
    const struct strings names = directory_names(folder);
    EACH (name, names) {
        pid_t pid;
        uint64_t started;
        struct process_life life;
        if (!register_parse_name(*name, &pid, &started) || !process_life(pid, &life) || life.ended ||
            life.started != started)
            continue;
        json_t *record = json_loads(or_else(file_text(path_join(folder, *name), 64 * KIB), ""), 0, NULL);
        if (json_object_set_new(record, "pid", json_integer(pid)) == 0)
            json_array_append_new(records, record);
    }
    return records;
}

bool register_lock_picks(unsigned wait_ms)
{
    picks_lock = open_lock("-picks.lock");
    return picks_lock >= 0 && file_lock(picks_lock, wait_ms);
}

void register_unlock_picks(void)
{
    close_fd(&picks_lock);
    picks_lock = -1;
}

void register_withdraw(void)
{
    unlink(or_else(own_entry, ""));
}
