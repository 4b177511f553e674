/* Removes our handlers from files that do not mark them as ours. `containerd config dump`, `config migrate` and other
 * tools rewrite the main file from the merged settings, which drops the marks and copies what a drop-in holds. */
#pragma once

#include "tools/engine/containerd_settings.h"
#include "tools/engine/engine.h"

/* Notes in `wiring->originals` what the settings have without us. `cri` may hold copies of an earlier set-up's. */
void containerd_note_originals(struct wiring *wiring, const struct toml *cri);
/* Gives back the default handler of the originals, wherever a file has ours. */
bool containerd_restore_default(struct wiring *wiring, const struct containerd_place *place, struct error *error);
/* Takes all of ours out. Fails if that leaves no default handler, or another handler that runs us. */
bool containerd_take_out(struct wiring *wiring, const struct containerd_place *place, struct error *error);
