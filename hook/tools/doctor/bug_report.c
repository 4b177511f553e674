#include "tools/doctor/bug_report.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/file.h"
#include "base/selinux.h"
#include "model/container.h"
#include "root/cli/command.h"
#include "root/request/settings_file.h"
#include "root/start/log.h"
#include "tools/engine/engine.h"
#include "tools/running/holders.h"
#include "tools/saved_host.h"

enum {
    LAST_STARTS = 20,
    LAST_KERNEL_LINES = 20,
    MOST_LINE = 300
};

static const char *const programs[] = {"docker",  "dockerd", "podman", "containerd", "crio",
                                       "kubelet", "runc",    "crun",   "nvidia-ctk"};

static json_t *describe_system(void)
{
    struct utsname kernel;
    uname(&kernel);
    const char *name = line_value(file_text("/etc/os-release", 64 * KIB), "PRETTY_NAME", '=');
    return json_pack("{s:o, s:o, s:s, s:i, s:b, s:s, s:b}", "distribution",
                     json_from_text(name ? value_as_meant(name) : NULL), "kernel", json_from_text(kernel.release),
                     "processor", kernel.machine, "cgroup",
                     is_regular_file("/sys/fs/cgroup/cgroup.controllers") ? 2 : 1, "systemd",
                     is_directory("/run/systemd/system"), "selinux", selinux_mode(), "root", geteuid() == 0);
}

static json_t *describe_programs(void)
{
    json_t *versions = json_object();
    EACH_IN_ARRAY (name, programs) {
        const char *path = program_find(*name);
        if (path && !program_is_self(path))
            json_object_set_new(versions, *name, json_from_text(engine_version(path, "--version")));
    }
    return versions;
}

/* The saved host, which `check --host` can replay, with a number in place of each UUID. */
static json_t *describe_host(const struct host *host)
{
    struct host copy = *host;
    copy.devices = (struct devices){0};
    EACH (device, host->devices) {
        struct device plain = *device;
        const char *prefix = "";
        if (device->vendor == VENDOR_NVIDIA)
            prefix = device->is_mig ? "MIG-" : "GPU-";
        plain.uuid = device->uuid ? format("%s%08zu", prefix, copy.devices.count) : NULL;
        PUSH(copy.devices, plain);
    }
    return saved_host_write(&copy);
}

/* A finding's texts quote the container's variables, so only its id is given. */
static json_t *describe_starts(const struct settings *settings)
{
    const json_t *records = log_read(log_path(settings->log_file), &(size_t){0}, &(struct error){0});
    json_t *starts = json_array();
    const size_t count = json_array_size(records);
    for (size_t i = count > LAST_STARTS ? count - LAST_STARTS : 0; i < count; i++) {
        json_t *record = json_array_get(records, i), *ids = json_array();
        for (size_t n = 0; n < json_array_size(json_at(record, "findings")); n++)
            json_array_append(ids, json_at(json_array_get(json_at(record, "findings"), n), "id"));
        json_array_append_new(starts, json_pack("{s:O*, s:O*, s:o}", "time", json_at(record, "time"), "outcome",
                                                json_at(record, "outcome"), "findings", ids));
    }
    return records ? starts : NULL;
}

/* From `opening` to the next `closing`, or else to the end of the line. */
static const char *without_span(const char *line, const char *opening, const char *closing, const char *instead)
{
    const char *start = strstr(line, opening);
    const char *end = start ? strstr(start + strlen(opening), closing) : NULL;
    return start ? format("%s%s%s", copy_part(line, (size_t)(start - line)), instead, or_else(end, "")) : line;
}

/* Xid and mismatch lines name a process, the open module's first line the user and machine that built it, and other
 * lines a GPU's UUID or a board's serial number. */
static const char *without_private_parts(const char *line)
{
    if (strstr(line, "GPU-") || strstr(line, "Serial"))
        return NULL;
    line = without_span(without_span(line, ", pid=", ", ", ""), ", name=", ", ", "");
    line = without_span(line, "client '", "' (pid", "client '...");
    return printable(without_span(line, "Build  (", ")", "Build  (..."), MOST_LINE);
}

/* Each read of /dev/kmsg gives one record, "PRIORITY,NUMBER,TIME,FLAGS;TEXT". EPIPE means that some were overwritten.
 */
static json_t *describe_kernel_log(void)
{
    scoped_fd const int fd = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    json_t *lines = json_array();
    char block[8 * KIB];
    for (ssize_t size; (size = read(fd, block, sizeof block)) > 0 || (size < 0 && errno == EPIPE);) {
        const struct strings records = split(copy_part(block, size > 0 ? (size_t)size : 0), "\n");
        EACH (record, records) {
            const char *text = after(strchr(*record, ';'), ";");
            if (starts_with(text, "NVRM:") && without_private_parts(text))
                json_array_append_new(lines, json_string(without_private_parts(text)));
            if (json_array_size(lines) > LAST_KERNEL_LINES)
                json_array_remove(lines, 0);
        }
    }
    return fd >= 0 ? lines : NULL;
}

json_t *bug_report(const struct host *host, const struct settings *settings, json_t *doctor)
{
    /* A valid file has only our own keys, and none of them takes a secret. */
    const bool valid = settings_load(NULL, &(struct settings){0}, &(struct error){0});
    const struct holders holders = holders_list(NULL);
    const bool all_listed = !holders.unread.count && !holders.omissions.count;
    return json_pack("{s:s, s:o, s:o, s:o?, s:o, s:o?, s:o?, s:o?, s:o}", "version", PROGRAM_VERSION, "system",
                     describe_system(), "programs", describe_programs(), "settings",
                     valid ? json_read_object(SETTINGS_PATH, MIB, 0, &(struct error){0}) : NULL, "doctor", doctor,
                     "containers", all_listed ? json_integer((json_int_t)json_array_size(holders.list)) : NULL,
                     "starts", describe_starts(settings), "kernel_log", describe_kernel_log(), "host",
                     describe_host(host));
}
