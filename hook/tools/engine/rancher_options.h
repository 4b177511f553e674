/* The options that k3s or RKE2 will have at its next start: those of config.yaml and its drop-ins, and the flags and
 * variables of its systemd or OpenRC service. The running program hides its arguments, so they cannot be read there. */
#pragma once

#include "base/error.h"
#include "base/text.h"

struct rancher_option {
    const char *name, *value;
    const char *origin; /* the file that sets it */
    bool is_flag;
};

struct rancher_options {
    const char *drop_ins; /* the folder */
    bool has_service;
    LIST(struct rancher_option) list; /* a later one outranks an earlier one */
};

/* `name` is k3s or rke2. On an error, `options` still holds those of the other files. */
bool rancher_options_read(const char *name, struct rancher_options *options, struct error *error);
/* The one in force among those spellings, such as "data-dir d". It is all NULL when there is none, or it is empty.
 * The file `except` is left out, and may be NULL. */
struct rancher_option rancher_option(const struct rancher_options *options, const char *spellings, const char *except);
