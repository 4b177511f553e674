#include "tools/doctor/test_run.h"
#include "root/request/device_lists.h"
#include "root/request/origins.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/selinux.h"
#include "model/capability.h"
#include "tools/doctor/inside.h"
#include "tools/doctor/step.h"
#include "tools/doctor/test_image.h"
#include "tools/engine/cdi.h"
#include "tools/engine/engines.h"
#include "tools/tree.h"

#define ASK_FOR_ALL "NVIDIA_VISIBLE_DEVICES=all"

enum {
    POLL_US = 200 * 1000,
    MOST_POLLS = 1500,
    MOST_IMAGE_POLLS = 50,
    NETWORK_OF_NODE = 2 /* CRI's NamespaceMode */
};

static const struct {
    const char *engine, *socket;
} sockets[] = {
    {"containerd", "/run/containerd/containerd.sock"},
    {"crio", "/run/crio/crio.sock"},
    {"k3s", "/run/k3s/containerd/containerd.sock"},
    {"rke2", "/run/k3s/containerd/containerd.sock"},
    {"k0s", "/run/k0s/containerd.sock"},
    {"microk8s", "/var/snap/microk8s/common/run/containerd.sock"},
};

struct run {
    const struct engine *engine;
    const struct host *host;
    const struct settings *settings;
    const char *folder, *name, *image, *archive;
    struct findings *findings;
    struct strings *notes;
};

static volatile sig_atomic_t interrupted;

static void note_interrupt(int number)
{
    interrupted = number;
}

static void conclude(const struct run *run, const char *route, const char *printed, const struct error *error)
{
    struct findings findings = {0};
    const bool with_cuda =
        run->host->driver.state == DRIVER_READY && (run->settings->allowed_capabilities & CAN_COMPUTE);
    /* Debian's policy keeps any container from writing to the pipes of an engine that a shell started. */
    if (equal(printed, "") && equal(selinux_mode(), "enforcing"))
        findings_add(&findings,
                     (struct finding){
                         .id = "not-checked",
                         .severity = SEVERITY_WARNING,
                         .summary = format(
                             "a test container started %s, but its report was lost, so its GPU was not checked", route),
                         .need = "an SELinux policy that lets a container write to its engine's pipes",
                         .fix = "look for a denial of container_t on a fifo_file in the audit log, or in `dmesg`",
                     });
    else if (printed)
        inside_judge(run->host, with_cuda, printed, route, &findings);
    else
        findings_add(&findings, run_failed(route, error->message));
    EACH (finding, findings)
        findings_add(run->findings, *finding);
    if (!findings.count)
        PUSH(*run->notes,
             format("A container started %s gets its GPU%s.", route, with_cuda ? ", and CUDA starts in it" : ""));
}

static void note_leftover(const struct run *run, const char *what, const struct error *error)
{
    findings_add(run->findings, (struct finding){
                                    .id = "run-leftover",
                                    .severity = SEVERITY_WARNING,
                                    .summary = format("%s, which was made for the test, could not be removed: %s", what,
                                                      error->message),
                                    .fix = format("remove %s yourself", what),
                                });
}

/* Docker before 25 has no CDI, and a later one may have it switched off. */
static bool docker_has_cdi(void)
{
    const char *folders = step(&(struct error){0}, "docker", "info", "--format", "{{json .CDISpecDirs}}", NULL);
    return folders && strchr(folders, '/');
}

/* Each way of asking that the set-up and the settings allow. */
static struct strings routes_of(const struct run *run)
{
    const bool docker = run->engine == &engine_docker;
    const bool by_variable = run->settings->unprivileged_requests != CHOICE_NO;
    struct strings routes = {0};
    if (docker)
        PUSH(routes, "--gpus all");
    if (by_variable)
        PUSH(routes, docker ? "--runtime " RUNTIME_NAME " --env " ASK_FOR_ALL : "--env " ASK_FOR_ALL);
    if (docker ? is_regular_file(CDI_SPEC_PATH) && docker_has_cdi() : !by_variable || is_regular_file(CDI_SPEC_PATH))
        PUSH(routes, "--device " CDI_KIND "=all");
    return routes;
}

/* A client can be set to use the engine of another machine, where a run proves nothing of this one. */
static void note_remote_engine(const struct run *run)
{
    const char *printed = run->engine == &engine_docker ? step(&(struct error){0}, "docker", "context", "inspect",
                                                               "--format", "{{.Endpoints.docker.Host}}", NULL)
                                                        : getenv("CONTAINER_HOST");
    const char *address = trim(or_else(printed, ""));
    if (strstr(address, "://") && !starts_with(address, "unix://"))
        findings_add(
            run->findings,
            (struct finding){
                .id = "not-checked",
                .severity = SEVERITY_WARNING,
                .summary = format(
                    "part of the check was left out: %s reaches its engine over the network, so the test containers "
                    "may have run on another machine",
                    run->engine->name),
                .fix = "unset DOCKER_HOST or CONTAINER_HOST, or use Docker's default context, and run this again",
            });
}

static void run_by_command(const struct run *run)
{
    const char *program = run->engine->name;
    struct error error;
    note_remote_engine(run);
    if (!step(&error, program, "load", "--input", run->archive, NULL)) {
        conclude(run, format("from %s", program), NULL, &error);
        return;
    }
    const struct strings routes = routes_of(run);
    EACH (route, routes) {
        const char *line = format("%s run --rm --network none --name %s %s %s", program, run->name, *route, run->image);
        error.message = "interrupted";
        const char *printed = interrupted ? NULL : step_with(split(line, " "), &error);
        conclude(run, format("with `%s run %s`", program, *route), printed, &error);
        if (!printed) /* a client that was stopped leaves its container running */
            step(&error, program, "rm", "--force", run->name, NULL);
    }
    if (!step(&error, program, "rmi", run->image, NULL))
        note_leftover(run, format("the image %s", run->image), &error);
}

/* The container asks for GPUs in the way that the device plugin's strategy makes a pod ask. Under the CDI strategy,
 * which needs the plugin's own spec, it asks as the plugin's own pod does. */
static json_t *container_config(const struct run *run)
{
    json_t *config = json_pack("{s:{s:s}, s:{s:s}, s:s}", "metadata", "name", "doctor", "image", "image", run->image,
                               "log_path", "doctor.log");
    const enum pod_strategy strategy = pod_strategy_read();
    const bool by_mount = strategy != STRATEGY_ENV && mounts_count(run->settings, strategy);
    if (by_mount)
        json_object_set_new(config, "mounts",
                            json_pack("[{s:s, s:s}]", "container_path", "/var/run/nvidia-container-devices/all",
                                      "host_path", "/dev/null"));
    else
        json_object_set_new(config, "envs", json_pack("[{s:s, s:s}]", "key", "NVIDIA_VISIBLE_DEVICES", "value", "all"));
    const bool needs_privilege = !by_mount && pod_trust(run->settings, strategy) != TRUST_ANY;
    json_object_set_new(config, "linux",
                        json_pack("{s:{s:{s:i}, s:{s:o}}}", "security_context", "namespace_options", "network",
                                  NETWORK_OF_NODE, "capabilities", "add_capabilities",
                                  needs_privilege ? json_pack("[s]", "SYS_ADMIN") : json_array()));
    return config;
}

/* Under its systemd driver containerd needs a slice for a parent, and CRI-O under cgroupfs rejects one. */
static json_t *pod_config(const struct run *run)
{
    const bool needs_slice = run->engine != &engine_crio && is_directory("/run/systemd/system");
    return json_pack("{s:{s:s, s:s, s:s}, s:s, s:{s:s, s:{s:{s:i}}}}", "metadata", "name", run->name, "namespace",
                     "gpu-hook", "uid", run->name, "log_directory", run->folder, "linux", "cgroup_parent",
                     needs_slice ? "system.slice" : "", "security_context", "namespace_options", "network",
                     NETWORK_OF_NODE);
}

#define CRICTL(error, ...)                                                                                             \
    step(error, "crictl", "--runtime-endpoint", endpoint, "--image-endpoint", endpoint, "--timeout", "2m",             \
         __VA_ARGS__, NULL)

static const char *run_in_pod(const struct run *run, const char *endpoint, const char *pod, struct error *error)
{
    const char *created = CRICTL(error, "create", "--no-pull", pod, path_join(run->folder, "container.json"),
                                 path_join(run->folder, "pod.json"));
    const char *id = created ? trim(created) : NULL;
    if (!id || !CRICTL(error, "start", id))
        return NULL;
    for (int i = 0; i < MOST_POLLS && !interrupted; i++) {
        const char *status = CRICTL(error, "inspect", "--output", "json", id);
        if (!status)
            return NULL;
        if (equal(json_string_at(json_loads(status, JSON_DECODE_INT_AS_REAL, NULL), "status.state"),
                  "CONTAINER_EXITED"))
            return CRICTL(error, "logs", id);
        usleep(POLL_US);
    }
    error_set(error, false, "the container did not end");
    return NULL;
}

/* CRI cannot import an image. CRI-O shares Podman's store. */
static bool import_image(const struct run *run, const char *socket, const char *endpoint, struct error *error)
{
    if (!save_json(path_join(run->folder, "pod.json"), pod_config(run), error) ||
        !save_json(path_join(run->folder, "container.json"), container_config(run), error) || !CRICTL(error, "version"))
        return false;
    if (!(run->engine == &engine_crio ? step(error, "podman", "load", "--input", run->archive, NULL)
                                      : step(error, "ctr", "--address", socket, "--namespace", "k8s.io", "images",
                                             "import", "--no-unpack", run->archive, NULL)))
        return false;
    /* containerd's CRI plugin learns of the image a moment later. */
    for (int i = 0; i < MOST_IMAGE_POLLS && !CRICTL(error, "inspecti", run->image); i++)
        usleep(POLL_US);
    return true;
}

static void run_through_cri(const struct run *run, const char *socket)
{
    const char *endpoint = format("unix://%s", socket);
    struct error error;
    struct wiring wiring;
    const bool nri = wiring_open(run->engine, WIRING_CHECK, &wiring, &error) && wiring.options.nri;
    const char *route =
        format("in a pod of %s's %s", run->engine->name, nri ? "default handler" : "handler " RUNTIME_NAME);
    if (!import_image(run, socket, endpoint, &error)) {
        conclude(run, route, NULL, &error);
        return;
    }
    const char *made = CRICTL(&error, "runp", "--runtime", nri ? "" : RUNTIME_NAME, path_join(run->folder, "pod.json"));
    const char *pod = made ? trim(made) : NULL;
    conclude(run, route, pod ? run_in_pod(run, endpoint, pod, &error) : NULL, &error);
    if (pod && !CRICTL(&error, "rmp", "--force", pod))
        note_leftover(run, format("the pod %s", run->name), &error);
    if (!CRICTL(&error, "rmi", run->image))
        note_leftover(run, format("the image %s", run->image), &error);
}

void test_run(const struct engine *engine, const struct host *host, const struct settings *settings,
              struct findings *findings, struct strings *notes)
{
    static const int stops[] = {SIGINT, SIGTERM, SIGHUP};
    EACH_IN_ARRAY (number, stops)
        sigaction(*number, &(struct sigaction){.sa_handler = note_interrupt, .sa_flags = SA_RESTART}, NULL);
    struct run run = {engine, host, settings, .findings = findings, notes};
    struct error error;
    run.folder = mkdtemp(path_join(or_else(path_real(getenv("TMPDIR")), "/tmp"), "gpu-hook-doctor-XXXXXX"));
    if (!run.folder) {
        error_set(&error, true, "cannot make a temporary folder");
        conclude(&run, format("from %s", engine->name), NULL, &error);
        return;
    }
    run.name = path_name(run.folder);
    run.image = format("localhost/gpu-hook-doctor:%s", after(run.name, "gpu-hook-doctor-"));
    run.archive = test_image_make(run.folder, run.image, &error);
    const char *socket = NULL;
    EACH_IN_ARRAY (known, sockets)
        socket = equal(known->engine, engine->name) ? known->socket : socket;
    if (!run.archive)
        conclude(&run, format("from %s", engine->name), NULL, &error);
    else if (socket)
        run_through_cri(&run, socket);
    else
        run_by_command(&run);
    if (!tree_remove(run.folder, &error))
        note_leftover(&run, run.folder, &error);
}
