/* Shows recent refusals and warnings. */
#include "root/start/log.h"

#include <string.h>

#include "model/settings.h"
#include "root/cli/command.h"
#include "root/start/report.h"
#include "root/user.h"
#include "tools/running/counters.h"
#include "tools/running/guest_logs.h"
#include "tools/running/holders.h"
#include "tools/running/log_entries.h"

enum {
    DEFAULT_COUNT = 20,
    MOST_SIMILAR = 5,
    MOST_NAMED_USERS = 16,
    MOST_FIELD = 256
};

/* Merges in the logs of hooks that ran in user namespaces (running/guest_logs.h). Any user can write such a log, so its
 * entries never displace root's. The users share `count` among them, and each gets at least one entry. If root's
 * entries alone fill the count, users' entries that are older than all of those are left out. */
static const json_t *with_guests(const json_t *records, struct users_items guests, size_t count)
{
    const char *oldest = json_array_size(records) == count ? log_time(records, 0) : "";
    const size_t each = guests.count && count > guests.count ? count / guests.count : 1;
    json_t *merged = log_merge(records, NULL);
    EACH (guest, guests) {
        json_t *recent = log_choose(guest->items, "", each);
        for (size_t i = json_array_size(recent); i-- > 0;)
            if (strcmp(log_time(recent, i), oldest) < 0)
                json_array_remove(recent, i);
        json_auto_t *earlier = merged;
        merged = log_merge(earlier, recent);
    }
    return merged;
}

static void print_records(const json_t *records)
{
    size_t i;
    json_t *record;
    json_array_foreach (records, i, record) {
        const char *image = json_string_at(record, "image");
        const struct strings gpus = holder_gpus(record);
        const json_t *user = json_at(record, "logged_by");
        printf("%s%s  container %s", i ? "\n" : "", printable(log_time(records, i), MOST_FIELD), holder_label(record));
        if (image)
            printf("  image %s", printable(image, MOST_FIELD));
        if (user)
            printf("  logged by user %" JSON_INTEGER_FORMAT, json_integer_value(user));
        printf("\n%s", findings_text(json_at(record, "findings"), stdout));
        if (equal(json_string_at(record, "outcome"), "served"))
            printf("gpu-hook: served%s%s\n", gpus.count ? ": GPU " : "", join(gpus, ", "));
    }
}

/* Compose and Kubernetes add to the name that the user chose, so "none" alone would mislead. */
static void print_similar(const json_t *all, const char *container)
{
    struct strings labels = {0};
    for (size_t i = json_array_size(all); i-- > 0 && labels.count < MOST_SIMILAR;)
        if (holder_has_similar_name(json_array_get(all, i), container))
            strings_add_once(&labels, holder_label(json_array_get(all, i)));
    if (labels.count)
        printf("There are some for %s\n", join(labels, ", "));
}

/* A rootless user's log is in their home folder, which root does not open. Their counters show that it has entries. */
static void print_other_logs(struct omissions *omissions)
{
    const struct users_items counters = counters_read(omissions);
    struct strings users = {0};
    EACH (user, counters)
        if (user->uid && json_array_size(user->items) > (counter_value(user, "served") ? 1U : 0U))
            PUSH(users, format("%u", user->uid));
    if (users.count > MOST_NAMED_USERS) {
        users.items[MOST_NAMED_USERS] = format("%zu more", users.count - MOST_NAMED_USERS);
        users.count = MOST_NAMED_USERS + 1;
    }
    if (users.count)
        printf("Rootless containers have some in their users' own logs: run `gpu-hook log` as user %s\n",
               join(users, " or "));
}

/* Entries from before names were logged, and those of engines that tell none, can be found only by container id. */
static void print_none(const json_t *all, const char *container, const char *paths, struct omissions *omissions)
{
    size_t nameless = 0;
    for (size_t i = 0; i < json_array_size(all); i++)
        nameless += !json_at(json_array_get(all, i), "name");
    printf("No refusals or warnings%s in %s\n", *container ? " for that container" : "", printable(paths, MOST_FIELD));
    if (*container)
        print_similar(all, container);
    if (user_is_root())
        print_other_logs(omissions);
    if (*container && nameless)
        printf("Entries that have only a container id, and so cannot be found by name: %zu\n", nameless);
}

static enum status run(const struct invocation *invocation)
{
    uint64_t count = DEFAULT_COUNT;
    const char *last = option_value(invocation, "last");
    if (last && !parse_number(trim(last), UINT32_MAX, &count))
        return command_misused(invocation->command, "--last takes a whole number");
    /* Broken settings are one of the things that the log is read for, and the hook then logs to the default place. */
    struct error error;
    struct settings settings;
    if (!command_settings(invocation, &settings, &error))
        command_failed(&error);

    const char *container = invocation->operands.count ? trim(invocation->operands.items[0]) : "";
    struct omissions omissions = {0};
    /* Before our own log, whose size would count against the readers' memory. */
    const struct users_items guests = guest_logs_read(container, count, &omissions);
    const char *path = log_path(settings.log_file);
    size_t damaged = 0;
    const json_t *own = log_read(path, &damaged, &error);
    if (!own)
        return command_failed(&error);
    /* Docker's daemon is root whoever asks it for a container, so a user's entries may be in either log. */
    const json_t *roots = path == settings.log_file ? json_array() : log_read(settings.log_file, &damaged, &error);
    const json_t *all = log_merge(roots, own);
    const json_t *records = with_guests(log_choose(all, container, count), guests, count);
    if (option_value(invocation, "json"))
        print_json(records);
    else if (json_array_size(records))
        print_records(records);
    else if (roots && count)
        print_none(all, container, path == settings.log_file ? path : format("%s or %s", path, settings.log_file),
                   &omissions);
    omissions_print(omissions);
    if (damaged)
        fprintf(stderr, "gpu-hook: passed over %zu damaged lines\n", damaged);
    if (roots)
        return STATUS_OK;
    fprintf(stderr,
            "gpu-hook: only your rootless containers were looked at. Those of Docker and of other engines that run as "
            "root are in root's log, which is closed to you (%s): run `gpu-hook log` as root\n",
            printable(error.message, MOST_FIELD));
    return json_array_size(records) ? STATUS_OK : STATUS_FAILED;
}

COMMAND(.name = "log", .operands = "[CONTAINER]", .most_operands = 1,
        .summary = "Shows recent refusals and warnings, of all containers or of one name, pod or id",
        .options = (const struct option_spec[]){{"last", "N", "show N entries (default 20)"},
                                                {OPTION_JSON},
                                                {OPTION_CONFIG},
                                                {0}},
        .run = run);
