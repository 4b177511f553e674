#include "root/route/runtime_call.h"

#include <fcntl.h>
#include <string.h>

#include "base/file.h"
#include "base/json.h"
#include "base/process.h"
#include "base/timestamp.h"
#include "base/write.h"

#define PODMAN_LOG_NAME "oci-log"

const char *runtime_option(struct strings argv, size_t *at, const char *name)
{
    const char *argument = argv.items[*at];
    const char *rest = after(or_else(after(argument, "--"), after(argument, "-")), name);
    if (equal(rest, "") && *at + 1 < argv.count)
        return argv.items[++*at];
    return after(rest, "=");
}

static bool take_option(struct strings argv, size_t *at, const char *name, const char **value)
{
    const char *found = runtime_option(argv, at, name);
    if (found)
        *value = found;
    return found != NULL;
}

static void take_global_option(struct strings argv, size_t *at, struct runtime_call *call)
{
    /* These take a value too, which must not be mistaken for the verb. */
    static const char *const others[] = {"criu", "rootless", "cgroup-manager", "log-level"};
    if (take_option(argv, at, "log", &call->log))
        return;
    if (take_option(argv, at, "log-format", &call->log_format))
        return;
    if (take_option(argv, at, "root", &call->root))
        return;
    EACH_IN_ARRAY (name, others)
        if (runtime_option(argv, at, *name))
            return;
}

struct runtime_call runtime_call_parse(struct strings argv)
{
    struct runtime_call call = {0};
    size_t at = 1;
    for (; at < argv.count && *argv.items[at] == '-'; at++)
        take_global_option(argv, &at, &call);
    if (at < argv.count)
        call.verb = argv.items[at];
    for (at++; at < argv.count; at++)
        if (!take_option(argv, &at, "bundle", &call.bundle))
            take_option(argv, &at, "b", &call.bundle);
    return call;
}

struct runtime_call runtime_call_of_process(pid_t pid)
{
    return runtime_call_parse(process_strings(pid, "cmdline", MIB));
}

static const char *log_line(const struct runtime_call *call, const char *message)
{
    if (!equal(call->log_format, "json"))
        return format("%s\n", message);
    const json_t *record =
        json_pack("{s:s, s:o, s:s}", "level", "error", "msg", json_from_text(message), "time", timestamp());
    return format("%s\n", json_format(record, JSON_COMPACT));
}

/* containerd's lies in the bundle. Any other log may be the admin's, with other containers' lines in it. */
static bool log_is_for_one_container(const struct runtime_call *call)
{
    if (!starts_with(call->log, "/") || !equal(call->log_format, "json"))
        return false;
    if (equal(path_name(call->log), PODMAN_LOG_NAME))
        return true;
    return call->bundle && equal(call->log, path_join(call->bundle, "log.json"));
}

/* containerd shows the log's last error, and Podman shows the log only if it holds a single record. The runtime opened
 * the log when it began, so after the rename its own error goes to a file that has no name. */
bool runtime_log_replace(const struct runtime_call *call, const char *message)
{
    if (!log_is_for_one_container(call))
        return false;
    const char *line = log_line(call, message);
    return file_replace(call->log, line, strlen(line), 0600, &(struct error){0});
}

void runtime_log_append(const struct runtime_call *call, const char *message)
{
    if (!call->log)
        return;
    const char *line = log_line(call, message);
    scoped_fd const int fd = open(call->log, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0644);
    file_write_fd(fd, line, strlen(line));
}
