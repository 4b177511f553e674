#include "tools/engine/gvisor.h"

#include <string.h>

#include "base/file.h"
#include "tools/engine/nvidia_names.h"

/* gVisor then runs NVIDIA_CLI, under which name we refuse the container. */
static bool has_nvproxy(struct strings arguments)
{
    EACH (argument, arguments)
        if (has_word("--nvproxy -nvproxy --nvproxy=true -nvproxy=true", *argument))
            return true;
    return false;
}

/* The wrapper would take the value in `--platform kvm` for the verb, so each value is joined to its flag. */
static struct strings joined_to_flags(struct strings arguments)
{
    struct strings joined = {0};
    EACH (argument, arguments) {
        if (**argument != '-' && joined.count)
            joined.items[joined.count - 1] = format("%s=%s", last_of(joined), *argument);
        else
            PUSH(joined, *argument);
    }
    return joined;
}

/* The wrapper runs the runsc on PATH. */
static bool can_wrap(const char *program)
{
    const char *found = program_find(GVISOR_PROGRAM);
    return found && program_is_self(program_beside_self(GVISOR_WRAPPER)) &&
           (equal(program, GVISOR_PROGRAM) || equal(path_real(program), path_real(found)));
}

void gvisor_wrap(struct wiring *wiring, struct change *file, json_t *runtimes)
{
    /* With NVIDIA's own program at hand, a newer gVisor serves --gpus with no flag. */
    if (nvidia_name_rival(&wiring->shared, NVIDIA_CLI) && !wiring->options.replace)
        return;
    const char *name;
    json_t *runtime;
    json_object_foreach (runtimes, name, runtime) {
        const char *program = json_string_at(runtime, "path");
        const struct strings arguments = json_to_strings(json_at(runtime, "runtimeArgs"));
        const bool is_shim = equal(json_string_at(runtime, "runtimeType"), "io.containerd.runsc.v1");
        const char *shim_settings = json_string_at(runtime, "options.ConfigPath");
        if (is_shim ? shim_settings && strstr(or_else(file_text(shim_settings, MIB), ""), "nvproxy")
                    : !program || !starts_with(path_name(program), GVISOR_PROGRAM) || has_nvproxy(arguments))
            continue;
        if (!is_shim && can_wrap(program)) {
            const struct strings joined = joined_to_flags(arguments);
            if (joined.count != arguments.count)
                json_object_set_new(runtime, "runtimeArgs", json_from_strings(joined));
            json_object_set_new(runtime, "path", json_string(program_beside_self(GVISOR_WRAPPER)));
            PUSH(file->purpose, format("the wrapper in front of the runtime %s, to refuse --gpus under gVisor", name));
            continue;
        }
        findings_add(&wiring->findings,
                     (struct finding){
                         .id = "gpus-skipped",
                         .severity = SEVERITY_WARNING,
                         .summary = format(
                             "under the runtime %s, gVisor may skip --gpus, and start the container with no GPU and "
                             "no message",
                             name),
                         .need = "a runtime that runs gpu-hook before runsc",
                         .have = or_else(program, "gVisor's own shim"),
                         .fix = format("put runsc on PATH, make it that runtime's \"path\" in %s, and run %s",
                                       file->path, wiring_command(wiring, wiring->options)),
                     });
    }
}
