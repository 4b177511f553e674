/* A thin wrapper over runc or crun. It edits the spec of a container that asks for a GPU, and passes everything on. */
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/process.h"
#include "base/write.h"
#include "root/cli/command.h"
#include "root/request/bundle.h"
#include "root/request/hook_entries.h"
#include "root/route/document.h"
#include "root/route/programs.h"
#include "root/route/runtime_call.h"
#include "root/route/spec.h"
#include "root/route/spec_edit.h"
#include "root/start/register.h"
#include "root/user.h"

enum {
    SIGNALLED = 128,
    MOST_MESSAGE = 2048
};

/* The runtime that we wrap, and what we were asked to pass to it. */
struct call {
    const char *runtime;
    struct strings argv; /* a NULL follows the last */
    struct runtime_call parsed;
};

static const char *find_runtime(const char *named)
{
    if (named)
        return strchr(named, '/') ? named : program_find(named);
    const char *runc = program_find("runc");
    return runc ? runc : program_find("crun");
}

static bool read_call(struct strings operands, struct call *call, struct error *error)
{
    size_t at = 0;
    const char *named = operands.count ? runtime_option(operands, &at, "runtime") : NULL;
    if (named)
        at++;
    *call = (struct call){.runtime = find_runtime(named)};
    PUSH(call->argv, call->runtime);
    for (; at < operands.count; at++)
        PUSH(call->argv, operands.items[at]);
    PUSH(call->argv, NULL);
    call->argv.count--;
    call->parsed = runtime_call_parse(call->argv);
    if (!call->runtime)
        return fail(error, "there is no %s on PATH to wrap", or_else(named, "runc or crun"));
    if (program_is_self(call->runtime))
        return fail(error, "%s is gpu-hook itself, not a runtime for it to wrap", call->runtime);
    return true;
}

/* An engine shows the error in the runtime's log or, when it has named no log, what the runtime printed. */
static void tell_engine(const struct call *call, const char *message)
{
    fprintf(stderr, "%s\n", message);
    if (!runtime_log_replace(&call->parsed, message))
        runtime_log_append(&call->parsed, message);
}

static enum status give_up(const struct call *call, const struct error *error)
{
    tell_engine(call, format("gpu-hook: error: %s", printable(error->message, MOST_MESSAGE)));
    return STATUS_FAILED;
}

static enum status become_runtime(const struct call *call)
{
    struct error error;
    execv(call->runtime, (char *const *)call->argv.items);
    error_set(&error, true, "cannot run %s", call->runtime);
    return give_up(call, &error);
}

/* crun drops what a hook prints and runc buries it, so we run the runtime as a child, and report the hook's refusal
 * once it has exited. */
static enum status create_and_relay(const struct call *call, const char *relay)
{
    struct error error;
    int status;
    unlink(relay);
    const pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        /* Socket activation names the process that is to take the descriptors. */
        if (equal(getenv("LISTEN_PID"), format("%d", getppid())))
            setenv("LISTEN_PID", format("%d", getpid()), true);
        _exit((int)become_runtime(call));
    }
    if (pid < 0 || TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0) {
        error_set(&error, true, "cannot run %s", call->runtime);
        return give_up(call, &error);
    }
    const char *refusal = file_text(relay, MIB);
    if (refusal) {
        unlink(relay);
        tell_engine(call, trim(refusal));
    }
    exit(WIFEXITED(status) ? WEXITSTATUS(status) : SIGNALLED + WTERMSIG(status));
}

/* The name of a copy in memory, which the runtime and its children can open after our execve. May be NULL. */
static const char *in_memory(const char *text)
{
    const int fd = memfd_create(HOOK_NAME, 0);
    return fd >= 0 && file_write_fd(fd, text, strlen(text)) ? format("/proc/%d/fd/%d", getpid(), fd) : NULL;
}

/* When `edit` says that it changed the JSON file which the option names, the runtime gets a copy in its place. */
static void edit_argument(struct call *call, const char *option, bool (*edit)(const struct call *, json_t *))
{
    for (size_t at = 1; at < call->argv.count; at++) {
        const char *path = runtime_option(call->argv, &at, option);
        if (!path || equal(path, "-"))
            continue;
        struct bytes text;
        struct document file;
        struct error ignored; /* the runtime reads the file too, and reports what is wrong with it */
        if (!file_read(path, CONFIG_MOST_BYTES, &text, &ignored) || !document_parse(text, path, 0, &file, &ignored))
            continue;
        if (!edit(call, file.root))
            continue;
        const char *copy = in_memory(document_format(&file, JSON_COMPACT));
        const bool stands_alone = path == call->argv.items[at];
        if (copy)
            call->argv.items[at] = stands_alone ? copy : format("--%s=%s", option, copy);
    }
}

/* A file that the runtime keeps about the container which the last argument names, or NULL. Asking the runtime for its
 * `state` would run it twice for every exec on the node. */
static char *runtime_file(const struct call *call, const char *name)
{
    const char *usual_root = path_join(path_parent(user_runtime_dir()), path_name(call->runtime));
    const char *folder = path_join(or_else(call->parsed.root, usual_root), last_of(call->argv));
    return file_text(path_join(folder, name), CONFIG_MOST_BYTES);
}

/* runc's state.json or crun's config.json. Either text holds the arguments of the container's hooks. */
static const char *runtime_record(const struct call *call)
{
    const char *record = runtime_file(call, "state.json");
    return record ? record : or_else(runtime_file(call, "config.json"), "");
}

/* Whether the container is one of crun's, and the hook has served it. */
static bool crun_container_has_gpu(const struct call *call)
{
    const char *text = runtime_file(call, "status");
    json_t *status = text ? json_loads(text, JSON_AS_DATA, NULL) : NULL;
    const char *pid = format("%u", json_id(json_at(status, "pid")));
    const char *started = process_start_ticks(pid);
    return started && paths_matching(format("%s/*-%s-%s", register_folder(), pid, started)).count;
}

/* `podman update` repeats the device rules that it knows, which lack the GPU's. runc ignores them; crun obeys. */
static bool drop_device_rules(const struct call *call, json_t *resources)
{
    return crun_container_has_gpu(call) && json_object_del(resources, "devices") == 0;
}

/* An engine describes an exec from its own copy of the spec, which lacks the variables that we added at the start. */
static bool add_variables(const struct call *call, json_t *process)
{
    return spec_add_variables(process, runtime_record(call));
}

/* The runtime tells CRIU of the spec's mounts only. This has it look for the sources of the others on the host. */
static void configure_criu(void)
{
    const char *own = file_text(or_else(getenv("CRIU_CONFIG_FILE"), ""), MIB);
    setenv("CRIU_CONFIG_FILE", or_else(in_memory(format(CRIU_SETTING "\n%s", or_else(own, ""))), ""), true);
}

static enum status edit_bundle_and_run(const struct call *call)
{
    const char *bundle = path_real(or_else(call->parsed.bundle, "."));
    if (!bundle)
        return become_runtime(call);
    const char *path = path_join(bundle, "config.json");
    struct stat status;
    if (stat(path, &status) < 0)
        return become_runtime(call);

    const char *relay = equal(call->parsed.verb, "create") ? path_join(bundle, "gpu-hook.refusal") : NULL;
    const char *option = relay ? format("--" OPTION_RELAY "=%s", relay) : NULL;
    struct error error;
    struct bytes text;
    const char *edited;
    if (!file_read(path, CONFIG_MOST_BYTES, &text, &error) || !spec_edit(text, bundle, option, &edited, &error))
        return give_up(call, &error);
    if (!edited)
        return become_runtime(call);
    if (!file_replace(path, edited, strlen(edited), status.st_mode & ACCESSPERMS, &error))
        return give_up(call, &error);
    return relay ? create_and_relay(call, relay) : become_runtime(call);
}

static enum status run(const struct invocation *invocation)
{
    struct error error;
    struct call call;
    if (!read_call(invocation->operands, &call, &error))
        return give_up(&call, &error);
    const char *verb = call.parsed.verb;
    if (equal(verb, "update"))
        edit_argument(&call, "resources", drop_device_rules);
    if (equal(verb, "exec"))
        edit_argument(&call, "process", add_variables);
    if (equal(verb, "restore") || (equal(verb, "checkpoint") && strstr(runtime_record(&call), HOOK_NAME)))
        configure_criu();
    if (equal(verb, "create") || equal(verb, "run") || equal(verb, "restore"))
        return edit_bundle_and_run(&call);
    return become_runtime(&call);
}

COMMAND(.name = "runtime", .for_engines = true, .operands = "ARGUMENT...", .most_operands = UINT_MAX,
        .takes_raw_arguments = true,
        .summary = "Runs runc or crun with these arguments, adding the hook, devices and variables",
        .options = (const struct option_spec[]){{"runtime", "PROGRAM",
                                                 "wrap PROGRAM; must come first (default: runc, or else crun)"},
                                                {0}},
        .run = run);
