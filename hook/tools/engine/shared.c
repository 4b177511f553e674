#include "tools/engine/shared.h"

#include "base/file.h"
#include "root/route/spec.h"
#include "tools/cli/cdi.h"
#include "tools/engine/cdi.h"
#include "tools/engine/kubernetes.h"
#include "tools/engine/nri.h"
#include "tools/engine/nvidia_names.h"
#include "tools/engine/own_settings.h"
#include "tools/engine/selinux_module.h"

static bool plan_carry_over(struct wiring *wiring, struct error *error)
{
    struct change *file = changes_file(&wiring->shared, SETTINGS_PATH, CHANGE_JSON, error);
    return file && own_settings_carry_over(file, &wiring->settings, &wiring->findings, error);
}

static bool plan_cdi_spec(struct wiring *wiring, struct error *error)
{
    const struct strings foreign = cdi_foreign_specs();
    if (foreign.count)
        findings_add(&wiring->findings, cdi_conflict(foreign, SEVERITY_WARNING));
    return changes_own_file(&wiring->shared, CDI_SPEC_PATH,
                            foreign.count ? NULL : live_cdi_spec(&wiring->settings, wiring->purpose == WIRING_SET_UP),
                            "the CDI devices " CDI_KIND "=...", error);
}

/* Where AMD's own spec is there, it serves. */
static bool plan_amd_cdi_spec(struct wiring *wiring, struct error *error)
{
    const char *spec = cdi_foreign_amd_specs().count ? NULL : live_amd_cdi_spec(&wiring->settings);
    return changes_own_file(&wiring->shared, CDI_AMD_SPEC_PATH, spec, "the CDI devices " CDI_AMD_KIND "=...", error);
}

/* The wrapper passes this itself. With --gpus, hooks.d, CDI and NRI, runc is called with nothing of ours before it. */
static bool plan_criu_setting(struct wiring *wiring, struct error *error)
{
    struct change *file = changes_file(&wiring->shared, CRIU_SETTINGS_PATH, CHANGE_LINES, error);
    if (file) {
        change_append(file, CRIU_SETTING "\n");
        PUSH(file->purpose, "lets CRIU checkpoint and restore the hook's mounts");
    }
    return file;
}

/* Each piece says what some files in `wiring->shared` should be. A set-up runs them all, in this order, and removes the
 * files that none of them asks for. Otherwise the files stay as they are, but for the pieces that are marked. */
static const struct piece {
    bool (*plan)(struct wiring *wiring, struct error *error);
    bool checked;         /* `doctor` runs it too, and reports the files that differ */
    bool follows_engines; /* it runs when an engine is undone while others remain */
} pieces[] = {
    {plan_carry_over},
    {kubernetes_preset, .checked = true, .follows_engines = true},
    {plan_cdi_spec},
    {plan_amd_cdi_spec},
    {plan_criu_setting},
    {nvidia_names_plan, .checked = true},
    {selinux_module_plan, .checked = true},
    {nri_plan_plugin, .checked = true, .follows_engines = true},
};

static bool revert_entries(struct changes *shared, const struct changes *record, struct error *error)
{
    json_t *entries = changes_entries(record), *entry;
    const char *path;
    json_object_foreach (entries, path, entry)
        if (!changes_revert(shared, path, entry, error))
            return false;
    return true;
}

/* Version 0.1.0 kept the preset in the records of containerd and CRI-O, the later one on top of the earlier. */
static bool adopt_presets(struct changes *shared, struct error *error)
{
    struct changes first, second;
    if ((!changes_open("containerd", &first, error) && error->code) ||
        (!changes_open("crio", &second, error) && error->code))
        return false;
    json_t *a = json_object_get(changes_entries(&first), SETTINGS_PATH);
    json_t *b = json_object_get(changes_entries(&second), SETTINGS_PATH);
    const bool a_on_b = json_equal(json_at(a, "before"), json_at(b, "after"));
    const bool b_on_a = json_equal(json_at(b, "before"), json_at(a, "after"));
    const bool a_later = a_on_b != b_on_a ? a_on_b : written_later(first.record_path, second.record_path);
    json_t *const latest_first[] = {a_later ? a : b, a_later ? b : a};
    EACH_IN_ARRAY (entry, latest_first)
        if (*entry && !changes_revert(shared, SETTINGS_PATH, *entry, error))
            return false;
    return true;
}

bool shared_open(struct wiring *wiring, struct error *error)
{
    struct changes *shared = &wiring->shared, cdi;
    if (!changes_open(SHARED_RECORD, shared, error))
        return false;
    if (shared->record_text)
        return revert_entries(shared, shared, error);
    return adopt_presets(shared, error) && changes_open(CDI_RECORD, &cdi, error) && revert_entries(shared, &cdi, error);
}

bool shared_plan(struct wiring *wiring, struct error *error)
{
    const bool undo = wiring->purpose == WIRING_UNDO, check = wiring->purpose == WIRING_CHECK;
    if (undo && !wiring->others.count) {
        kubernetes_tell_of_undo(wiring);
        return true;
    }
    EACH (file, wiring->shared.files)
        if (undo || check)
            (*file)->wanted = (*file)->current;
    EACH_IN_ARRAY (piece, pieces)
        if ((undo ? piece->follows_engines : !check || piece->checked) && !piece->plan(wiring, error))
            return false;
    return true;
}
