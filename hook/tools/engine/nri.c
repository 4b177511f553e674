#include "tools/engine/nri.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>

#include "base/file.h"
#include "model/nri_names.h"

#define PLUGIN_FILE NRI_INDEX "-" NRI_NAME

void nri_wire(struct wiring *wiring, const char *folder)
{
    wiring->nri_folder = or_else(folder, NRI_DEFAULT_FOLDER);
    wiring->promise = "gpu-hook checks every pod and gives it its GPUs; no RuntimeClass is needed. While the plugin is "
                      "down, pods start unchecked, and without the GPUs that gpu-hook would add.";
}

bool nri_plan_plugin(struct wiring *wiring, struct error *error)
{
    EACH (file, wiring->shared.files)
        if (equal(path_name((*file)->path), PLUGIN_FILE))
            (*file)->wanted = (*file)->base;
    const char *program = program_beside_self(NRI_PROGRAM);
    const engine_uses uses = wiring_uses(wiring);
    EACH (use, uses) {
        if (!use->nri_folder)
            continue;
        if (wiring->nri_folder && wiring->purpose != WIRING_UNDO && !is_regular_file(program))
            return fail(error, "%s is missing: install the package, or run `make install`", program);
        const char *path = path_join(use->nri_folder, PLUGIN_FILE);
        const struct change *link = changes_file(&wiring->shared, path, CHANGE_LINK, error);
        if (link && equal(link->base, ""))
            return fail(error, "%s is in the way of the NRI plugin: remove it", path);
        if (!link || !changes_link(&wiring->shared, path, program, "the NRI plugin", error))
            return false;
    }
    return true;
}

void nri_barred(struct wiring *wiring, const char *setting, const char *fix)
{
    findings_add(&wiring->findings,
                 (struct finding){
                     .id = "nri-disabled",
                     .severity = SEVERITY_REFUSAL,
                     .summary = format("%s's settings do not let gpu-hook's NRI plugin work", wiring->engine->name),
                     .need = fix,
                     .have = setting,
                     .fix = format("set %s, or run setup again without --nri", fix),
                 });
}

void nri_examine(const struct wiring *wiring, struct findings *findings)
{
    scoped_fd const int fd = open(NRI_LOCK_PATH, O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
        return;
    findings_add(
        findings,
        (struct finding){
            .id = "nri-down",
            .severity = SEVERITY_REFUSAL,
            .summary = format("the NRI plugin is not connected to %s, so pods start unchecked and without GPUs",
                              wiring->engine->name),
            .need = NRI_PROGRAM " connected",
            .have = "no connection",
            .fix = format("look for \"" NRI_NAME "\" in the engine's log and in syslog, then run `%s`",
                          wiring->engine->restart),
        });
}
