#include "tools/engine/rootless_docker.h"

#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/version.h"
#include "root/user.h"
#include "tools/engine/cdi.h"

enum {
    MOST_USERS_NAMED = 8
};

static const char *variable(const struct daemon *daemon, const char *name)
{
    const char *value = daemon->env.count ? last_of(values_after(daemon->env, format("%s=", name))) : getenv(name);
    return starts_with(value, "/") ? value : NULL;
}

static const char *xdg_folder(const struct daemon *daemon, const char *name, const char *under_home)
{
    const struct passwd *account = getpwuid(geteuid());
    const char *home = or_else(variable(daemon, "HOME"), account ? account->pw_dir : "/");
    return or_else(variable(daemon, name), path_join(home, under_home));
}

const char *rootless_docker_settings(const struct daemon *daemon)
{
    return path_join(xdg_folder(daemon, "XDG_CONFIG_HOME", ".config"), "docker/daemon.json");
}

const char *rootless_docker_data_root(const struct daemon *daemon)
{
    return path_join(xdg_folder(daemon, "XDG_DATA_HOME", ".local/share"), "docker");
}

uid_t rootless_docker_owner(const char *file)
{
    struct stat home;
    if (!ends_with(file, "/.config/docker/daemon.json") ||
        !file_status(path_parent(path_parent(path_parent(file))), &home))
        return 0;
    return home.st_uid;
}

/* The client itself is asked, since it weighs DOCKER_HOST, DOCKER_CONTEXT and the context in its own settings. */
static bool client_uses_own_daemon(void)
{
    const struct engine_opinion said = engine_consult(
        arguments_of(program_find("docker"), "context", "inspect", "--format", "{{.Endpoints.docker.Host}}", NULL),
        NULL);
    const char *socket = said.verdict == ENGINE_ACCEPTS ? after(trim(said.text), "unix://") : NULL;
    const char *session = or_else(variable(&(struct daemon){0}, "XDG_RUNTIME_DIR"), format("/run/user/%u", geteuid()));
    return socket && equal(path_reached(socket), path_reached(path_join(session, "docker.sock")));
}

bool rootless_docker_installed(void)
{
    if (geteuid() == 0 || !user_state_dir())
        return false;
    const char *config = xdg_folder(&(struct daemon){0}, "XDG_CONFIG_HOME", ".config");
    return daemons_of_user(geteuid(), "dockerd").count ||
           is_regular_file(path_join(config, "systemd/user/docker.service")) || client_uses_own_daemon();
}

/* RootlessKit turns each entry of /etc into a link, and Docker follows a link to a folder of specs only from 29.2 on.
 * Before 25 it has no CDI, and does not start with the key cdi-spec-dirs. */
static bool needs_own_spec_folder(const struct wiring *wiring)
{
    struct daemon daemon;
    const char *running = wiring_daemon(wiring, &daemon) ? path_real(format("/proc/%d/exe", daemon.pid)) : NULL;
    const char *version = engine_version(or_else(running, program_find("dockerd")), "--version");
    return version && version_compare(version, "25") >= 0 && version_compare(version, "29.2") < 0;
}

/* Links, so that the specs follow root's as those are refreshed. */
bool rootless_docker_wire_cdi(struct wiring *wiring, struct change *file, json_t *settings, struct error *error)
{
    static const char *const specs[] = {CDI_SPEC_PATH, CDI_AMD_SPEC_PATH};
    const char *folder = path_join(user_state_dir(), "cdi");
    /* The folder does no harm after an upgrade of Docker, so `doctor` goes on expecting it. */
    const bool expected =
        wiring->purpose == WIRING_CHECK && changes_find(&wiring->changes, path_join(folder, path_name(CDI_SPEC_PATH)));
    if (!expected && !needs_own_spec_folder(wiring))
        return true;
    json_t *listed = json_at(settings, "cdi-spec-dirs");
    struct strings folders = listed ? json_to_strings(listed) : split("/etc/cdi /var/run/cdi", " ");
    if (!folders.count || !*folders.items[0]) /* the user has switched CDI off */
        return true;
    /* Of two folders that define a device the later wins, and ours stands for /etc/cdi, which is Docker's first. */
    if (!strings_contain(folders, folder)) {
        json_t *extended = json_from_strings(folders);
        json_array_insert_new(extended, 0, json_string(folder));
        json_object_set_new(settings, "cdi-spec-dirs", extended);
        PUSH(file->purpose, format("%s in cdi-spec-dirs, since this daemon cannot read /etc/cdi", folder));
    }
    EACH_IN_ARRAY (spec, specs)
        if ((equal(*spec, CDI_SPEC_PATH) || is_regular_file(*spec)) &&
            !changes_link(&wiring->changes, path_join(folder, path_name(*spec)), *spec, NULL, error))
            return false;
    return true;
}

void rootless_docker_need_hook(struct wiring *wiring)
{
    if (program_is_self(DOCKER_HOOK_LINK))
        return;
    const char *rival = program_find(NVIDIA_HOOK);
    if (program_is_self(rival))
        return;
    findings_add(&wiring->findings,
                 (struct finding){.id = rival ? "hook-conflict" : "engine-unwired",
                                  .severity = SEVERITY_REFUSAL,
                                  .summary = rival ? format("`docker run --gpus` runs %s, not gpu-hook", rival)
                                                   : "--gpus and CDI need root's part of the set-up, which is missing",
                                  .need = DOCKER_HOOK_LINK ", a link to gpu-hook",
                                  .have = rival ? "another program" : "no such link",
                                  .fix = format("run `gpu-hook setup %sdocker` as root, and then %s as this user",
                                                rival ? "--replace " : "", wiring_command(wiring, wiring->options))});
}

/* The daemon looks for the hook only when it starts, and its /etc has only the entries that the host's had then. */
bool rootless_docker_is_stale(const struct daemon *daemon, struct findings *findings)
{
    if (!daemon_older_than(daemon, DOCKER_HOOK_LINK))
        return false;
    findings_add(findings, (struct finding){
                               .id = "daemon-stale",
                               .severity = SEVERITY_REFUSAL,
                               .summary = "your dockerd was started before " DOCKER_HOOK_LINK " was made",
                               .need = "a daemon that has seen root's set-up",
                               .have = format("process %d, which is older", daemon->pid),
                               .fix = "run `" ROOTLESS_DOCKER_RESTART "`",
                           });
    return true;
}

/* Anyone can give a process that name, so this is never more than a note. */
const char *rootless_docker_note(void)
{
    struct strings names = {0};
    const struct daemon_users users =
        geteuid() == 0 ? daemon_users("dockerd", MOST_USERS_NAMED) : (struct daemon_users){0};
    EACH (uid, users) {
        const struct passwd *account = getpwuid(*uid);
        PUSH(names, account ? printable(account->pw_name, KIB) : format("user %u", *uid));
    }
    if (!names.count)
        return NULL;
    return format("Root neither sets up nor checks the rootless Docker of %s: run `gpu-hook setup docker` and "
                  "`gpu-hook doctor` as that user, without sudo.",
                  join(names, ", "));
}
