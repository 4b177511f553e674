#include "tools/engine/wiring_diagnosis.h"

#include <errno.h>

#include "tools/engine/engines.h"
#include "tools/engine/kubernetes.h"
#include "tools/engine/nri.h"
#include "tools/engine/transaction.h"

struct finding finding_unreadable(const struct error *error)
{
    if (error->code == EACCES)
        return (struct finding){
            .id = "not-checked",
            .severity = SEVERITY_WARNING,
            .summary = format("part of the check was left out: %s", error->message),
            .fix = "run `gpu-hook doctor` as root",
        };
    return (struct finding){
        .id = "settings-invalid",
        .severity = SEVERITY_REFUSAL,
        .summary = error->message,
        .fix = "correct that file",
    };
}

static const char *set_up_again(const struct wiring *wiring)
{
    return format("run %s as %s", wiring_command(wiring, wiring->options),
                  wiring->engine->per_user ? "this user" : "root");
}

/* A set-up of plain containerd does nothing for a distribution's, and none of root's serves a user's own daemon. */
static bool any_engine_wired(const struct engine *unwired)
{
    for (const struct engine *const *engine = engines; *engine && !unwired->per_user; engine++)
        if (changes_recorded((*engine)->name) && (!unwired->locate || *engine != &engine_containerd))
            return true;
    return false;
}

static const char *written_since(const struct wiring *wiring, const struct daemon *daemon)
{
    const struct changes *const sets[] = {&wiring->changes, &wiring->shared};
    EACH_IN_ARRAY (set, sets)
        /* Without a later set-up, a newer file is the admin's own edit. */
        if ((*set)->record_path && daemon_older_than(daemon, (*set)->record_path))
            EACH (file, (*set)->files)
                if ((*file)->record && wiring_read_at_start(wiring, *file) && daemon_older_than(daemon, (*file)->path))
                    return (*file)->path;
    return NULL;
}

static void diagnose_daemon(const struct wiring *wiring, struct findings *findings)
{
    const struct engine *engine = wiring->engine;
    struct daemon daemon;
    if (!engine->restart || !wiring_daemon(wiring, &daemon))
        return;
    const char *path = written_since(wiring, &daemon);
    if (path)
        findings_add(findings,
                     (struct finding){
                         .id = "daemon-stale",
                         .severity = SEVERITY_REFUSAL,
                         .summary = format("%s needs a restart, because it was started before %s was written",
                                           engine->program, path),
                         .need = "a daemon that has read its present settings",
                         .have = format("process %d, which is older%s", daemon.pid,
                                        engine->restart_cost ? format("; restarting it %s", engine->restart_cost) : ""),
                         .fix = format("run `%s`", engine->restart),
                     });
    else if (wiring->options.nri)
        nri_examine(wiring, findings);
    else if (engine->examine)
        engine->examine(&daemon, findings);
}

/* How far the files are from what a set-up would write now. */
struct drift {
    struct strings paths;
    bool altered;     /* the pods' strategy, or a file that the engine needs, is not as the last set-up left it */
    bool engine_file; /* one that the engine reads is among them */
};

static struct drift find_drift(const struct wiring *wiring)
{
    struct drift drift = {0};
    const struct changes *const sets[] = {&wiring->changes, &wiring->shared};
    EACH_IN_ARRAY (set, sets) {
        EACH (file, (*set)->files) {
            if (!change_pending(*file))
                continue;
            const bool read = wiring_read_at_start(wiring, *file);
            PUSH(drift.paths, (*file)->path);
            if (read)
                drift.engine_file = true;
            if ((read || equal((*file)->path, POD_STRATEGY_PATH)) && !change_intact(*file))
                drift.altered = true;
        }
    }
    return drift;
}

/* Files that are unchanged since the set-up may differ from what today's set-up would write, and still work: if the
 * engine does not read them, or its dump shows that it is wired. False when the wiring does not work. */
static bool diagnose_files(struct wiring *wiring, struct findings *findings)
{
    const struct drift drift = find_drift(wiring);
    const struct strings altered = drift.paths;
    const char *have =
        format("other content, or no file, at %s (setup's --dry-run --verbose shows the lines)", join(altered, ", "));
    bool serves = !wiring->changes.unfinished && !drift.altered;
    const bool vouched = serves && wiring_verify(wiring) && wiring->engine->dump_shows_all;
    serves = serves && (!drift.engine_file || vouched);
    if (wiring->changes.unfinished)
        findings_add(findings,
                     (struct finding){
                         .id = "setup-unfinished",
                         .severity = SEVERITY_REFUSAL,
                         .summary = format("a set-up or undo of %s was cut short", wiring->engine->name),
                         .fix = format("%s, or `gpu-hook setup --undo %s`", set_up_again(wiring), wiring->engine->name),
                     });
    else if (altered.count && serves && !findings_refuse(wiring->findings))
        findings_add(findings, (struct finding){
                                   .id = "setup-outdated",
                                   .severity = SEVERITY_WARNING,
                                   .summary = format("%s works with gpu-hook, but its set-up is out of date",
                                                     wiring->engine->name),
                                   .need = "the files that `gpu-hook setup` writes",
                                   .have = have,
                                   .fix = set_up_again(wiring),
                               });
    else if (altered.count && !serves)
        findings_add(findings, (struct finding){
                                   .id = "engine-unwired",
                                   .severity = SEVERITY_REFUSAL,
                                   .summary = format("%s's set-up for gpu-hook is incomplete or out of date",
                                                     wiring->engine->name),
                                   .need = "the files that `gpu-hook setup` writes",
                                   .have = have,
                                   .fix = set_up_again(wiring),
                               });
    return serves;
}

void diagnose_engine(const struct engine *engine, struct findings *findings)
{
    struct error error;
    struct wiring wiring = {engine};
    if (!changes_recorded(engine->name)) {
        findings_add(findings, (struct finding){
                                   .id = "engine-unwired",
                                   .severity = any_engine_wired(engine) ? SEVERITY_WARNING : SEVERITY_REFUSAL,
                                   .summary = format("%s is installed, but not set up for gpu-hook", engine->name),
                                   .fix = set_up_again(&wiring),
                               });
        kubernetes_judge_unwired(engine, findings);
        return;
    }
    if (!wiring_open(engine, WIRING_CHECK, &wiring, &error) || !wiring_plan(&wiring, &error)) {
        findings_add(findings, finding_unreadable(&error));
        return;
    }
    if (diagnose_files(&wiring, findings))
        diagnose_daemon(&wiring, findings);
    EACH (finding, wiring.findings)
        findings_add(findings, *finding);
}
