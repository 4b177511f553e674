#include "tools/engine/diagnosis.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "tools/engine/cdi.h"
#include "tools/engine/own_settings.h"
#include "tools/host_problems.h"
#include "tools/yaml_text.h"

/* DRM and MIG nodes are closed to others on every host, and so are not reported. */
void diagnose_nodes(const struct host *host, struct findings *findings)
{
    struct strings closed = {0};
    gid_t group = 0;
    EACH (node, host->nodes) {
        struct stat status;
        if (!starts_with(node->path, "/dev/nvidia") || starts_with(node->path, "/dev/nvidia-caps") ||
            stat(node->source, &status) < 0 || (status.st_mode & (S_IROTH | S_IWOTH)) == (S_IROTH | S_IWOTH))
            continue;
        PUSH(closed,
             format("%s (%u:%u, mode %04o)", node->source, status.st_uid, status.st_gid, status.st_mode & ACCESSPERMS));
        group = status.st_gid;
    }
    if (closed.count)
        findings_add(
            findings,
            (struct finding){
                .id = "node-permissions",
                .severity = SEVERITY_WARNING,
                .summary = "rootless containers, and those that do not run as root, cannot open the GPU's device nodes",
                .need = "read and write access for the container's user",
                .have = join(closed, ", "),
                .fix = format("run with `--group-add %u`; under rootless Podman, join that group and run with "
                              "`--group-add keep-groups`; or load the module with NVreg_DeviceFileMode=0666",
                              group),
            });
}

/* The first host file that the `containerEdits` of a CDI spec, or of one of its devices, name and that is gone. */
static const char *vanished_in_edits(json_t *owner)
{
    static const char *const lists[] = {"containerEdits.mounts", "containerEdits.deviceNodes"};
    EACH_IN_ARRAY (list, lists) {
        json_t *entries = json_at(owner, *list);
        for (size_t i = 0; i < json_array_size(entries); i++) {
            const char *path = json_string_at(json_array_get(entries, i), "hostPath");
            if (starts_with(path, "/") && access(path, F_OK) < 0 && errno == ENOENT)
                return path;
        }
    }
    return NULL;
}

static const char *vanished_file(const char *spec_path)
{
    json_t *spec = yaml_read(spec_path, &(struct error){0}), *devices = json_at(spec, "devices");
    const char *gone = vanished_in_edits(spec);
    for (size_t i = 0; !gone && i < json_array_size(devices); i++)
        gone = vanished_in_edits(json_array_get(devices, i));
    return gone;
}

void diagnose_cdi(const struct host *host, const struct settings *settings, struct findings *findings)
{
    const char *ours = file_text(CDI_SPEC_PATH, MIB);
    const struct strings foreign = cdi_foreign_specs();
    if (ours && foreign.count)
        findings_add(findings, cdi_conflict(foreign, SEVERITY_REFUSAL));
    const char *wanted = ours && host_lists_its_gpus(host) ? cdi_spec(host, settings) : NULL;
    if (wanted && cdi_lacks_only_any(ours, wanted))
        findings_add(findings, (struct finding){
                                   .id = "cdi-stale",
                                   .severity = SEVERITY_WARNING,
                                   .summary = CDI_SPEC_PATH " lacks the device " CDI_KIND "=any",
                                   .need = "the spec that `gpu-hook cdi` prints",
                                   .have = "the spec of an earlier release",
                                   .fix = "run `gpu-hook cdi --refresh` as root",
                               });
    else if (wanted && !equal(ours, wanted))
        findings_add(
            findings,
            (struct finding){
                .id = "cdi-stale",
                .severity = SEVERITY_REFUSAL,
                .summary = CDI_SPEC_PATH " is out of date: the GPUs, the settings or gpu-hook's own path have changed",
                .need = "the spec that `gpu-hook cdi` prints",
                .have = "an older spec, whose device nodes containers still get, whatever the settings now allow",
                .fix = "run `gpu-hook cdi --refresh` as root",
            });
    cdi_diagnose_amd(host, findings);
    EACH (spec, foreign) {
        const char *gone = vanished_file(*spec);
        if (gone)
            findings_add(
                findings,
                (struct finding){
                    .id = "cdi-stale",
                    .severity = SEVERITY_REFUSAL,
                    .summary = format("%s names a file that is gone, so no container starts through it", *spec),
                    .need = gone,
                    .have = "no such file, as after a driver upgrade",
                    .fix = "remove that spec and run `gpu-hook setup ENGINE`, whose spec names no library",
                });
    }
}

/* The defaults may allow more than the admin did, and whoever can write the settings can have any host folder mounted.
 */
static void diagnose_settings_file(struct findings *findings)
{
    const char *text = file_text(SETTINGS_PATH, MIB);
    if (text && !*trim(without_utf8_mark(text)))
        findings_add(findings, (struct finding){
                                   .id = "settings-empty",
                                   .severity = SEVERITY_WARNING,
                                   .summary = SETTINGS_PATH " is empty, so the defaults apply",
                                   .need = "a JSON object",
                                   .have = "an empty file, perhaps from a failed write",
                                   .fix = "restore its content; if you want the defaults, write {} in it or remove it",
                               });
    const char *real = path_real(SETTINGS_PATH);
    const char *const paths[] = {real, real ? path_parent(real) : NULL, path_parent(SETTINGS_PATH)};
    EACH_IN_ARRAY (path, paths) {
        struct stat status;
        if (!file_status(*path, &status) ||
            (status.st_uid == 0 && !(status.st_mode & S_IWOTH) && !(status.st_gid && (status.st_mode & S_IWGRP))))
            continue;
        /* A link may lead into /tmp or a user's home, whose owner and mode must stay. */
        const char *fix = path_within(*path, path_parent(SETTINGS_PATH))
                              ? format("run `chown root: %s && chmod go-w %s` as root", *path, *path)
                              : "keep the settings in " SETTINGS_PATH " itself, owned by root, and not behind a link";
        findings_add(
            findings,
            (struct finding){
                .id = "settings-writable",
                .severity = SEVERITY_WARNING,
                .summary = format("users other than root can change %s, and with it what containers are given", *path),
                .need = "settings that only root can write",
                .have = format("owner %u:%u, mode %04o", status.st_uid, status.st_gid, status.st_mode & ACCESSPERMS),
                .fix = fix,
            });
    }
}

void diagnose_settings(struct findings *findings)
{
    struct error error;
    diagnose_settings_file(findings);
    if (!settings_load(NULL, &(struct settings){0}, &error)) {
        findings_add(findings, finding_unreadable(&error));
        return;
    }
    struct change *file = changes_file(&(struct changes){0}, SETTINGS_PATH, CHANGE_JSON, &error);
    if (!file || !own_settings_carry_over(file, &(struct settings){0}, findings, &error))
        findings_add(findings, finding_unreadable(&error));
    else if (change_pending(file))
        findings_add(findings, (struct finding){
                                   .id = "settings-not-carried",
                                   .severity = SEVERITY_REFUSAL,
                                   .summary = "gpu-hook does not apply the settings in " NVIDIA_SETTINGS_PATH,
                                   .need = "the same restrictions and driver root in " SETTINGS_PATH,
                                   .have = "the defaults",
                                   .fix = "run `gpu-hook setup ENGINE`, which carries them over",
                               });
}
