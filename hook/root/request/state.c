#include "root/request/state.h"

#include <limits.h>
#include <unistd.h>

#include "base/file.h"
#include "root/request/bundle.h"

#define STATE_MOST_BYTES (4 * MIB)

static const struct {
    const char *program, *name;
} sandboxes[] = {{"runsc", "gVisor"},
                 {"gvisor", "gVisor"},
                 {"containerd-shim-kata", "Kata Containers"},
                 {"kata-", "Kata Containers"},
                 {"qemu-", "Kata Containers"},
                 {"cloud-hypervisor", "Kata Containers"},
                 {"firecracker", "Kata Containers"}};

/* The state repeats the annotations, which are of no use here and can be many. Parsed, they would fill root's memory.
 */
static void blank_nested(char *text)
{
    size_t depth = 0;
    for (bool in_string = false, escaped = false; *text; text++) {
        const char letter = *text;
        if (!in_string && depth && (letter == '}' || letter == ']'))
            depth--;
        if (depth > 1)
            *text = ' ';
        if (!in_string && (letter == '{' || letter == '['))
            depth++;
        if (letter == '"' && !escaped)
            in_string = !in_string;
        escaped = letter == '\\' && !escaped;
    }
}

bool state_read(int fd, struct state *state, struct error *error)
{
    static const char origin[] = "the container's state on standard input";
    struct bytes text;
    if (!file_read_fd(fd, STATE_MOST_BYTES, &text, error))
        return fail_within(error, origin);
    blank_nested(text.data);
    json_t *object = json_parse_object(text, origin, JSON_AS_DATA, error);
    if (!object)
        return false;
    const char *id = json_string_at(object, "id");
    const char *bundle = or_else(json_string_at(object, "bundle"), json_string_at(object, "bundlePath"));
    const unsigned pid = state->pid ? (unsigned)state->pid : json_id(json_at(object, "pid"));
    if (!bundle || pid == 0 || pid > INT_MAX)
        return fail(error, "%s has no valid \"%s\"", origin, bundle ? "pid" : "bundle");
    /* Only crun adds "root". */
    *state = (struct state){.id = id ? format("%s", id) : NULL,
                            .pid = (pid_t)pid,
                            .bundle = format("%s", bundle),
                            .from_crun = json_at(object, "root")};
    json_decref(object);
    free(text.data);
    return true;
}

bool state_container(const struct state *state, struct container *container, struct error *error)
{
    /* crun reports its working directory as the bundle, and loses that directory when it prepares device nodes for a
     * user namespace. The container's process was forked earlier, and still has it. */
    const char *bundle = state->bundle;
    if (state->from_crun && equal(bundle, "/"))
        bundle = or_else(path_real(format("/proc/%d/cwd", state->pid)), bundle);
    if (!container_from_bundle(bundle, container, error))
        return false;
    container->id = or_else(state->id, container->id);
    container->pid = state->pid;
    return true;
}

const char *sandbox_of_process(pid_t pid)
{
    char program[PATH_MAX] = "";
    if (readlink(format("/proc/%d/exe", pid), program, sizeof program - 1) < 0)
        return NULL;
    EACH_IN_ARRAY (sandbox, sandboxes)
        if (starts_with(path_name(program), sandbox->program))
            return sandbox->name;
    return NULL;
}
