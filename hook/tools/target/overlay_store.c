#include "tools/target/overlay_store.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "tools/engine/daemon.h"
#include "tools/target/program.h"

static int podmans_user_namespace(void)
{
    int to[2], from[2], namespace_fd = -1;
    struct program shell;
    struct error error;
    if (pipe2(to, O_CLOEXEC) < 0 || pipe2(from, O_CLOEXEC) < 0)
        return -1;
    const bool started =
        program_start(WORDS("podman", "unshare", "sh", "-c", "echo $$; read line"), to[0], from[1], &shell, &error);
    close(to[0]);
    close(from[1]);
    char pid[32] = "";
    if (started && TEMP_FAILURE_RETRY(read(from[0], pid, sizeof pid - 1)) > 0)
        namespace_fd = open(format("/proc/%s/ns/user", trim(pid)), O_RDONLY | O_CLOEXEC);
    close(to[1]);
    close(from[0]);
    if (started)
        program_finish(&shell, &error);
    return namespace_fd;
}

/* A rootless store holds files of the user's subordinate ids. Only the engine's user namespace can read those, and
 * shows each file's owner as a container sees it. */
static int engines_user_namespace(const char *engine)
{
    if (equal(engine, "podman"))
        return podmans_user_namespace();
    const daemon_list own = daemons_of_user(geteuid(), "dockerd");
    return own.count ? open(format("/proc/%d/ns/user", own.items[0].pid), O_RDONLY | O_CLOEXEC) : -1;
}

static struct strings graph_driver_layers(json_t *description)
{
    const char *top = json_string_at(description, "GraphDriver.Data.UpperDir");
    if (!starts_with(json_string_at(description, "GraphDriver.Name"), "overlay") || !top)
        return (struct strings){0};
    return split(format("%s:%s", top, or_else(json_string_at(description, "GraphDriver.Data.LowerDir"), "")), ":");
}

/* Docker's builder keeps the upper folder of a step as its layer. If overlayfs has metacopy or redirect_dir on by
 * default, an entry of such a layer may only point to a file or a folder below it, which our reader does not follow. */
static bool layers_may_point_below(const char *engine)
{
    return equal(engine, "docker") && (starts_with(file_text("/sys/module/overlay/parameters/metacopy", KIB), "Y") ||
                                       starts_with(file_text("/sys/module/overlay/parameters/redirect_dir", KIB), "Y"));
}

static bool serve_layers(const char *engine, json_t *description, struct strings layers, struct image_server *server)
{
    if (!layers.count || layers.count != json_array_size(json_at(description, "RootFS.Layers")) ||
        layers_may_point_below(engine))
        return false;
    /* Under composefs, a layer's folder holds objects by their digests. */
    EACH (layer, layers)
        if (**layer != '/' || is_directory(path_join(path_parent(*layer), "composefs-data")))
            return false;
    scoped_fd const int namespace_fd = geteuid() != 0 ? engines_user_namespace(engine) : -1;
    return image_server_from_folders((struct folders_input){.folders = layers, true, namespace_fd}, server,
                                     &(struct error){0});
}

bool overlay_store_serve(const char *engine, json_t *description, struct image_server *server)
{
    return serve_layers(engine, description, graph_driver_layers(description), server);
}

/* Docker says where its containerd listens from release 27 on. Before that, it is its own or the system's. */
static const char *containerd_address(void)
{
    const char *own = "/run/docker/containerd/containerd.sock";
    const char *reported =
        program_output(WORDS("docker", "info", "--format", "{{.Containerd.Address}}"), &(struct error){0});
    if (starts_with(reported, "/"))
        return trim(reported);
    return access(own, F_OK) == 0 ? own : "/run/containerd/containerd.sock";
}

bool overlay_store_serve_through(const char *engine, json_t *description, const char *container_id,
                                 struct image_server *server)
{
    const char *driver = json_string_at(description, "GraphDriver.Name");
    if (!equal(engine, "docker") || geteuid() != 0 || (driver && *driver && !equal(driver, "overlayfs")))
        return false;
    const char *address = containerd_address();
    if (access(address, W_OK) < 0)
        return false;
    /* It prints the command that would mount the container's root, and mounts nothing. */
    const char *command = program_output(WORDS("ctr", "--address", address, "--namespace", "moby", "snapshots",
                                               "--snapshotter", "overlayfs", "mounts", "/", container_id),
                                         &(struct error){0});
    struct strings layers = split(last_of(values_after(split(command, ",\n"), "lowerdir=")), ":");
    /* The top one is Docker's own, with /.dockerenv and the like, and goes with the container. */
    return layers.count &&
           serve_layers(engine, description, (struct strings){layers.items + 1, layers.count - 1}, server);
}
