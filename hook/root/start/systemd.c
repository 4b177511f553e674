#include "root/start/systemd.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/file.h"
#include "root/host/nodes.h"
#include "root/user.h"

/* The socket on which root reaches systemd directly, which needs no D-Bus daemon. */
#define MANAGER_SOCKET "/run/systemd/private"
#define SERVICE "org.freedesktop.systemd1"
#define MANAGER_PATH "/org/freedesktop/systemd1"

struct sd_bus;
struct sd_bus_error;
struct sd_bus_message;

/* As sd-bus(3) declares them. Each returns a negative errno on failure. */
struct bus_calls {
    int (*new)(struct sd_bus **bus);
    int (*set_address)(struct sd_bus *bus, const char *address);
    int (*start)(struct sd_bus *bus);
    int (*path_encode)(const char *prefix, const char *name, char **path);
    int (*get_property_string)(struct sd_bus *bus, const char *service, const char *path, const char *interface,
                               const char *member, struct sd_bus_error *error, char **value);
    int (*message_new_method_call)(struct sd_bus *bus, struct sd_bus_message **message, const char *service,
                                   const char *path, const char *interface, const char *member);
    int (*message_append)(struct sd_bus_message *message, const char *types, ...);
    int (*message_open_container)(struct sd_bus_message *message, char type, const char *contents);
    int (*message_close_container)(struct sd_bus_message *message);
    int (*call)(struct sd_bus *bus, struct sd_bus_message *message, uint64_t microseconds, struct sd_bus_error *error,
                struct sd_bus_message **reply);
};

#define LOAD(name) (*(void **)&sd->name = dlsym(library, "sd_bus_" #name))

/* libsystemd is loaded by name, so that only a container in a systemd scope pays for it. For the same reason this
 * change to the device rules is made here and not in libgraft. */
static bool load(struct bus_calls *sd, struct error *error)
{
    void *library = dlopen("libsystemd.so.0", RTLD_NOW);
    if (!library)
        return fail(error, "%s", dlerror());
    const bool complete = LOAD(new) && LOAD(set_address) && LOAD(start) && LOAD(path_encode) &&
                          LOAD(get_property_string) && LOAD(message_new_method_call) && LOAD(message_append) &&
                          LOAD(message_open_container) && LOAD(message_close_container) && LOAD(call);
    if (!complete)
        return fail(error, "%s", dlerror());
    return true;
}

static bool ok(int result)
{
    errno = result < 0 ? -result : 0;
    return result >= 0;
}

/* systemd takes only paths under /dev, and before version 240 only those that exist. */
static const char *unit_path(const struct granted_node *node)
{
    if (starts_with(node->source, "/dev/") && node_at(node->source).device == node->device)
        return node->source;
    return format("/dev/char/%u:%u", major(node->device), minor(node->device));
}

/* A variant that holds an array of (path, access). */
static bool append_device_list(const struct bus_calls *sd, struct sd_bus_message *message, struct strings paths)
{
    if (!ok(sd->message_open_container(message, 'v', "a(ss)")))
        return false;
    if (!ok(sd->message_open_container(message, 'a', "(ss)")))
        return false;
    EACH (path, paths)
        if (!ok(sd->message_append(message, "(ss)", *path, "rw")))
            return false;
    if (!ok(sd->message_close_container(message)))
        return false;
    return ok(sd->message_close_container(message));
}

/* An array of (name, value), with DeviceAllow as its only item. */
static bool append_properties(const struct bus_calls *sd, struct sd_bus_message *message, struct strings paths)
{
    if (!ok(sd->message_open_container(message, 'a', "(sv)")))
        return false;
    if (!ok(sd->message_open_container(message, 'r', "sv")))
        return false;
    if (!ok(sd->message_append(message, "s", "DeviceAllow")))
        return false;
    if (!append_device_list(sd, message, paths))
        return false;
    if (!ok(sd->message_close_container(message)))
        return false;
    return ok(sd->message_close_container(message));
}

static bool append_devices(const struct bus_calls *sd, struct sd_bus *bus, const char *scope, struct strings paths)
{
    struct sd_bus_message *message = NULL;
    if (!ok(sd->message_new_method_call(bus, &message, SERVICE, MANAGER_PATH, SERVICE ".Manager", "SetUnitProperties")))
        return false;
    if (!ok(sd->message_append(message, "sb", scope, true)))
        return false;
    if (!append_properties(sd, message, paths))
        return false;
    return ok(sd->call(bus, message, 0, NULL, NULL));
}

static bool tell(const char *scope, struct strings paths, struct error *error)
{
    struct bus_calls sd;
    struct sd_bus *bus = NULL;
    char *object = NULL, *policy = NULL;
    if (!load(&sd, error))
        return false;
    if (!ok(sd.new(&bus)) || !ok(sd.set_address(bus, "unix:path=" MANAGER_SOCKET)) || !ok(sd.start(bus)) ||
        !ok(sd.path_encode(MANAGER_PATH "/unit", scope, &object)) ||
        !ok(sd.get_property_string(bus, SERVICE, object, SERVICE ".Scope", "DevicePolicy", NULL, &policy)))
        return fail_errno(error, "cannot ask systemd about %s", scope);
    /* Under "auto" systemd bars nothing, until a first entry makes it bar everything else. */
    if (equal(policy, "auto"))
        return true;
    if (!append_devices(&sd, bus, scope, paths))
        return fail_errno(error, "cannot add to the DeviceAllow of %s", scope);
    return true;
}

/* A process's place in each hierarchy. Which of them systemd keeps its units in depends on how the host was booted. */
static struct strings cgroup_paths(const char *membership)
{
    struct strings paths = {0};
    const struct strings lines = split(membership, "\n");
    EACH (line, lines)
        if (strchr(*line, '/'))
            PUSH(paths, strchr(*line, '/'));
    return paths;
}

const char *systemd_scope(const char *theirs, const char *ours)
{
    const struct strings their_paths = cgroup_paths(theirs), our_paths = cgroup_paths(ours);
    EACH (path, their_paths) {
        /* crun puts the container one level beneath its scope. */
        const char *scope = ends_with(*path, ".scope") ? *path : path_parent(*path);
        bool shared = false;
        EACH (own, our_paths)
            if (path_within(*own, scope))
                shared = true;
        if (ends_with(scope, ".scope") && !shared)
            return path_name(scope);
    }
    return NULL;
}

static const char *scope_of(pid_t pid)
{
    if (access(MANAGER_SOCKET, F_OK) < 0 || !user_is_root())
        return NULL;
    return systemd_scope(file_text(format("/proc/%d/cgroup", pid), 64 * KIB), file_text("/proc/self/cgroup", 64 * KIB));
}

static bool is_pinned(const char *scope)
{
    return scope && access(format("/sys/fs/bpf/crun/%s", join(split(scope, "."), "_")), F_OK) == 0;
}

bool systemd_rules_pinned(pid_t pid)
{
    return is_pinned(scope_of(pid));
}

void systemd_allow_devices(pid_t pid, const struct grant *grant, struct findings *findings)
{
    const char *scope = scope_of(pid);
    if (!scope || is_pinned(scope))
        return;
    struct strings paths = {0}, flags = {0};
    EACH (node, grant->nodes) {
        PUSH(paths, unit_path(node));
        PUSH(flags, format("--device %s", node->path));
    }
    struct error error;
    if (paths.count && !tell(scope, paths, &error))
        findings_add(findings, (struct finding){
                                   .id = "reload-unsafe",
                                   .severity = SEVERITY_WARNING,
                                   .summary = "the container may lose its GPU at the next `systemctl daemon-reload`",
                                   .need = "the GPU's device nodes in the DeviceAllow of the container's systemd scope",
                                   .have = error.message,
                                   .fix = format("start the container with `%s`", join(flags, " "))});
}
