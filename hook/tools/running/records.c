#include "tools/running/records.h"

#include <errno.h>
#include <grp.h>
#include <string.h>
#include <unistd.h>

#include "base/child.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "root/request/bundle.h"
#include "root/start/identity.h"
#include "root/start/register.h"
#include "root/user.h"
#include "tools/running/users.h"

enum {
    MOST_TEXT = 256,
    MOST_WORD = 64,
    MOST_GPUS = 256, /* with MIG instances */
    MOST_CAPABILITIES = 32,
    NO_GROUP = 65534,
    OWN_NAMES_MS = 5000,
    USERS_NAMES_MS = 1000,
    /* Costs are about the bytes that `metrics` prints: a line for each GPU of each container. */
    COST_OF_NAME = 128,
    LEAST_COST_OF_LINE = 512
};
#define MOST_RECORD (32 * KIB)
#define COST_OF_A_USER MIB
#define COST_OF_ALL_USERS (2 * MIB)

struct reader {
    struct share *share;
    bool is_another_users;
    uint64_t names_deadline; /* as clock_ms counts */
    json_t *pids;            /* as a set: one process is one container */
};

static void copy_text(json_t *from, const char *key, size_t most, json_t *to)
{
    const char *text = json_string_at(from, key);
    if (!text)
        return;
    char *safe = printable(text, most);
    json_object_set_new(to, key, json_string(safe));
    free(safe);
}

struct name_query {
    uid_t uid;
    const char *id, *bundle;
};

/* A rootless Docker runs under RootlessKit, which moves /run to /run/.roNUMBER and leaves links in its place. */
static const char *outside_rootlesskit(const char *path)
{
    const char *number = after(path, "/run/.ro");
    const char *rest = number ? number + strspn(number, DIGITS) : NULL;
    return starts_with(rest, "/") ? format("/run%s", rest) : path;
}

/* The bundle is wherever that user says, so root must not open it with its own rights. */
static bool find_names(const void *input, struct bytes *answer, struct error *error)
{
    const struct name_query *query = input;
    if (query->uid != geteuid() && setgroups(0, NULL) < 0)
        return fail_errno(error, "cannot leave root's groups");
    if (query->uid != geteuid() && setgid(NO_GROUP) < 0)
        return fail_errno(error, "cannot leave root's group");
    if (setuid(query->uid) < 0)
        return fail_errno(error, "cannot become user %u", query->uid);
    struct container container;
    if (!container_from_bundle(outside_rootlesskit(query->bundle), &container, error))
        return false;
    container.id = query->id;
    char *text = json_format(identity_add(&container, json_object()), JSON_COMPACT);
    *answer = (struct bytes){.data = text, .size = strlen(text)};
    return true;
}

/* Reads the container's names from its bundle. Each of root's own bundles gets the whole timeout, until one has timed
 * out. All the bundles of another user share one deadline. */
static void add_names(struct reader *reader, json_t *record, json_t *holder)
{
    static const char *const keys[] = {"name", "image", "pod", "namespace"};
    const struct name_query query = {.uid = reader->share->uid,
                                     .id = json_string_at(record, "container"),
                                     .bundle = json_string_at(record, "bundle")};
    if (!query.bundle || !query.id || (geteuid() != 0 && query.uid != geteuid()))
        return;
    const uint64_t now = clock_ms();
    struct bytes answer = {0};
    struct error error = {.code = ETIMEDOUT};
    if (now < reader->names_deadline) {
        const uint64_t left = reader->names_deadline - now;
        const struct child_job job = {.work = find_names,
                                      .input = &query,
                                      .timeout_ms = left < OWN_NAMES_MS ? (unsigned)left : OWN_NAMES_MS,
                                      .most_bytes = 16 * KIB};
        if (child_run(&job, &answer, &error)) {
            json_auto_t *names = json_loads(answer.data, 0, NULL);
            EACH_IN_ARRAY (key, keys)
                copy_text(names, *key, MOST_TEXT, holder);
            return;
        }
    }
    if (error.code == ETIMEDOUT) {
        reader->names_deadline = 0;
        share_skip(reader->share, "containers' names that took too long to find");
    } else if (reader->is_another_users) {
        share_skip(reader->share, "the names of containers whose bundles cannot be read");
    }
}

/* NULL for an entry that is still empty, and for one that no start would write. */
static json_t *read_record(DIR *folder, const char *name, struct share *share)
{
    scoped_fd const int fd = user_file_open(folder, name, share->uid, share);
    char text[MOST_RECORD];
    const ssize_t size = fd < 0 ? 0 : read(fd, text, sizeof text);
    if (size <= 0)
        return NULL;
    json_t *record = share_spend(share, (size_t)size) ? json_loadb(text, (size_t)size, 0, NULL) : NULL;
    if (json_is_object(record) && json_array_size(json_at(record, "gpus")) <= MOST_GPUS &&
        json_array_size(json_at(record, "capabilities")) <= MOST_CAPABILITIES)
        return record;
    if (!share->ran_out)
        share_skip(share, "records that are damaged or too large");
    json_decref(record);
    return NULL;
}

static json_t *copy_gpus(const json_t *written)
{
    json_t *gpus = json_array();
    size_t i;
    json_t *item;
    json_array_foreach (written, i, item) {
        if (!json_string_at(item, "vendor") || !json_string_at(item, "index"))
            continue;
        json_t *gpu = json_object();
        copy_text(item, "vendor", MOST_WORD, gpu);
        copy_text(item, "index", MOST_WORD, gpu);
        copy_text(item, "id", MOST_WORD, gpu);
        json_array_append_new(gpus, gpu);
    }
    return gpus;
}

static json_t *copy_capabilities(const json_t *written)
{
    const struct strings names = json_to_strings(written);
    EACH (name, names)
        *name = printable(*name, MOST_WORD);
    return json_from_strings(names);
}

/* A rootless user writes their own entries, so nothing in one is taken on trust. */
static json_t *describe(struct reader *reader, json_t *record, pid_t pid, uint64_t started)
{
    json_t *holder = json_object();
    copy_text(record, "container", MOST_TEXT, holder);
    json_object_set_new(holder, "pid", json_integer(pid));
    json_object_set_new(holder, "uid", json_integer(reader->share->uid));
    json_object_set_new(holder, "started", json_integer((json_int_t)started));
    if (json_at(record, "gpus"))
        json_object_set_new(holder, "gpus", copy_gpus(json_at(record, "gpus")));
    if (json_at(record, "capabilities"))
        json_object_set_new(holder, "capabilities", copy_capabilities(json_at(record, "capabilities")));
    copy_text(record, "driver", MOST_WORD, holder);
    copy_text(record, "name", MOST_TEXT, holder); /* a pick leaves it, for those who cannot read the bundle */
    add_names(reader, record, holder);
    return holder;
}

static size_t cost_of(json_t *holder)
{
    size_t line = 0;
    const char *key;
    json_t *value;
    json_object_foreach (holder, key, value)
        line += json_string_length(value);
    if (line < LEAST_COST_OF_LINE)
        line = LEAST_COST_OF_LINE;
    const size_t gpus = json_array_size(json_at(holder, "gpus"));
    return line * (gpus ? gpus : 1);
}

static void read_entry(struct reader *reader, DIR *folder, const char *name)
{
    struct share *share = reader->share;
    pid_t pid;
    uint64_t started;
    struct process_life life;
    if (!register_parse_name(name, &pid, &started) || !process_life(pid, &life) || life.ended ||
        life.started != started)
        return;
    uid_t owner;
    if (reader->is_another_users && (!user_of_process(pid, &owner) || owner != share->uid)) {
        share_skip(share, "records that name another user's process");
        return;
    }
    const char *key = format("%d", pid);
    if (reader->is_another_users && json_object_get(reader->pids, key)) {
        share_skip(share, "further records of one process");
        return;
    }
    json_object_set_new(reader->pids, key, json_true());
    json_auto_t *record = read_record(folder, name, share);
    json_t *holder = describe(reader, record, pid, started);
    if (!share->ran_out && share_spend(share, cost_of(holder)))
        json_array_append_new(share->items, holder);
}

static void read_folder(struct reader *reader, const char *path)
{
    struct share *share = reader->share;
    DIR *folder = user_folder_open(path, share->uid, share);
    if (!folder)
        return;
    reader->pids = json_object();
    for (const struct dirent *entry; !share->ran_out && (entry = readdir(folder));)
        if (share_spend(share, COST_OF_NAME))
            read_entry(reader, folder, entry->d_name);
    closedir(folder);
}

static void read_users(const void *input, struct share *share)
{
    (void)input;
    struct reader reader = {.share = share, .is_another_users = true};
    if (!share->hurried)
        reader.names_deadline = clock_ms() + USERS_NAMES_MS;
    read_folder(&reader, format("/run/user/%u/gpu-hook" REGISTER_SUFFIX, share->uid));
}

/* Root's folder, or this user's own. */
static void read_trusted(const char *path, json_t *holders, struct strings *unread, struct omissions *omissions)
{
    struct stat status;
    if (lstat(path, &status) < 0)
        return;
    if (eaccess(path, R_OK | X_OK) < 0) {
        PUSH(*unread, path);
        return;
    }
    struct share share = {.uid = status.st_uid, .left = SIZE_MAX, .items = holders};
    read_folder(&(struct reader){.share = &share, .names_deadline = UINT64_MAX}, path);
    EACH (what, share.skipped)
        PUSH(*omissions, {share.uid, *what});
}

json_t *records_read(struct strings *unread, struct omissions *omissions)
{
    json_t *holders = json_array();
    const struct budget budget = {
        .read = read_users, .in_all = COST_OF_ALL_USERS, .each = COST_OF_A_USER, .subject = "records of containers"};
    const struct users_items users = shares_read(&budget, users_logged_in(), omissions);
    EACH (user, users)
        json_array_extend(holders, user->items);
    const char *roots = ROOT_REGISTER, *own = format("%s" REGISTER_SUFFIX, user_runtime_dir());
    read_trusted(roots, holders, unread, omissions);
    if (!equal(own, roots))
        read_trusted(own, holders, unread, omissions);
    return holders;
}
