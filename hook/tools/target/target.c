#include "tools/target/target.h"
#include "tools/target/command_words.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/file.h"
#include "confined/sandbox.h"
#include "model/request.h"
#include "root/start/handle.h"
#include "tools/target/target_image.h"

/* "linux/arm64/v8", or only its middle. The variant is passed over, since none changes what a GPU needs. */
static const struct processor *parse_platform(const char *text)
{
    const struct strings parts = split(text, "/");
    const size_t first = parts.count > 1 && equal_nocase(parts.items[0], "linux");
    return parts.count > first && parts.count <= 2 * first + 1 ? processor_named(parts.items[first]) : NULL;
}

/* A whole number and a unit: 500M, 200G, 200 GiB, 1TB. All are powers of 1024. */
static bool parse_size(const char *text, uint64_t *bytes)
{
    static const char units[] = "mgt";
    const size_t digits = strspn(text, DIGITS);
    const char *unit = trim(text + digits), *place = *unit ? strchr(units, tolower((unsigned char)*unit)) : NULL;
    if (!place || !parse_number(copy_part(text, digits), 1000000, bytes) || !*bytes)
        return false;
    *bytes *= (uint64_t)MIB << (10 * (place - units));
    return !unit[1] || equal_nocase(unit + 1, "b") || equal_nocase(unit + 1, "ib");
}

enum status target_read_options(const struct invocation *invocation, struct target_options *options)
{
    const char *engine = option_value(invocation, "engine"), *platform = option_value(invocation, "platform"),
               *size = option_value(invocation, "max-size");
    *options = (struct target_options){.env = option_values(invocation, "env"),
                                       .command = option_value(invocation, "command"),
                                       .engine = engine_named(engine),
                                       .processor = parse_platform(platform),
                                       .cached = !option_value(invocation, "no-cache"),
                                       .cache_folder = option_value(invocation, "cache-dir")};
    const char *problem = NULL;
    EACH (variable, options->env)
        if (!strchr(*variable, '=') || **variable == '=')
            problem = format("--env takes NAME=VALUE, not \"%s\"", *variable);
    const struct strings waived = option_values(invocation, "ignore");
    EACH (typed, waived) {
        const char *pattern = trim(*typed);
        if (!*pattern || (strchr(pattern, '/') && !strchr("/*", *pattern)))
            problem = format(
                "--ignore takes a finding's id, or a path in the image that starts with / or *, not \"%s\"", *typed);
        PUSH(options->waived, pattern);
    }
    struct error error;
    if (options->command && !command_words(options->command, &options->args, &error))
        problem = format("--command: %s", error.message);
    if (equal(options->cache_folder, ""))
        problem = "--cache-dir takes a folder, and was given an empty name";
    if (engine && !options->engine)
        problem = format("--engine takes docker or podman, not \"%s\"", engine);
    if (platform && !options->processor)
        problem = format("--platform takes linux/amd64 or linux/arm64, not \"%s\"", platform);
    if (size && !parse_size(trim(size), &options->most_bytes))
        problem = format("--max-size takes a size such as 500M or 200G, not \"%s\"", size);
    return problem ? command_misused(invocation->command, problem) : STATUS_OK;
}

/* A root file system may hold a config.json of its own, as a model's does. */
static bool looks_like_root(const char *folder)
{
    const struct strings usual = split("bin etc lib opt usr", " ");
    struct stat status;
    EACH (name, usual)
        if (lstat(path_join(folder, *name), &status) == 0)
            return true;
    return false;
}

static bool is_bundle(const char *folder)
{
    const char *config = path_join(folder, "config.json");
    return !looks_like_root(folder) ||
           json_at(json_read_object(config, CONFIG_MOST_BYTES, JSON_DECODE_INT_AS_REAL, &(struct error){0}),
                   "ociVersion");
}

/* `settings` is an image's Config, or NULL. */
static bool container_of_root(const char *name, const char *rootfs, json_t *settings, struct container *container,
                              struct error *error)
{
    struct strings env = json_to_strings(json_at(settings, "Env"));
    struct strings args = json_to_strings(json_at(settings, "Entrypoint"));
    const struct strings command = json_to_strings(json_at(settings, "Cmd"));
    const char *cwd = json_string_at(settings, "WorkingDir");
    PUSH(env, "NVIDIA_VISIBLE_DEVICES=all");
    EACH (word, command)
        PUSH(args, *word);
    json_t *config = json_pack("{s:{s:o, s:o, s:s}}", "process", "env", json_from_strings(env), "args",
                               json_from_strings(args), "cwd", cwd && *cwd ? cwd : "/");
    if (!container_from_config(config, name, container, error))
        return false;
    const char *folder;
    json_t *unused;
    json_object_foreach (json_at(settings, "Volumes"), folder, unused)
        if (*folder == '/')
            PUSH(container->mounts, {folder});
    container->rootfs = rootfs;
    container->image_user = json_string_at(settings, "User");
    container->is_bare_image = true;
    PUSH(container->given, VISIBLE_DEVICES);
    container->privileged = true; /* so that the request counts whatever the settings say of variables */
    return true;
}

static bool is_python_environment(const char *folder)
{
    return (is_regular_file(path_join(folder, "pyvenv.cfg")) || is_directory(path_join(folder, "conda-meta"))) &&
           !is_directory(path_join(folder, "proc"));
}

/* A Python environment's links and libraries lead out into this machine, so this machine's root stands for the
 * image. */
static bool container_of_environment(const char *folder, const struct stat *status, struct container *container,
                                     struct error *error)
{
    if (!container_of_root(folder, "/", NULL, container, error))
        return false;
    container->scan.folder = or_else(path_real(folder), folder);
    PUSH(container->args, path_join(container->scan.folder, "bin/python"));
    container->user = (struct credentials){.uid = status->st_uid, .gid = status->st_gid};
    return true;
}

static bool open_lone_file(const char *name, struct target *target, struct error *error)
{
    Elf64_Ehdr header = {0};
    target->lone_file = name;
    if ((target->fd = file_open_regular(name, error)) < 0)
        return false;
    if (pread(target->fd, &header, sizeof header, 0) == 0)
        return fail(error, "%s is empty; did the command that wrote it fail?", name);
    if (memcmp(header.e_ident, UTF16_MARK, strlen(UTF16_MARK)) == 0)
        return fail(
            error, "%s is UTF-16 text, which PowerShell's > makes even of an archive; use `docker save -o FILE`", name);
    /* A bare fat binary is for no processor. */
    const struct processor *asked = target->processor, *found = memcmp(header.e_ident, ELFMAG, SELFMAG) == 0
                                                                    ? processor_of_machine(header.e_machine)
                                                                    : NULL;
    if (asked && found && asked != found)
        return fail(error, "%s is for linux/%s, and not for linux/%s", name, found->oci_name, asked->oci_name);
    target->processor = found;
    return container_of_root(name, NULL, NULL, &target->container, error);
}

static bool open_path(const char *name, const struct stat *status, const struct processor *preferred,
                      struct target *target, struct error *error)
{
    if (S_ISREG(status->st_mode) && !equal(path_name(name), "config.json"))
        return open_lone_file(name, target, error);
    /* A folder does not say which processor it is for. Only the programs for the host's own count. */
    target->platforms = target->processor ? PLATFORMS_ONE : PLATFORMS_MORE;
    target->processor = preferred;
    if (is_python_environment(name))
        return container_of_environment(name, status, &target->container, error);
    if (S_ISDIR(status->st_mode) && !is_bundle(name))
        return container_of_root(name, name, NULL, &target->container, error);
    if (is_regular_file(path_join(name, "manifest.json")) && !is_regular_file(path_join(name, "config.json")))
        return fail(error,
                    "%s is an image, but no OCI layout; check the archive that it was unpacked from, or convert it "
                    "with `skopeo copy dir:%s oci:FOLDER`",
                    name, name);
    if (S_ISDIR(status->st_mode) && access(path_join(name, "config.json"), F_OK) < 0 && errno == ENOENT)
        return fail(error,
                    "%s is no root file system, OCI layout or Python environment, nor a bundle, since there is no %s",
                    name, path_join(name, "config.json"));
    if ((target->is_bundle = S_ISDIR(status->st_mode) || equal(path_name(name), "config.json")))
        return container_from_bundle(S_ISDIR(status->st_mode) ? name : path_parent(name), &target->container, error);
    return fail(error, "%s is not a bundle, a root file system or an image's name, nor a regular file", name);
}

/* `description` has the members of `docker inspect`, or is NULL after a failure. */
static bool take_image(const char *name, json_t *description, struct target *target, struct error *error)
{
    if (!description)
        return false;
    const char *os = json_string_at(description, "Os"), *architecture = json_string_at(description, "Architecture");
    const struct processor *asked = target->processor, *found = processor_named(architecture);
    os = os && *os ? os : "linux";
    if (architecture && *architecture) {
        if (!equal(os, "linux") || !found || (asked && asked != found))
            return fail(error, "%s has an image for %s/%s, and none for %s", name, os, architecture,
                        asked ? format("linux/%s", asked->oci_name) : "linux/amd64 or linux/arm64");
        target->processor = found;
    }
    if (asked || !json_is_true(json_at(description, "MorePlatforms")))
        target->platforms = PLATFORMS_ONE;
    else if (json_is_true(json_at(description, "Piped")))
        target->platforms = PLATFORMS_PIPED;
    else
        target->platforms = PLATFORMS_MORE;
    return container_of_root(name, NULL, json_at(description, "Config"), &target->container, error);
}

/* No image's name starts with a sign or ends as an archive's does. */
static bool is_surely_a_path(const char *name)
{
    const struct strings endings = split(".tar .tgz .tar.gz .tar.zst", " ");
    EACH (ending, endings)
        if (ends_with(name, *ending))
            return true;
    return !isalnum((unsigned char)*name);
}

static bool open_by_kind(const struct target_options *options, const char *name, struct unpack_input input,
                         struct target *target, struct error *error)
{
    struct stored_image stored;
    struct stat status;
    const char *in_docker = after(name, "docker-daemon:"), *in_podman = after(name, "containers-storage:");
    const char *engine = options->engine;
    if (in_docker)
        engine = "docker";
    else if (in_podman)
        engine = "podman";
    if (engine) {
        name = or_else(in_docker, or_else(in_podman, name));
        if (!isalnum((unsigned char)*name))
            return fail(error, "\"%s\" is not an image's name", name);
    } else if (stored_image_named(name, &stored)) {
        /* A registry that lacks one platform fails to open, and may yet have another. */
        target->platforms = stored.source == SOURCE_REGISTRY && !options->processor ? PLATFORMS_MORE : PLATFORMS_ONE;
        target->stored = stored;
        target->input = input;
        target->server.layers = options->cached ? layer_supply_new(options->cache_folder, options->most_bytes) : NULL;
        target->summary = stored_image_read(&stored, input, &target->server, error);
        return target->summary ? take_image(name, target->summary, target, error)
                               : fail_within(error, "cannot read %s", name);
    } else if (stat(name, &status) == 0) {
        return open_path(name, &status, processor_named(input.architecture), target, error);
    } else if (is_surely_a_path(name)) {
        return fail_errno(error, "cannot open %s", name);
    }
    return take_image(name, engine_image_read(name, engine, input, &target->server, error), target, error);
}

bool target_open(const struct target_options *options, const char *name, struct processor_choice choice,
                 struct target *target, struct error *error)
{
    *target = (struct target){.processor = options->processor, .fd = -1};
    if (options->processor || !choice.preferred)
        choice =
            (struct processor_choice){options->processor ? options->processor : image_processor, options->processor};
    const struct unpack_input input = {
        .architecture = choice.preferred->oci_name, choice.no_other, options->most_bytes};
    if (!open_by_kind(options, name, input, target, error))
        return false;
    target->container.scan.folder = or_else(target->container.scan.folder, "/");
    target->container.scan.waived = options->waived;
    EACH (variable, options->env) {
        PUSH(target->container.env, *variable);
        PUSH(target->container.given, copy_part(*variable, strcspn(*variable, "=")));
    }
    if (options->command)
        target->container.args = options->args;
    return true;
}

static bool try_sandbox(const void *sandbox, __attribute__((unused)) struct bytes *answer, struct error *error)
{
    return sandbox_enter(sandbox, error);
}

/* A start's own sandbox is the faster, but it takes mounts and a chroot, which a default container does not allow. */
int target_reach(struct target *target, struct error *error)
{
    struct container_handle handle;
    struct statvfs system;
    if (target->server.child.pid || target->fd >= 0)
        return target->fd >= 0 ? target->fd : target->server.channel;
    if (!container_open(&target->container, &handle, error))
        return -1;
    target->fd = handle.root_fd;
    /* Any other root stands for an image, which an engine puts under a writable layer. */
    target->root_read_only = target->is_bundle && fstatvfs(target->fd, &system) == 0 && (system.f_flag & ST_RDONLY);
    const struct sandbox sandbox = {.root_fd = target->fd, .process_fd = -1, .user = target->container.user};
    const struct child_job trial = {try_sandbox, &sandbox, TARGET_TIMEOUT_MS, 64 * KIB, {target->fd}};
    if (child_run(&trial, &(struct bytes){0}, error))
        return target->fd;
    close(target->fd);
    target->fd = -1;
    struct folders_input input = {.user_namespace = -1, target->container.user};
    PUSH(input.folders, target->container.rootfs);
    return image_server_from_folders(input, &target->server, error) ? target->server.channel : -1;
}

bool target_lacked_content(struct target *target)
{
    return target->server.layers && layer_supply_drop_lacking(target->server.layers);
}

bool target_read_again(struct target *target, struct error *error)
{
    image_server_end(&target->server);
    const json_t *summary = stored_image_read(&target->stored, target->input, &target->server, error);
    return summary && (json_equal(summary, target->summary) || fail(error, "it changed while it was being read"));
}

void target_close(struct target *target)
{
    close_fd(&target->fd);
    target->fd = -1;
    image_server_end(&target->server);
    if (target->server.layers)
        layer_supply_end(target->server.layers);
}
