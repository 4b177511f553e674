#include "tools/engine/selinux_module.h"

#include "base/file.h"
#include "base/selinux.h"
#include "base/spawn.h"

#define MODULE "gpu-hook"
/* That of packaged modules. An admin's own module of the same name, at the default of 400, takes its place. */
#define PRIORITY "--priority=200"
#define OUR_PLACES KEPT_DIR " " LOG_DIR " /run/gpu-hook* /dev/nvidia* " NODE_KFD

/* semodule compiles the whole policy again. */
enum {
    TIMEOUT_MS = 15 * 60 * 1000
};

static const char *policy_file(const char *name)
{
    const char *policy = line_value(file_text("/etc/selinux/config", MIB), "SELINUXTYPE", '=');
    return format("/etc/selinux/%s/contexts/%s", or_else(policy, "targeted"), name);
}

/* Any user can read the file contexts, and each module that is switched on has its part in them. */
static bool file_contexts_have(const char *text)
{
    return file_text_after(policy_file("files/file_contexts"), text, 1);
}

bool selinux_module_installed(void)
{
    return file_contexts_have(KEPT_DIR "(/.*)?");
}

bool selinux_confines_conmon(void)
{
    return file_contexts_have(":podman_exec_t");
}

const char *selinux_container_label(const char *of)
{
    const struct strings lines = split(file_text(policy_file("lxc_contexts"), MIB), "\n");
    EACH (line, lines) {
        const struct strings words = split(*line, "=\"");
        if (words.count == 2 && equal(words.items[0], of))
            return words.items[1];
    }
    return NULL;
}

static const char *shipped_module(void)
{
    return path_join(path_parent(path_parent(program_self())), "share/gpu-hook/" MODULE ".cil");
}

static void report_failure(struct wiring *wiring, const char *cause, const char *fix)
{
    findings_add(&wiring->findings,
                 (struct finding){"selinux-module", SEVERITY_REFUSAL,
                                  "gpu-hook's SELinux module cannot be installed, so confined containers may be "
                                  "unable to use their GPUs",
                                  "the module " MODULE, cause,
                                  format("%s, and run %s again", fix, wiring_command(wiring, wiring->options))});
}

/* A boot with SELinux off does not take the module away. */
bool selinux_module_plan(struct wiring *wiring, struct error *error)
{
    if (equal(wiring->engine->program, "crio") && !wiring->options.nri && selinux_enabled() &&
        selinux_confines_conmon())
        return fail(error, "this SELinux policy does not let CRI-O's conmon run a handler of ours: run `gpu-hook setup "
                           "--nri crio`");
    if (!file_contexts_have(":container_file_t") || (!selinux_enabled() && !is_regular_file(SELINUX_MODULE_COPY)))
        return true;
    struct change *copy = changes_file(&wiring->shared, SELINUX_MODULE_COPY, CHANGE_OWN, error);
    if (!copy)
        return false;
    const char *text = file_text(shipped_module(), MIB);
    copy->wanted = copy->current;
    if (!text)
        report_failure(wiring, format("no file %s", shipped_module()), "install the package, or run `make install`");
    else if (!program_find("semodule"))
        report_failure(wiring, "no program semodule", "install the package policycoreutils");
    else
        copy->wanted = text;
    PUSH(copy->purpose,
         "the SELinux module " MODULE ", which lets confined containers use the GPUs that they are given");
    return true;
}

/* These programs run in domains of their own, which may write to a pipe but not to our files in memory. */
static bool run(struct strings arguments, struct error *error)
{
    const char *name = arguments.items[0];
    struct spawned result;
    arguments.items[0] = program_find(name);
    if (!arguments.items[0])
        return fail(error, "%s is not installed", name);
    struct strings piped =
        arguments_of("/bin/sh", "-c", "said=$(\"$@\" 2>&1); status=$?; printf %s \"$said\"; exit $status", "sh", NULL);
    EACH (argument, arguments)
        PUSH(piped, *argument);
    if (!spawn_and_wait(piped, NULL, TIMEOUT_MS, &result, error))
        return false;
    return result.status == 0 ||
           fail(error, "%s ended with status %d. %s", name, result.status, join(split(result.output, "\n"), "; "));
}

static bool install(const char *path, struct error *error)
{
    return run(arguments_of("semodule", PRIORITY, "--install", path, NULL), error);
}

static bool uninstall(struct error *error)
{
    return run(arguments_of("semodule", PRIORITY, "--remove", MODULE, NULL), error);
}

/* What was made before the module came. `doctor` finds what this fails to mend. */
static void relabel(void)
{
    struct strings arguments = arguments_of("restorecon", "-RF", NULL);
    const struct strings patterns = split(OUR_PLACES, " ");
    EACH (pattern, patterns) {
        const struct strings paths = paths_matching(*pattern);
        EACH (path, paths)
            PUSH(arguments, *path);
    }
    run(arguments, &(struct error){0});
}

static bool take_out(struct wiring *wiring)
{
    struct error error;
    if (uninstall(&error))
        return true;
    findings_add(
        &wiring->findings,
        (struct finding){"selinux-module", SEVERITY_WARNING, "gpu-hook's SELinux module is still installed",
                         .have = error.message,
                         .fix = "correct that cause, and run `semodule " PRIORITY " --remove " MODULE "` as root"});
    return false;
}

bool selinux_module_apply(struct wiring *wiring, struct change *copy)
{
    if (!copy->wanted)
        return (copy->current || copy->record) && selinux_module_installed() && take_out(wiring);
    if (wiring->purpose == WIRING_UNDO)
        return false;
    struct error error;
    const bool needed = change_pending(copy) || wiring->shared.unfinished || !selinux_module_installed();
    if (needed && !install(shipped_module(), &error)) {
        copy->wanted = copy->current;
        report_failure(wiring, error.message,
                       format("correct what `semodule " PRIORITY " --install %s` says", shipped_module()));
        return false;
    }
    if (needed && !change_pending(copy))
        wiring->mended = "installed the SELinux module " MODULE " again";
    relabel();
    return needed;
}

bool selinux_module_restore(const struct change *copy, struct error *error)
{
    return copy->current ? install(copy->path, error) : uninstall(error);
}
