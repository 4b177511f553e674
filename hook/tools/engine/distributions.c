/* The nodes that run pods on containerd: a plain one, and the distributions that bring their own and make its settings
 * anew at each start. A distribution is wired in the template or drop-in from which it makes those settings. */
#include <string.h>

#include "base/file.h"
#include "base/version.h"
#include "tools/engine/containerd.h"
#include "tools/engine/containerd_check.h"
#include "tools/engine/rancher.h"
#include "tools/yaml_text.h"

#define ON_CONTAINERD                                                                                                  \
    .program = "containerd", .has_runtimes = true, .kubernetes = true, .dump_shows_all = true, .ask = containerd_ask,  \
    .judge = containerd_judge, .side_effect = containerd_side_effect, .dependents = containerd_dependents,             \
    .is_its_daemon = containerd_is_its_daemon

/* A node's programs may be off PATH, as in /opt/bin. The distributions run programs of the same names. */
static bool runs_on_plain_node(const char *program)
{
    return daemons_named(program, false).count && !engine_k3s.installed() && !engine_rke2.installed() &&
           !engine_k0s.installed() && !engine_microk8s.installed();
}

/* Docker brings a containerd that needs no wiring, and admins put RKE2's own programs on their PATH. */
static bool plain_installed(void)
{
    const char *kubelet = path_real(program_find("kubelet"));
    return ((kubelet && !strstr(kubelet, "/rke2/") && !strstr(kubelet, "/k0s/")) || runs_on_plain_node("kubelet")) &&
           (program_find("containerd") || runs_on_plain_node("containerd"));
}

const struct engine engine_containerd = {.name = "containerd",
                                         ON_CONTAINERD,
                                         .settings_path = "/etc/containerd/config.toml",
                                         .restart = "systemctl restart containerd",
                                         .installed = plain_installed,
                                         .wire = containerd_wire,
                                         .unwire = containerd_unwire};

static bool k3s_installed(void)
{
    return rancher_installed("k3s");
}

static bool rke2_installed(void)
{
    return rancher_installed("rke2");
}

const struct engine engine_k3s = {.name = "k3s",
                                  ON_CONTAINERD,
                                  .settings_path = "/var/lib/rancher/k3s/agent/etc/containerd/config.toml",
                                  .restart = "systemctl restart 'k3s*'",
                                  .installed = k3s_installed,
                                  .makes_nvidia_handler = true,
                                  .locate = rancher_locate,
                                  .wire = rancher_wire,
                                  .unwire = rancher_unwire};

const struct engine engine_rke2 = {.name = "rke2",
                                   ON_CONTAINERD,
                                   .settings_path = "/var/lib/rancher/rke2/agent/etc/containerd/config.toml",
                                   .restart = "systemctl try-restart rke2-server rke2-agent",
                                   .installed = rke2_installed,
                                   .makes_nvidia_handler = true,
                                   .locate = rancher_locate,
                                   .wire = rancher_wire,
                                   .unwire = rancher_unwire};

#define K0S_SETTINGS "/etc/k0s/containerd.toml"
#define K0S_MARK "# k0s_managed=true"

static bool k0s_installed(void)
{
    return is_regular_file(K0S_SETTINGS) || (program_find("k0s") && !is_directory("/var/lib/k0s"));
}

/* k0s leaves its file alone once the admin has taken its mark out. From 1.36, which writes version 3, the mark counts
 * only on the first line. */
static bool k0s_manages(const char *text, unsigned version)
{
    return !text || (version >= 3 ? starts_with(text, K0S_MARK) : strings_contain(split(text, "\n"), K0S_MARK));
}

/* From 1.36 k0s rejects a drop-in of version 2. */
static void k0s_locate(const struct wiring *wiring, struct containerd_place *place)
{
    const char *text = file_text(K0S_SETTINGS, MIB);
    *place = (struct containerd_place){
        .settings = K0S_SETTINGS, .program = "/var/lib/k0s/bin/containerd", .state = "/run/k0s/containerd"};
    struct toml settings = {0};
    toml_parse(text, "", &settings, &(struct error){0});
    if (!k0s_manages(text, containerd_file_version(&settings)))
        return;
    place->generated = K0S_SETTINGS;
    place->drop_ins = "/etc/k0s/containerd.d";
    if (text) {
        place->drop_in_version = containerd_file_version(&settings);
        return;
    }
    const char *version = or_else(engine_version(program_find(wiring->engine->name), "version"), "0");
    place->drop_in_version = version_compare(version, "1.36") < 0 ? 2 : 3;
}

static bool k0s_wire(struct wiring *wiring, struct error *error)
{
    const unsigned drop_in_version = wiring->options.nri ? 0 : containerd_find(wiring).drop_in_version;
    if (drop_in_version)
        PUSH(wiring->effects, "A running k0s restarts its containerd within seconds of a change to a drop-in.");
    if (drop_in_version == 2)
        PUSH(wiring->effects,
             "k0s 1.36 rejects this version of drop-in: undo before that upgrade, and set up again after it.");
    return k0s_installed()
               ? containerd_wire(wiring, error)
               : fail(error, "there is no " K0S_SETTINGS ": k0s is not installed, or runs no containerd here");
}

const struct engine engine_k0s = {.name = "k0s",
                                  ON_CONTAINERD,
                                  .restart = "k0s stop && k0s start",
                                  .installed = k0s_installed,
                                  .locate = k0s_locate,
                                  .wire = k0s_wire,
                                  .unwire = containerd_unwire};

#define MICROK8S_DATA "/var/snap/microk8s/current"
#define MICROK8S_TEMPLATE MICROK8S_DATA "/args/containerd-template.toml"

/* Fedora and Arch mount snaps elsewhere. */
static const char *in_snap(const char *path)
{
    return format("%s/microk8s/current%s", is_directory("/snap/microk8s") ? "/snap" : "/var/lib/snapd/snap", path);
}

static bool microk8s_installed(void)
{
    return is_regular_file(MICROK8S_TEMPLATE);
}

/* Fills in the template's variables, as MicroK8s's run-containerd-with-args does. The snapshotter, which MicroK8s
 * chooses by the file system, does not matter here. */
static const char *microk8s_render(const char *text)
{
    const struct {
        const char *name, *value;
    } variables[] = {{"${SNAP}", in_snap("")},
                     {"${SNAP_DATA}", MICROK8S_DATA},
                     {"${SNAPSHOTTER}", "overlayfs"},
                     {"${RUNTIME}", "runc"},
                     {"${RUNTIME_TYPE}", CONTAINERD_SHIM}};
    EACH_IN_ARRAY (variable, variables)
        for (const char *at; (at = strstr(text, variable->name));)
            text = format("%.*s%s%s", (int)(at - text), text, variable->value, at + strlen(variable->name));
    return text;
}

static void microk8s_locate(const struct wiring *wiring, struct containerd_place *place)
{
    (void)wiring;
    *place = (struct containerd_place){.settings = MICROK8S_TEMPLATE,
                                       .program = in_snap("/bin/containerd"),
                                       .state = "/var/snap/microk8s/common/run/containerd",
                                       .generated = MICROK8S_DATA "/args/containerd.toml",
                                       .render = microk8s_render};
}

static bool microk8s_wire(struct wiring *wiring, struct error *error)
{
    if (!microk8s_installed())
        return fail(error, "there is no " MICROK8S_TEMPLATE ": MicroK8s is not installed");
    if (equal(json_string_at(yaml_read(in_snap("/meta/snap.yaml"), &(struct error){0}), "confinement"), "strict"))
        return fail(
            error, "this MicroK8s is strictly confined, and cannot run the host's programs: install it with --classic");
    return containerd_wire(wiring, error);
}

const struct engine engine_microk8s = {.name = "microk8s",
                                       ON_CONTAINERD,
                                       .restart = "snap restart microk8s.daemon-containerd",
                                       .installed = microk8s_installed,
                                       .locate = microk8s_locate,
                                       .wire = microk8s_wire,
                                       .unwire = containerd_unwire};
