/* The functions that add the parts of a plan to a draft. Each part has a source file of its own. */
#pragma once

#include "confined/plan/draft.h"

void draft_driver(struct draft *draft);
/* After draft_driver: its libraries at the other paths where an image can expect them. */
void draft_library_folders(struct draft *draft);
void draft_data_file(struct draft *draft, const struct driver_file *file);
/* The forward-compatibility libraries, if the verdict chose any. They go before all others. */
void draft_compat(struct draft *draft);
void draft_replacements(struct draft *draft);
/* In place of draft_driver, when NVIDIA's CDI spec has mounted the driver. */
void draft_cdi_work(struct draft *draft);
void draft_devices(struct draft *draft);
void draft_manifests(struct draft *draft);
/* Links to a manifest of the private directory, wherever manifest_paths says. */
void draft_manifest_links(struct draft *draft, enum manifest_kind kind, const char *word, const char *usual,
                          const char *name);
void draft_visibility(struct draft *draft);
void draft_vulkan(struct draft *draft);
void draft_toolkit(struct draft *draft);
/* The loader's configuration and cache, once every library is known. */
struct plan draft_loader(const struct draft *draft);
