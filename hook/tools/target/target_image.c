#include "tools/target/target_image.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "tools/target/overlay_store.h"
#include "tools/target/program.h"

static const char *const engines[] = {"docker", "podman"};

/* The process that removes a container once this descriptor closes. */
struct cleanup {
    int fd;
    pid_t pid;
};

const char *engine_named(const char *word)
{
    EACH_IN_ARRAY (engine, engines)
        if (word && equal_nocase(trim(word), *engine))
            return *engine;
    return NULL;
}

/* `platform` is an option that chooses one, or NULL. */
static json_t *describe(const char *engine, const char *name, const char *platform, struct error *error)
{
    const char *text = program_output(platform ? WORDS(engine, "image", "inspect", platform, "--", name)
                                               : WORDS(engine, "image", "inspect", "--", name),
                                      error);
    if (!text)
        return NULL;
    json_t *description = json_array_get(json_loads(text, JSON_DECODE_INT_AS_REAL, NULL), 0);
    const char *id = json_string_at(description, "Id");
    if (id && *id != '-')
        return description;
    error_set(error, false, "%s: its description of the image has no Id", engine);
    return NULL;
}

static json_t *find_image(const char *name, const char **engine, struct error *error)
{
    struct strings causes = {0};
    EACH_IN_ARRAY (candidate, engines) {
        if (*engine && !equal(*engine, *candidate))
            continue;
        json_t *description = describe(*candidate, name, NULL, error);
        if (description) {
            *engine = *candidate;
            return description;
        }
        PUSH(causes, error->code == ENOENT ? format("%s is not installed", *candidate) : error->message);
    }
    error_set(error, false, "%s is no file or folder, and no engine has such an image; build or pull it first (%s)",
              name, join(causes, "; "));
    return NULL;
}

/* Docker's containerd store keeps a whole index, and describes this machine's platform unless it is asked for another.
 * A container is made from the index's id, with the option that "PlatformOption" then holds. */
static json_t *choose_platform(const char *engine, json_t *description, const char *architecture)
{
    const char *type = json_string_at(description, "Descriptor.mediaType");
    const char *option = format("--platform=linux/%s", architecture);
    if (!ends_with(type, ".index.v1+json") && !ends_with(type, ".manifest.list.v2+json"))
        return description;
    json_t *other = equal(json_string_at(description, "Architecture"), architecture)
                        ? NULL
                        : describe(engine, json_string_at(description, "Id"), option, &(struct error){0});
    if (other) {
        json_object_set(other, "Id", json_at(description, "Id"));
        json_object_set_new(other, "PlatformOption", json_string(option));
        description = other;
    }
    json_object_set_new(description, "MorePlatforms", json_true());
    return description;
}

/* Starts a process that removes the container when its pipe closes, so that nothing is left even if we are killed. */
static bool arrange_removal(const char *engine, const char *container, struct cleanup *cleanup, struct error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0 || (cleanup->pid = fork()) < 0)
        return fail_errno(error, "cannot start a process");
    if (cleanup->pid == 0) {
        setsid();
        close(ends[1]);
        while (read(ends[0], &(char){0}, 1) < 0 && errno == EINTR)
            continue;
        program_run(WORDS(engine, "rm", "--force", "--volumes", container), -1, error);
        _exit(STATUS_OK);
    }
    close(ends[0]);
    cleanup->fd = ends[1];
    return true;
}

/* Returns its id. The engine's command shares the cleanup's pipe, so that the removal waits for it if we are killed. */
static const char *create(const char *engine, const char *container, json_t *description, const struct cleanup *cleanup,
                          struct error *error)
{
    scoped_fd const int inherited = dup(cleanup->fd);
    if (inherited < 0) {
        error_set(error, true, "cannot run %s", engine);
        return NULL;
    }
    return program_output(WORDS(engine, "create", "--name", container, "--network", "none", "--entrypoint",
                                "/never-started", or_else(json_string_at(description, "PlatformOption"), "--"),
                                json_string_at(description, "Id")),
                          error);
}

static bool unpack_export(const char *engine, const char *container, struct unpack_input input,
                          struct supplier supplier, struct image_server *server, struct error *error)
{
    int ends[2];
    struct program export;
    if (pipe2(ends, O_CLOEXEC) < 0)
        return fail_errno(error, "cannot create a pipe");
    fcntl(ends[0], F_SETPIPE_SZ, (int)MIB);
    const bool started = program_start(WORDS(engine, "export", container), -1, ends[1], &export, error);
    close(ends[1]);
    supplier.state = &ends[0];
    input.source = SOURCE_EXPORT;
    const bool unpacked = started && image_server_from_layers(input, &supplier, server, error);
    close_fd(&ends[0]);

    /* When the export or the unpacking fails, the other fails too, so both errors are reported. */
    struct error from_engine;
    if (!started || program_finish(&export, &from_engine))
        return unpacked;
    return unpacked ? fail(error, "%s", from_engine.message)
                    : fail(error, "%s; %s", error->message, from_engine.message);
}

static bool read_through_container(const char *name, const char *engine, json_t *description, struct unpack_input input,
                                   struct image_server *server, struct error *error)
{
    uint64_t suffix;
    struct cleanup cleanup;
    if (getrandom(&suffix, sizeof suffix, 0) < 0)
        return fail_errno(error, "cannot choose a container's name");
    const char *container = format("gpu-hook-%016" PRIx64, suffix);
    if (!arrange_removal(engine, container, &cleanup, error))
        return false;
    const struct supplier supplier = {supply_descriptor, NULL, format("copying %s", name),
                                      (uint64_t)json_number_value(json_at(description, "Size"))};
    const char *id = create(engine, container, description, &cleanup, error);
    const bool copied = id && (overlay_store_serve_through(engine, description, trim(id), server) ||
                               unpack_export(engine, container, input, supplier, server, error));
    close(cleanup.fd);
    TEMP_FAILURE_RETRY(waitpid(cleanup.pid, NULL, 0));
    return copied || fail_within(error, "cannot copy the image %s", name);
}

json_t *engine_image_read(const char *name, const char *engine, struct unpack_input input, struct image_server *server,
                          struct error *error)
{
    json_t *description = find_image(name, &engine, error);
    if (!description)
        return NULL;
    description = choose_platform(engine, description, input.architecture);
    return overlay_store_serve(engine, description, server) ||
                   read_through_container(name, engine, description, input, server, error)
               ? description
               : NULL;
}
