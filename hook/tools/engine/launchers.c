/* Launchers that have no OCI runtime. LXC gets a mount hook. Apptainer, Enroot and the like need only NVIDIA's program
 * names, which every set-up links. */
#include <string.h>

#include "base/file.h"
#include "tools/engine/engine.h"
#include "tools/engine/nvidia_names.h"

/* LXC's common.conf includes this folder, and so do Proxmox and Incus. */
#define LXC_DROP_INS "/usr/share/lxc/config/common.conf.d"
#define LXC_DROP_IN LXC_DROP_INS "/90-gpu-hook.conf"

static const char *advise_link(const struct wiring *wiring, const char *rival)
{
    if (!rival)
        return "link it from a folder on the launcher's PATH";
    if (path_within(rival, "/usr/local"))
        return "remove that file, and run setup again";
    return format("run `gpu-hook setup --replace %s`, which leaves that file as it is", wiring->engine->name);
}

static bool judge_cli(struct wiring *wiring, enum severity severity, const char *callers, struct error *error)
{
    const char *link;
    if (!nvidia_name_link(wiring, NVIDIA_CLI, &link, error))
        return false;
    if (link)
        return true;
    const char *rival = nvidia_name_rival(&wiring->shared, NVIDIA_CLI);
    findings_add(&wiring->findings,
                 (struct finding){
                     .id = "hook-conflict",
                     .severity = severity,
                     .summary = format("%s not reach gpu-hook", callers),
                     .need = "gpu-hook installed as " NVIDIA_CLI,
                     .have = rival ? format("another program at %s", rival) : "no folder in which the link can be made",
                     .fix = advise_link(wiring, rival),
                 });
    return true;
}

static bool lxc_wire(struct wiring *wiring, struct error *error)
{
    if (!is_directory(path_parent(LXC_DROP_INS)))
        return fail(error, "there is no %s: LXC is not installed, or has another prefix", path_parent(LXC_DROP_INS));
    /* LXC hands the line to a shell, and a hook that fails stops every container. */
    const char *program = program_self();
    if (strpbrk(program, BLANKS "\"'`\\$&;|<>()*?[#"))
        return fail(error, "LXC cannot run a hook at %s: install gpu-hook at a plain path", quoted(program));
    PUSH(wiring->effects, "An unprivileged container asks for GPUs with `lxc.environment = NVIDIA_VISIBLE_DEVICES=all` "
                          "in its configuration, from its next start on.");
    return judge_cli(wiring, SEVERITY_WARNING, "LXC's stock hook, in a container that names it, does", error) &&
           changes_own_file(&wiring->changes, LXC_DROP_IN,
                            format("# Written by `gpu-hook setup lxc`.\nlxc.hook.mount = %s lxc\n", program),
                            format("the mount hook: %s", program), error);
}

const struct engine engine_lxc = {.name = "lxc", .program = "lxc-start", .is_launcher = true, .wire = lxc_wire};

static bool names_wire(struct wiring *wiring, struct error *error)
{
    return judge_cli(wiring, SEVERITY_REFUSAL, "Apptainer, Enroot and ctr do", error);
}

const struct engine engine_names = {.name = "names", .is_launcher = true, .wire = names_wire};
