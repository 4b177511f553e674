/* `nvidia-ctk runtime configure`, as `gpu-hook setup`. */
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "root/cli/command.h"
#include "root/request/origins.h"
#include "tools/engine/engines.h"
#include "tools/engine/kubernetes.h"
#include "tools/engine/own_settings.h"
#include "tools/engine/rootless_docker.h"
#include "tools/engine/toml.h"

/* Leaves `on` as it is when the option is absent. */
static bool read_switch(const struct invocation *invocation, const char *name, bool *on)
{
    const char *value = option_value(invocation, name);
    return !value || parse_switch(*value ? value : "true", on);
}

/* NVIDIA's command leaves a node as the device plugin expects it by default, with each GPU's UUID in a variable. A
 * stricter strategy is kept wherever an admin has chosen it, in our settings or in NVIDIA's. */
static enum pod_strategy expected_strategy(void)
{
    struct error error;
    struct settings ours;
    struct toml theirs;
    if (!settings_load(NULL, &ours, &error) || !toml_read(NVIDIA_SETTINGS_PATH, &theirs, &error))
        return STRATEGY_MOUNTS;
    if (ours.volume_mount_requests == CHOICE_YES ||
        toml_lists(&theirs, "accept-nvidia-visible-devices-as-volume-mounts", "true"))
        return STRATEGY_MOUNTS;
    if (ours.unprivileged_requests == CHOICE_NO ||
        toml_lists(&theirs, "accept-nvidia-visible-devices-envvar-when-unprivileged", "false"))
        return STRATEGY_CDI;
    const enum pod_strategy in_force = pod_strategy_read();
    return in_force == STRATEGY_UNSET ? STRATEGY_UUID : in_force;
}

/* The owner of a home can make any file in it a link to anything, so root runs the whole command again as that user.
 * Returns true, and does nothing, if the file is not in the home of another. */
static bool hand_to_owner(const char *file, const struct invocation *invocation, struct error *error)
{
    const uid_t owner = geteuid() == 0 ? rootless_docker_owner(file) : 0;
    if (owner == 0)
        return true;
    const struct passwd *account = getpwuid(owner);
    if (!account)
        return fail(error, "%s is in a folder of user %u, who has no account", file, owner);
    struct strings words = arguments_of(NVIDIA_CTK, "runtime", "configure", NULL);
    for (const struct option_spec *option = invocation->command->options; option->name; option++) {
        const char *value = equal(option->name, "config") ? file : option_value(invocation, option->name);
        if (value)
            PUSH(words, *value ? format("--%s=%s", option->name, value) : format("--%s", option->name));
    }
    PUSH(words, NULL);
    const char *const variables[] = {"PATH=" SYSTEM_PATH, format("HOME=%s", account->pw_dir), NULL};
    if (initgroups(account->pw_name, account->pw_gid) == 0 && setgid(account->pw_gid) == 0 && setuid(owner) == 0)
        execve(program_self(), (char *const *)words.items, (char *const *)variables);
    return fail_errno(error, "cannot run this as user %u", owner);
}

static enum status run_setup(const struct engine *engine, struct wiring_options options, bool dry_run)
{
    options.replace = true;
    struct strings words = wiring_arguments(engine, options);
    if (dry_run)
        PUSH(words, "--dry-run");
    fprintf(stderr, "gpu-hook stands in for " NVIDIA_CTK ", and runs `gpu-hook %s`\n",
            printable(join(words, " "), KIB));
    return command_run(words);
}

static enum status run(const struct invocation *invocation)
{
    struct error error;
    const struct engine *named = engine_by_name(or_else(option_value(invocation, "runtime"), "docker"));
    if (!named || !named->has_runtimes)
        return command_misused(invocation->command, "--runtime takes docker, containerd or crio; for another engine, "
                                                    "run `gpu-hook setup ENGINE`");
    const char *program = or_else(option_value(invocation, "nvidia-runtime-path"),
                                  or_else(option_value(invocation, "runtime-path"), NVIDIA_RUNTIME));
    if (!equal(or_else(option_value(invocation, "nvidia-runtime-name"), NVIDIA_RUNTIME_NAME), NVIDIA_RUNTIME_NAME) ||
        !equal(path_name(program), NVIDIA_RUNTIME))
        return command_misused(invocation->command,
                               "`gpu-hook setup` makes the runtime nvidia, and takes no other name or program for it");
    const char *file = option_value(invocation, "config");
    file = equal(file, "") ? NULL : path_absolute(file);
    const struct engine *engine = engine_meant(named, &file, false, &error);
    /* The caller may name a drop-in that does not exist yet, for NVIDIA's settings. That name is ignored, since setup
     * names its drop-ins itself. */
    if (engine && file && (!engine->settings_path || (ends_with(path_parent(file), ".d") && !is_regular_file(file)))) {
        file = NULL;
        engine = engine_meant(engine, &file, false, &error);
    }
    if (!engine)
        return command_misused(invocation->command, error.message);
    if (engine == &engine_docker && file && geteuid() != 0 && !path_within(file, "/etc"))
        engine = &engine_rootless_docker;
    if (engine == &engine_docker && !hand_to_owner(file, invocation, &error))
        return command_failed(&error);

    /* NVIDIA's command adds to what is there, while a set-up reverses each option that it is not given. */
    struct wiring earlier = {0};
    if (!wiring_open(engine, WIRING_DRY_RUN, &earlier, &error))
        earlier = (struct wiring){0}; /* setup will say why */
    struct wiring_options options = earlier.options;
    bool dry_run = false;
    if (!read_switch(invocation, "nvidia-set-as-default", &options.make_default) ||
        !read_switch(invocation, "set-as-default", &options.make_default) ||
        !read_switch(invocation, "cdi.enabled", &options.cdi) || !read_switch(invocation, "enable-cdi", &options.cdi) ||
        !read_switch(invocation, "dry-run", &dry_run))
        return command_misused(invocation->command, "a switch takes true or false");
    if (options.nri) {
        error_set(&error, false,
                  "%s is served through NRI, and handlers would take its place; if you want that, run `gpu-hook setup "
                  "--replace %s`. Nothing was changed",
                  engine->name, engine->name);
        return command_failed(&error);
    }
    options.file = or_else(file, options.file);
    const enum pod_strategy chosen = strategy_named(options.strategy), expected = expected_strategy();
    const bool bars_variables = expected == STRATEGY_MOUNTS || expected == STRATEGY_CDI;
    if (engine->kubernetes && (!earlier.recorded || (chosen >= STRATEGY_UUID && bars_variables)))
        options.strategy = expected == STRATEGY_MOUNTS ? NULL : strategy_name(expected);
    return run_setup(engine, options, dry_run);
}

NAMED_COMMAND(group, .name = NVIDIA_CTK " runtime", .operands = "configure",
              .summary = "`gpu-hook setup` wires an engine, and `" NVIDIA_CTK " runtime configure` runs it");

NAMED_COMMAND(
    configure, .name = NVIDIA_CTK " runtime configure", .operands = "",
    .summary = "Runs `gpu-hook setup --replace`, which has more options",
    .options = (const struct option_spec[]){{"runtime", "ENGINE", "docker (default), containerd or crio"},
                                            {"config", "FILE", "the engine's settings, if not the usual ones"},
                                            {"set-as-default", "[BOOL]", "make it the default runtime"},
                                            {"nvidia-set-as-default", "[BOOL]", "the same"},
                                            {"cdi.enabled", "[BOOL]", "switch CDI on"},
                                            {"enable-cdi", "[BOOL]", "the same"},
                                            {"dry-run", "[BOOL]", "show the change, and write nothing"},
                                            {"nvidia-runtime-name", "nvidia", "no other name is taken"},
                                            {"nvidia-runtime-path", "PATH",
                                             "no other program than " NVIDIA_RUNTIME " is taken"},
                                            {"runtime-path", "PATH", "the same"},
                                            {"drop-in-config", "FILE", "ignored: setup names its drop-in itself"},
                                            {"config-source", "SOURCE", "ignored"},
                                            {"executable-path", "PATH", "ignored"},
                                            {0}},
    .run = run);
