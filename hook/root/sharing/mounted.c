#include "root/sharing/mounted.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "base/version.h"
#include "model/places.h"
#include "root/start/register.h"
#include "root/user.h"

/* Any user can make thousands of mount namespaces, each with thousands of mounts. So users have equal shares of the
 * processor time, and of the lines that `metrics` would print. Root alone has as much time as all users together, and
 * no limit on lines. */
enum {
    TIME_OF_ALL_US = 1500000,
    MOST_TIME_OF_A_USER_US = 500000,
    LINES_OF_ALL = 2048,
    MOST_LINES_OF_A_USER = 512,
    LINES_BETWEEN_CLOCKS = 16,
    MOST_WORD = 64
};

struct budget {
    uid_t uid;
    int64_t time_us, lines;
    bool ran_out;
};

/* A mount namespace, by the process that stands for it. */
struct mount_ns {
    uint64_t key;
    uint64_t started;
    pid_t pid;
    uid_t user;
    bool known; /* its container is listed already, or it is our own */
};

struct namespaces {
    struct mount_ns *items;
    size_t count;
};

/* The mounts that show a device to be in a container. Either may be NULL. */
struct signs {
    const char *node, *proc_folder;
};

struct view {
    char
        device[MOST_WORD]; /* of the private directory, which is a file system of its own in each container; or empty */
    char driver[MOST_WORD];
    char compat[MOST_WORD]; /* the CUDA version of the host's forward-compatibility package, or empty */
    uid_t maker;            /* of the private directory */
    struct devices gpus;
    LIST(struct signs) signs; /* of each */
    bool *bound;              /* whether each is in the container */
};

/* Until the runtime has changed the container's root, each path still begins with that of the root file system. */
static bool is_at(const char *point, const char *path)
{
    return path && ends_with(point, path);
}

static void note_mount(const char *line, struct view *view)
{
    char device[MOST_WORD], point[KIB];
    if (sscanf(line, "%*s %*s %63s %*s %1023s", device, point) != 2)
        return;
    const char *options = strstr(line, " - tmpfs ");
    if (options && is_at(point, PRIVATE_DIR)) {
        memcpy(view->device, device, sizeof device);
        view->maker = (uid_t)strtoul(or_else(after(strstr(options, ",uid="), ",uid="), "0"), NULL, 10);
    }
    const char *name = after(point, PRIVATE_DIR "/lib/");
    const char *version = or_else(after(name, "libcuda.so."), after(name, "libnvidia-ml.so."));
    if (!*view->driver && version && strchr(version, '.') && version_field(version, 0) > 1)
        snprintf(view->driver, sizeof view->driver, "%.63s", version);
    const char *compat = after(point, PRIVATE_COMPAT_PREFIX);
    if (compat)
        sscanf(compat, "%15[0-9.]", view->compat);
    for (size_t i = 0; i < view->signs.count; i++)
        if (is_at(point, view->signs.items[i].node) || is_at(point, view->signs.items[i].proc_folder))
            view->bound[i] = true;
}

/* Only the kernel's table is read, and no file of the container. False when the user's time ran out. */
static bool read_view(pid_t pid, struct budget *budget, struct view *view)
{
    *view->device = *view->driver = *view->compat = '\0';
    memset(view->bound, 0, view->gpus.count * sizeof *view->bound);
    const uint64_t began = clock_used_us();
    char line[PATH_MAX];
    snprintf(line, sizeof line, "/proc/%d/mountinfo", pid);
    FILE *table = fopen(line, "re");
    if (!table)
        return true;
    bool in_time = true, at_start = true;
    for (size_t count = 1; in_time && fgets(line, sizeof line, table); count++) {
        if (at_start)
            note_mount(line, view);
        at_start = ends_with(line, "\n");
        if (count % LINES_BETWEEN_CLOCKS == 0)
            in_time = (int64_t)(clock_used_us() - began) < budget->time_us;
    }
    fclose(table);
    budget->time_us -= (int64_t)(clock_used_us() - began);
    return in_time;
}

static const char *lxc_name(pid_t pid)
{
    char groups[16 * KIB];
    if (!process_file(pid, "cgroup", groups, sizeof groups))
        return NULL;
    const char *name = or_else(after(strstr(groups, "/lxc.payload."), "/lxc.payload."),
                               after(strstr(groups, ":/lxc/"), ":/lxc/")); /* Proxmox */
    return name ? printable(copy_part(name, strcspn(name, "/\n")), NAME_MAX) : NULL;
}

/* In a user namespace other users' processes all show one id, but a tmpfs shows the host's id of whoever made it. */
static uid_t user_of_container(const struct mount_ns *mount_ns, const struct view *view, struct id_ranges ranges)
{
    uid_t uid = mount_ns->user;
    if (!user_is_root())
        return user_of_id(ranges, view->maker);
    process_user(mount_ns->pid, &uid);
    return uid;
}

static json_t *describe(const struct mount_ns *mount_ns, const struct view *view, uid_t uid)
{
    json_t *gpus = json_array();
    for (size_t i = 0; i < view->gpus.count; i++)
        if (view->bound[i])
            json_array_append_new(gpus, register_describe_gpu(&view->gpus.items[i]));
    json_t *holder = json_pack("{s:s*, s:i, s:I, s:I}", "container", lxc_name(mount_ns->pid), "pid", mount_ns->pid,
                               "uid", (json_int_t)uid, "started", (json_int_t)mount_ns->started);
    if (json_array_size(gpus))
        json_object_set_new(holder, "gpus", gpus);
    if (*view->driver)
        json_object_set_new(holder, "driver", json_string(printable(view->driver, MOST_WORD)));
    return holder;
}

/* A container's record is written before its libcuda is chosen, so only its mounts tell. */
static void note_compat(json_t *holders, pid_t pid, const struct view *view)
{
    size_t i;
    json_t *holder;
    json_array_foreach (holders, i, holder)
        if (json_integer_value(json_at(holder, "pid")) == pid)
            json_object_set_new(holder, "compat", json_string(view->compat));
}

static int by_rank(const void *one, const void *other)
{
    const struct mount_ns *a = one, *b = other;
    if (a->known != b->known)
        return a->known ? -1 : 1;
    if (a->started != b->started)
        return a->started < b->started ? -1 : 1;
    return (a->pid > b->pid) - (a->pid < b->pid);
}

static int by_key_and_rank(const void *one, const void *other)
{
    const struct mount_ns *a = one, *b = other;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return by_rank(one, other);
}

/* Only root may look at another user's namespace. For anyone else the id of its first mount tells it apart. */
static uint64_t key_of_namespace(pid_t pid)
{
    char text[MOST_WORD];
    struct stat status;
    snprintf(text, sizeof text, "/proc/%d/ns/mnt", pid);
    if (stat(text, &status) == 0)
        return status.st_ino;
    return process_file(pid, "mountinfo", text, sizeof text) ? strtoull(text, NULL, 10) : 0;
}

static void add_process(pid_t pid, bool known, struct namespaces *processes)
{
    struct process_life life;
    const uint64_t key = key_of_namespace(pid);
    if (key && process_life(pid, &life))
        PUSH(*processes, {.key = key, .started = life.started, .pid = pid, .known = known});
}

/* One process for each mount namespace. Namespaces that are already known come first, and then the oldest. */
static struct namespaces list_namespaces(const json_t *holders)
{
    struct namespaces processes = {0}, namespaces = {0};
    add_process(getpid(), true, &processes);
    for (size_t i = 0; i < json_array_size(holders); i++)
        add_process((pid_t)json_integer_value(json_at(json_array_get(holders, i), "pid")), true, &processes);
    const struct process_ids pids = process_ids();
    EACH (pid, pids)
        add_process(*pid, false, &processes);
    if (processes.count)
        qsort(processes.items, processes.count, sizeof *processes.items, by_key_and_rank);
    EACH (process, processes)
        if ((process == processes.items || process[-1].key != process->key) &&
            user_of_process(process->pid, &process->user))
            PUSH(namespaces, *process);
    free(processes.items);
    if (namespaces.count)
        qsort(namespaces.items, namespaces.count, sizeof *namespaces.items, by_rank);
    return namespaces;
}

struct budgets {
    struct budget *items;
    size_t count;
};

static struct budget *budget_of(struct budgets budgets, uid_t uid)
{
    EACH (budget, budgets)
        if (budget->uid == uid)
            return budget;
    return NULL;
}

static int64_t equal_share(int64_t in_all, size_t users, int64_t most)
{
    const int64_t share = in_all / (int64_t)users + 1;
    return share < most ? share : most;
}

static struct budgets share_out_budgets(struct namespaces namespaces)
{
    struct budgets budgets = {0};
    EACH (mount_ns, namespaces)
        if (!budget_of(budgets, mount_ns->user))
            PUSH(budgets, {.uid = mount_ns->user});
    EACH (budget, budgets) {
        if (budget->uid == 0) {
            budget->time_us = TIME_OF_ALL_US;
            budget->lines = INT64_MAX;
        } else {
            budget->time_us = equal_share(TIME_OF_ALL_US, budgets.count, MOST_TIME_OF_A_USER_US);
            budget->lines = equal_share(LINES_OF_ALL, budgets.count, MOST_LINES_OF_A_USER);
        }
    }
    return budgets;
}

struct uids mounted_add(json_t *holders, const struct host *host)
{
    struct view view = {.gpus = host->devices};
    EACH (gpu, view.gpus) {
        const bool has_folder = gpu->vendor == VENDOR_NVIDIA && gpu->address && !gpu->is_mig;
        PUSH(view.signs, {.node = node_of_device(host, gpu),
                          .proc_folder = has_folder ? path_join(PROC_DRIVER_DIR "/gpus", gpu->address) : NULL});
    }
    view.bound = allocate(view.gpus.count, sizeof *view.bound);
    const struct namespaces namespaces = list_namespaces(holders);
    const struct id_ranges ranges = id_ranges_read();
    EACH (mount_ns, namespaces)
        mount_ns->user = user_of_id(ranges, mount_ns->user);
    const struct budgets budgets = share_out_budgets(namespaces);
    json_t *devices = json_object(); /* as a set: a container may have several mount namespaces */
    EACH (mount_ns, namespaces) {
        struct budget *budget = budget_of(budgets, mount_ns->user);
        if (budget->time_us <= 0 || budget->lines <= 0 || !read_view(mount_ns->pid, budget, &view)) {
            budget->ran_out = true;
            continue;
        }
        if (!*view.device || json_object_get(devices, view.device))
            continue;
        json_object_set_new(devices, view.device, json_true());
        if (!mount_ns->known) {
            json_t *holder = describe(mount_ns, &view, user_of_container(mount_ns, &view, ranges));
            budget->lines -= 1 + (int64_t)json_array_size(json_at(holder, "gpus"));
            json_array_append_new(holders, holder);
        }
        if (*view.compat)
            note_compat(holders, mount_ns->pid, &view);
    }
    struct uids left_out = {0};
    EACH (budget, budgets)
        if (budget->ran_out)
            PUSH(left_out, budget->uid);
    return left_out;
}
