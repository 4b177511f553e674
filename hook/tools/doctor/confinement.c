#include "tools/doctor/confinement.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/file.h"
#include "base/selinux.h"
#include "base/spawn.h"
#include "base/write.h"
#include "root/start/register.h"
#include "root/start/tally.h"
#include "tools/engine/engines.h"
#include "tools/engine/selinux_module.h"

enum {
    MOST_NAMED = 4
};

/* Files of one label that are used in one way, so that one answers for all. */
struct group {
    const char *use; /* "open", "load", "run" or "read" */
    const char *label;
    struct strings paths;
};

struct groups {
    struct group *items;
    size_t count;
};

static bool may_run(const char *path)
{
    pid_t pid;
    const char *const argv[] = {path, "--version", NULL};
    const int code = posix_spawn(&pid, path, NULL, NULL, (char *const *)argv, environ);
    if (!code && kill(pid, SIGKILL) == 0)
        waitpid(pid, NULL, 0);
    return code != EACCES;
}

bool confinement_allows(const char *attempt)
{
    uint64_t file;
    /* Where the domain may not even call ioctl on a file, the kernel has put /dev/null in the descriptor's place. */
    if (!parse_number(after(strchr(attempt, ':'), ":"), INT_MAX, &file) || !(fcntl((int)file, F_GETFL) & O_PATH))
        return false;
    const char *path = format("/proc/self/fd/%d", (int)file);
    if (starts_with(attempt, "run:"))
        return may_run(path);
    scoped_fd const int fd = open(path, (starts_with(attempt, "open:") ? O_RDWR : O_RDONLY) | O_CLOEXEC);
    if (fd < 0)
        return errno != EACCES;
    return !starts_with(attempt, "load:") || mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0) != MAP_FAILED ||
           errno != EACCES;
}

static const char *label_of(const char *path)
{
    char *label = allocate(KIB, 1);
    return getxattr(path, SELINUX_ATTRIBUTE, label, KIB - 1) > 0 ? label : NULL;
}

/* What a file's mode denies to us is not SELinux's doing. */
static void add(struct groups *groups, const char *use, const char *path)
{
    const char *label = label_of(path);
    if (!label || access(path, equal(use, "open") ? R_OK | W_OK : equal(use, "run") ? X_OK : R_OK) < 0)
        return;
    EACH (group, *groups) {
        if (equal(group->use, use) && equal(group->label, label)) {
            strings_add_once(&group->paths, path);
            return;
        }
    }
    PUSH(*groups, {use, label, arguments_of(path, NULL)});
}

/* The nodes of a feature, such as InfiniBand's, are not a GPU's, and our module leaves them to the admin. */
static struct groups what_containers_get(const struct host *host)
{
    struct groups groups = {0};
    EACH (node, host->nodes)
        if (!node->feature)
            add(&groups, "open", node->source);
    EACH (file, host->driver.files) {
        if (file->kind == FILE_LIBRARY || file->kind == FILE_LIBRARY32)
            add(&groups, "load", file->path);
        else if (file->kind == FILE_PROGRAM)
            add(&groups, "run", file->path);
        else if (file->kind == FILE_DATA)
            add(&groups, "read", file->path);
    }
    return groups;
}

static const char *some_of(struct strings paths)
{
    const size_t count = paths.count;
    if (count <= MOST_NAMED)
        return join(paths, ", ");
    paths.count = MOST_NAMED - 1;
    return format("%s and %zu more", join(paths, ", "), count - paths.count);
}

static const char *shell_quoted(const char *word)
{
    const char *text = "";
    for (; *word; word++)
        text = format("%s%s%c", text, strchr(" !\"#$&'()*;<>?[\\]`{|}", *word) ? "\\" : "", *word);
    return text;
}

static const char *operands_for(struct strings paths)
{
    struct strings operands = {0};
    EACH (path, paths)
        strings_add_once(&operands, paths.count <= MOST_NAMED || path_within(*path, "/dev")
                                        ? shell_quoted(*path)
                                        : format("%s/*", shell_quoted(path_parent(*path))));
    return join(operands, " ");
}

static const char *set_up_fix(void)
{
    const char *command = "`gpu-hook setup ENGINE`";
    struct wiring wiring;
    for (const struct engine *const *engine = engines; *engine; engine++)
        if (changes_recorded((*engine)->name) && wiring_open(*engine, WIRING_CHECK, &wiring, &(struct error){0}))
            command = wiring_command(&wiring, wiring.options);
    return format("run %s as root, which installs gpu-hook's SELinux module", command);
}

/* restorecon helps only where the policy expects such files. */
static const char *fix_for(const struct group *group)
{
    static const char *const expected[] = {"/dev", "/usr", "/lib", "/lib64", KEPT_DIR};
    if (!selinux_module_installed())
        return set_up_fix();
    EACH_IN_ARRAY (folder, expected)
        if (path_within(group->paths.items[0], *folder))
            return format("run `restorecon -F %s` as root", operands_for(group->paths));
    return format("run `chcon -t %s -l s0 %s` as root", equal(group->use, "open") ? NVIDIA_NODE_TYPE : "lib_t",
                  operands_for(group->paths));
}

/* A container's domain is entered only by a program that has the label of a container's files. */
static int labelled_self(const char *label, struct error *error)
{
    struct bytes program;
    if (!file_read("/proc/self/exe", 256 * MIB, &program, error))
        return -1;
    const int fd = memfd_create("gpu-hook", MFD_CLOEXEC);
    if (fd >= 0 && file_write_fd(fd, program.data, program.size) &&
        fsetxattr(fd, SELINUX_ATTRIBUTE, label, strlen(label), 0) == 0)
        return fd;
    error_set(error, true, "cannot label a program %s", label);
    close_fd(&fd);
    return -1;
}

/* The file is handed over as a descriptor since, as with a mount, the folders on the way to it do not count. */
static bool try_confined(int program, const char *domain, const struct group *group, unsigned timeout_ms, bool *allowed,
                         struct error *error)
{
    scoped_fd const int file = open(group->paths.items[0], O_PATH);
    if (file < 0 || !selinux_label_next_program(domain))
        return fail_errno(error, "cannot try %s as %s", group->paths.items[0], domain);
    struct spawned result;
    const bool ran = spawn_and_wait(
        arguments_of(format("/proc/self/fd/%d", program), format(CONFINEMENT_TRY "%s:%d", group->use, file), NULL),
        NULL, timeout_ms, &result, error);
    selinux_label_next_program("");
    if (!ran)
        return false;
    *allowed = result.status == STATUS_OK;
    return *allowed || result.status == STATUS_REFUSED || fail(error, "the test ended with status %d", result.status);
}

static bool try_as_container(const char *domain, const char *files, struct groups groups, unsigned timeout_ms,
                             struct findings *findings, struct error *error)
{
    scoped_fd const int program = labelled_self(files, error);
    if (program < 0)
        return false;
    EACH (group, groups) {
        bool allowed;
        if (!try_confined(program, domain, group, timeout_ms, &allowed, error))
            return false;
        if (allowed)
            continue;
        struct finding finding = {
            .id = "selinux-blocks-files",
            .severity = SEVERITY_REFUSAL,
            .summary = format("SELinux does not let a confined container %s %s", group->use, some_of(group->paths)),
            .need = format("a label that containers may %s", group->use),
            .have = group->label,
            .fix = fix_for(group)};
        if (equal(group->use, "open"))
            finding.id = "selinux-blocks-devices";
        findings_add(findings, finding);
    }
    return true;
}

/* Only init can enter an engine's domain, so the kernel is asked what it would decide. */
static void check_engine(const char *program, const char *domain, struct groups groups, const struct settings *settings,
                         struct findings *findings)
{
    const char *context = format("system_u:system_r:%s:s0", domain);
    struct strings denied = {0};
    const char *fix = NULL;
    EACH (group, groups) {
        const bool node = equal(group->use, "open") && starts_with(path_name(group->paths.items[0]), "nvidia");
        if ((node && selinux_denies(context, group->label, "chr_file", "write")) ||
            (equal(group->use, "load") && selinux_denies(context, group->label, "file", "execute"))) {
            PUSH(denied, some_of(group->paths));
            fix = fix_for(group);
        }
    }
    const char *const state[] = {"/run/gpu-hook", "/run/gpu-hook" TALLY_SUFFIX, ROOT_REGISTER,
                                 path_parent(settings->log_file), settings->log_file};
    EACH_IN_ARRAY (path, state) {
        const char *label = label_of(*path);
        if (!label || !selinux_denies(context, label, is_directory(*path) ? "dir" : "file", "write"))
            continue;
        PUSH(denied, *path);
        fix = starts_with(*path, "/run/gpu-hook") || path_within(*path, LOG_DIR)
                  ? "run `restorecon -iRF /run/gpu-hook* " LOG_DIR "` as root"
                  : "set log_file in " SETTINGS_PATH " to a file in " LOG_DIR;
    }
    if (!denied.count)
        return;
    if (!selinux_module_installed())
        fix = set_up_fix();
    findings_add(findings,
                 (struct finding){"selinux-blocks-hook", SEVERITY_REFUSAL,
                                  format("when %s runs as a service, SELinux denies the hook files that it "
                                         "needs",
                                         program),
                                  format("access for %s", domain), format("none to %s", join(denied, ", ")), fix});
}

void check_confinement(const struct host *host, const struct settings *settings, struct findings *findings)
{
    static const struct {
        const char *program, *domain;
    } confined[] = {{"podman", "podman_t"}, {"containerd", "dockerd_t"}, {"crio", "crio_t"}};
    const char *mode = selinux_mode();
    const char *domain = selinux_container_label("process"), *files = selinux_container_label("file");
    if (equal(mode, "off") || equal(mode, "permissive") || !domain || !files)
        return;
    /* A policy without its container module still names the labels. */
    if (!selinux_label_next_program(domain) && errno == EINVAL)
        return;
    selinux_label_next_program("");
    const struct groups groups = what_containers_get(host);
    struct error error;
    if (!try_as_container(domain, files, groups, settings->probe_timeout_ms, findings, &error))
        findings_add(findings,
                     (struct finding){"not-checked", SEVERITY_WARNING,
                                      format("what SELinux allows a container was not tried: %s", error.message),
                                      .fix = "run `gpu-hook doctor` in an unconfined shell, or with `--run ENGINE`"});
    EACH_IN_ARRAY (engine, confined)
        if (program_find(engine->program))
            check_engine(engine->program, engine->domain, groups, settings, findings);
}
