/* Configures an engine to use the hook, shows that change, or undoes it. */
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "model/places.h"
#include "root/cli/command.h"
#include "root/user.h"
#include "tools/cli/keep.h"
#include "tools/cli/setup_summary.h"
#include "tools/engine/engines.h"
#include "tools/engine/kubernetes.h"
#include "tools/engine/rootless_docker.h"
#include "tools/engine/transaction.h"
#include "tools/engine/wiring_diagnosis.h"

enum {
    MOST_NAMED = 8
};

struct mode {
    bool undo, dry_run, verbose, if_unused;
};

/* False when no container depends on the wiring that is about to go. */
static bool find_dependents(struct wiring *wiring, enum severity severity)
{
    const struct engine *engine = wiring->engine;
    struct strings names = engine->dependents && wiring->recorded ? engine->dependents(wiring) : (struct strings){0};
    const size_t count = names.count;
    names.count = count < MOST_NAMED ? count : MOST_NAMED;
    if (count)
        findings_add(
            &wiring->findings,
            (struct finding){
                .id = "runtime-in-use",
                .severity = severity,
                .summary = format(
                    "%zu of %s's %s gpu-hook's runtime, and cannot be started, entered or stopped once the undo has "
                    "removed it",
                    count, engine->name, count == 1 ? "containers uses" : "containers use"),
                .need = "no container that uses that runtime",
                .have = format("%s%s", join(names, ", "), count > MOST_NAMED ? " and others" : ""),
                .fix = severity == SEVERITY_REFUSAL
                           ? format("remove those containers first; or, to go ahead all the same, run `gpu-hook setup "
                                    "--undo %s`",
                                    engine->name)
                           : "remove those containers and create them again, before you restart the engine or remove "
                             "gpu-hook; running setup again brings the runtime back",
            });
    return count;
}

static bool plan(const struct engine *engine, struct wiring_options options, struct mode mode, struct wiring *wiring,
                 struct error *error)
{
    enum wiring_purpose purpose = WIRING_SET_UP;
    if (mode.undo)
        purpose = WIRING_UNDO;
    else if (mode.dry_run)
        purpose = WIRING_DRY_RUN;
    if (!wiring_open(engine, purpose, wiring, error))
        return false;
    if (!mode.undo)
        wiring->options = options;
    return wiring_plan(wiring, error);
}

static enum status give_up(const struct engine *engine, struct error *error)
{
    if (error->code == EACCES && !engine->per_user)
        error_prefix(error, "setup needs root");
    return command_failed(error);
}

static enum status set_up(const struct engine *engine, struct wiring_options options, struct mode mode)
{
    struct error error;
    struct wiring wiring;
    struct engine_opinion opinion = {ENGINE_NOT_ASKED};
    /* Engines and other users must be able to enter the folders that we make. */
    umask(S_IWGRP | S_IWOTH);
    scoped_fd const int lock = mode.dry_run ? -1 : transaction_lock(engine, &error);
    if ((!mode.dry_run && lock < 0) || !plan(engine, options, mode, &wiring, &error))
        return give_up(engine, &error);
    if (mode.undo)
        find_dependents(&wiring, SEVERITY_WARNING);
    if (mode.dry_run)
        wiring_foresee(&wiring);
    else if (!transaction_run(&wiring, &opinion, &error))
        return give_up(engine, &error);
    setup_summarize(&wiring, opinion, mode.dry_run, mode.verbose);
    const char *note = engine == &engine_docker && !mode.undo ? rootless_docker_note() : NULL;
    if (note)
        puts(note);
    if (wiring.purpose == WIRING_SET_UP && !engine->per_user)
        keep_and_tell(&wiring.settings);
    if (mode.undo && wiring.recorded && !engine->per_user && !wiring.others.count &&
        paths_matching(KEPT_DIR "/[0-9]*").count)
        puts("The driver's copy stays in " KEPT_DIR
             ". To remove it, set keep_driver to false and run `gpu-hook keep`.");
    setup_conclude(&wiring, mode.dry_run);
    return findings_refuse(wiring.findings) ? STATUS_REFUSED : STATUS_OK;
}

static bool is_in_use(const struct engine *engine)
{
    struct wiring wiring;
    const bool planned =
        plan(engine, (struct wiring_options){0}, (struct mode){.undo = true}, &wiring, &(struct error){0});
    wiring.findings = (struct findings){0};
    if (!planned || !find_dependents(&wiring, SEVERITY_REFUSAL))
        return false;
    setup_print_findings(wiring.findings);
    return true;
}

/* One engine's broken file does not keep the others wired. */
static enum status undo_all(struct mode mode)
{
    bool in_use = false, any = false;
    for (const struct engine *const *engine = engines; *engine && mode.if_unused; engine++)
        in_use = (changes_recorded((*engine)->name) && is_in_use(*engine)) || in_use;
    if (in_use)
        return STATUS_REFUSED;
    enum status worst = STATUS_OK;
    for (const struct engine *const *engine = engines; *engine; engine++) {
        if (!changes_recorded((*engine)->name))
            continue;
        any = true;
        if (set_up(*engine, (struct wiring_options){0}, mode) != STATUS_OK)
            worst = STATUS_FAILED;
    }
    /* A killed run can leave shared files and no engine. The undo of any engine removes them, since it then finds no
     * other engine set up. */
    errno = 0;
    const bool leftovers = !any && (directory_names(RECORD_DIR).count || errno == EACCES);
    return leftovers ? set_up(engines[0], (struct wiring_options){0}, mode) : worst;
}

/* What is wrong with the options, or NULL. */
static const char *misuse(const struct engine *engine, struct wiring_options options, const char *strategy)
{
    if (engine->per_user && (geteuid() == 0 || !user_state_dir()))
        return "a rootless Docker is set up by its own user, who needs an account with a home: run this without sudo";
    if (engine == &engine_docker && geteuid() == 0 && rootless_docker_owner(options.file))
        return "that file is a rootless Docker's: run `gpu-hook setup docker` as its user, without sudo";
    if (strategy && (!options.strategy || !engine->kubernetes))
        return "--strategy is for the engines of Kubernetes, and takes volume-mounts, cdi, uuid or envvar";
    if (options.nri && !engine->kubernetes)
        return "--nri is for the engines of Kubernetes";
    if (options.nri && (options.make_default || options.replace))
        return "--nri adds no handler, so --default and --replace do not go with it";
    if (options.cdi && !engine->has_runtimes)
        return "--cdi is for docker and the engines of Kubernetes";
    if (options.make_default && !engine->has_runtimes && engine != &engine_podman)
        return format("%s needs no --default: leave that option out", engine->name);
    if (options.replace && !engine->has_runtimes && !engine->is_launcher)
        return format("%s needs no --replace: leave that option out", engine->name);
    return options.file && !engine->settings_path ? "--file is for docker, containerd, k3s and rke2" : NULL;
}

static enum status run(const struct invocation *invocation)
{
    struct error error;
    const struct mode mode = {.undo = option_value(invocation, "undo"),
                              .dry_run = option_value(invocation, "dry-run"),
                              .verbose = option_value(invocation, "verbose"),
                              .if_unused = option_value(invocation, "if-unused")};
    const char *name = invocation->operands.items[0], *strategy = option_value(invocation, "strategy");
    if (mode.if_unused && !mode.undo)
        return command_misused(invocation->command, "--if-unused goes with --undo");
    const bool all = mode.undo && equal_nocase(trim(name), "all");
    if (all && !changes_recorded(engine_rootless_docker.name))
        return undo_all(mode);
    /* A user has no other set-up to undo. */
    const struct engine *named = all ? &engine_rootless_docker : engine_by_name(name);
    if (!named)
        return command_misused(
            invocation->command,
            format("unknown engine %s: name docker, rootless-docker, podman, containerd or crio; k3s, rke2, k0s or "
                   "microk8s; or lxc. For Kubernetes, name the node's engine, usually containerd. `setup names` only "
                   "makes the nvidia-* links, and `setup --undo all` undoes every engine",
                   quoted(name)));
    struct wiring_options options = {.make_default = option_value(invocation, "default"),
                                     .replace = option_value(invocation, "replace"),
                                     .nri = option_value(invocation, "nri"),
                                     .strategy = strategy_name(strategy_named(strategy)),
                                     .file = path_absolute(option_value(invocation, "file")),
                                     .cdi = option_value(invocation, "cdi")};
    const struct engine *engine = engine_meant(named, &options.file, mode.undo, &error);
    if (!engine)
        return command_misused(invocation->command, error.message);
    const char *problem = misuse(engine, options, strategy);
    if (problem)
        return command_misused(invocation->command, problem);
    if (engine != named && !engine->per_user)
        printf("this node's containerd belongs to %s\n", engine->name);
    return mode.if_unused && is_in_use(engine) ? STATUS_REFUSED : set_up(engine, options, mode);
}

COMMAND(.name = "setup", .operands = "docker|rootless-docker|podman|containerd|crio|k3s|rke2|k0s|microk8s|lxc|names",
        .fewest_operands = 1, .most_operands = 1,
        .summary = "Configures a container engine to use gpu-hook, and keeps its other settings",
        .options =
            (const struct option_spec[]){
                {"dry-run", NULL, "say what would change, and write nothing"},
                {"verbose", NULL, "also show each line that changes"},
                {"undo", NULL, "undo the set-up; `--undo all` undoes every engine"},
                {"if-unused", NULL, "with --undo: change nothing while a container uses gpu-hook's runtime"},
                {"default", NULL,
                 "make gpu-hook the default runtime; outside pods, CUDA images then get GPUs even without --gpus"},
                {"replace", NULL,
                 "use gpu-hook in place of NVIDIA's toolkit, for --gpus, --runtime nvidia and the nvidia-* programs"},
                {"nri", NULL, "serve every pod through an NRI plugin, and leave the engine's settings alone"},
                {"strategy", "NAME",
                 "how Kubernetes's device plugin passes GPUs: volume-mounts (default), cdi, uuid or envvar"},
                {"cdi", NULL, "switch CDI on, which containerd 1.7 has off; --strategy cdi does so too"},
                {"file", "FILE", "the engine's settings, if they are not at the usual place"},
                {0}},
        .run = run);
