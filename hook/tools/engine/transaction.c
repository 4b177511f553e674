#include "tools/engine/transaction.h"

#include <signal.h>

#include "base/file.h"
#include "base/write.h"
#include "tools/engine/cdi.h"
#include "tools/engine/commit.h"
#include "tools/engine/selinux_module.h"

#define LOCK_PATH "/run/gpu-hook-setup.lock"

enum {
    LOCK_WAIT_MS = 120000
};

struct transaction {
    struct wiring *wiring;
    struct commit commit;
    struct engine_opinion before, after;
    const struct change *module; /* the copy of the SELinux module, once semodule has changed the policy */
};

int transaction_lock(const struct engine *engine, struct error *error)
{
    const char *path = engine->per_user ? format("%s.lock", changes_record_path(engine->name)) : LOCK_PATH;
    if (engine->per_user && !directory_make(path_parent(path), 0755, error))
        return -1;
    const int fd = lock_file_open(path);
    if (fd >= 0 && file_lock(fd, LOCK_WAIT_MS))
        return fd;
    error_set(error, true, "cannot lock %s", path);
    close_fd(&fd);
    return -1;
}

static struct engine_opinion ask(const struct wiring *wiring)
{
    return wiring->engine->ask ? wiring->engine->ask(wiring) : (struct engine_opinion){ENGINE_NOT_ASKED};
}

static void judge(struct wiring *wiring, struct engine_opinion opinion)
{
    if (opinion.verdict == ENGINE_REJECTS)
        findings_add(&wiring->findings,
                     (struct finding){
                         .id = "engine-rejects",
                         .severity = wiring->purpose == WIRING_UNDO ? SEVERITY_WARNING : SEVERITY_REFUSAL,
                         .summary = format("%s rejects its settings, and will not start again", wiring->engine->name),
                         .need = "settings that the engine accepts",
                         .have = opinion.text,
                         .fix = "correct that mistake before the engine's next restart",
                     });
    else if (wiring->engine->judge && wiring->purpose != WIRING_UNDO)
        wiring->engine->judge(wiring, opinion.verdict == ENGINE_ACCEPTS ? opinion.text : NULL);
}

bool wiring_verify(struct wiring *wiring)
{
    const struct engine_opinion opinion = ask(wiring);
    judge(wiring, opinion);
    return opinion.verdict == ENGINE_ACCEPTS;
}

void wiring_foresee(struct wiring *wiring)
{
    judge(wiring, (struct engine_opinion){ENGINE_NOT_ASKED});
}

static bool any_pending(const struct changes *changes)
{
    EACH (file, changes->files)
        if (change_pending(*file))
            return true;
    return false;
}

static bool write_record(struct transaction *transaction, struct changes *changes, bool unfinished, struct error *error)
{
    const char *text;
    return changes_format(changes, unfinished, &text, error) &&
           commit_record(&transaction->commit, changes, text, error);
}

/* The shared record comes first, since it takes over entries that version 0.1.0 kept in the others. */
static bool announce(struct transaction *transaction, struct error *error)
{
    struct wiring *wiring = transaction->wiring;
    struct changes old;
    const bool pending = any_pending(&wiring->changes) || any_pending(&wiring->shared);
    if (!wiring->engine->per_user &&
        !(write_record(transaction, &wiring->shared, pending, error) && changes_open(CDI_RECORD, &old, error) &&
          commit_record(&transaction->commit, &old, NULL, error)))
        return false;
    return (wiring->purpose == WIRING_UNDO && !wiring->recorded) ||
           write_record(transaction, &wiring->changes, pending, error);
}

/* The engine's record goes last, so that an undo which was cut short is found again. */
static bool conclude(struct transaction *transaction, struct error *error)
{
    struct wiring *wiring = transaction->wiring;
    const bool undo = wiring->purpose == WIRING_UNDO;
    if (!wiring->engine->per_user &&
        !(undo && !wiring->others.count ? commit_record(&transaction->commit, &wiring->shared, NULL, error)
                                        : write_record(transaction, &wiring->shared, false, error)))
        return false;
    return undo ? commit_record(&transaction->commit, &wiring->changes, NULL, error)
                : write_record(transaction, &wiring->changes, false, error);
}

/* The strategy comes first, since it replaces the keys by which version 0.1.0 isolated pods in the settings. */
static bool write_settings(struct transaction *transaction, struct error *error)
{
    static const char *const paths[] = {POD_STRATEGY_PATH, SETTINGS_PATH};
    EACH_IN_ARRAY (path, paths) {
        const struct change *file = changes_find(&transaction->wiring->shared, *path);
        if (file && !commit_change(&transaction->commit, file, error))
            return false;
    }
    return true;
}

/* Last, since it takes long to do and to take back. */
static bool write_module(struct transaction *transaction, struct error *error)
{
    struct change *copy = changes_find(&transaction->wiring->shared, SELINUX_MODULE_COPY);
    if (!copy)
        return true;
    if (selinux_module_apply(transaction->wiring, copy))
        transaction->module = copy;
    return commit_change(&transaction->commit, copy, error);
}

static bool is_written_apart(const char *path)
{
    return equal(path, POD_STRATEGY_PATH) || equal(path, SETTINGS_PATH) || equal(path, SELINUX_MODULE_COPY);
}

/* Files come before the removal of those that they replace, so that the engine always has one of them. */
static bool write_files(struct transaction *transaction, const struct changes *changes, struct error *error)
{
    for (int removing = 0; removing <= 1; removing++)
        EACH (file, changes->files)
            if (((*file)->wanted == NULL) == removing && !is_written_apart((*file)->path) &&
                !commit_change(&transaction->commit, *file, error))
                return false;
    return true;
}

/* An undo may leave settings that the engine rejected already: it must be possible to remove us from a broken node. */
static bool is_accepted(struct transaction *transaction, struct error *error)
{
    const struct wiring *wiring = transaction->wiring;
    const struct engine *engine = wiring->engine;
    const bool undo = wiring->purpose == WIRING_UNDO;
    const struct engine_opinion before = transaction->before;
    const struct engine_opinion after = transaction->after = any_pending(&wiring->changes) ? ask(wiring) : before;
    if (after.verdict == ENGINE_REJECTS && before.verdict != ENGINE_REJECTS)
        return fail(error, "%s rejects the new settings: %s", engine->name, after.text);
    if (after.verdict == ENGINE_REJECTS && !undo)
        return fail(error, "%s rejects its settings even without this change: %s", engine->name, before.text);
    const bool dumped = before.verdict == ENGINE_ACCEPTS && after.verdict == ENGINE_ACCEPTS;
    const char *lost = dumped && !undo && engine->side_effect ? engine->side_effect(before.text, after.text) : NULL;
    return !lost || fail(error,
                         "as %s merges its files, this change would also alter %s: state the value that you want in a "
                         "file of its current version, or use --nri",
                         engine->name, lost);
}

static bool write_all(struct transaction *transaction, struct error *error)
{
    const struct wiring *wiring = transaction->wiring;
    if (wiring->purpose == WIRING_UNDO)
        return write_files(transaction, &wiring->changes, error) && is_accepted(transaction, error) &&
               write_files(transaction, &wiring->shared, error) && write_settings(transaction, error);
    return write_settings(transaction, error) && write_files(transaction, &wiring->shared, error) &&
           write_files(transaction, &wiring->changes, error) && is_accepted(transaction, error);
}

static void roll_back(const struct transaction *transaction, struct error *error)
{
    struct error second;
    const char *name = transaction->wiring->engine->name;
    if (commit_roll_back(&transaction->commit, &second) &&
        (!transaction->module || selinux_module_restore(transaction->module, &second)))
        error->message = format("%s; nothing was changed", error->message);
    else
        error->message = format("%s; and in putting things back: %s. %s is left half done, with your own values on "
                                "record: run the command again, or `gpu-hook setup --undo %s`",
                                error->message, second.message, name, name);
}

bool transaction_run(struct wiring *wiring, struct engine_opinion *opinion, struct error *error)
{
    *opinion = (struct engine_opinion){ENGINE_NOT_ASKED};
    commit_sweep(&wiring->changes);
    commit_sweep(&wiring->shared);
    if (wiring->purpose == WIRING_UNDO && !wiring->recorded && !wiring->shared.record_text &&
        !wiring->shared.files.count)
        return true;
    struct transaction transaction = {wiring};
    if (wiring->purpose != WIRING_UNDO || wiring->recorded)
        transaction.before = ask(wiring);

    /* Ctrl-C and a closed terminal wait until the files are in order. */
    sigset_t interruptions, mask;
    sigemptyset(&interruptions);
    sigaddset(&interruptions, SIGINT);
    sigaddset(&interruptions, SIGTERM);
    sigaddset(&interruptions, SIGHUP);
    sigprocmask(SIG_BLOCK, &interruptions, &mask);
    const bool done = announce(&transaction, error) && write_all(&transaction, error) &&
                      write_module(&transaction, error) && conclude(&transaction, error);
    if (!done)
        roll_back(&transaction, error);
    sigprocmask(SIG_SETMASK, &mask, NULL);

    *opinion = transaction.after;
    if (done)
        judge(wiring, transaction.after);
    return done;
}
