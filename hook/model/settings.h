/* The admin's settings. Every key has a default, and no file is needed. docs/reference/settings.md describes each. */
#pragma once

#include "base/text.h"

/* What an unmet need does. The order is that of strictness. */
enum policy {
    POLICY_OFF,
    POLICY_WARN,
    POLICY_REFUSE,
};

/* A switch whose absence has a meaning of its own. */
enum choice {
    CHOICE_UNSET,
    CHOICE_NO,
    CHOICE_YES,
};

struct settings {
    const char *driver_root;
    struct strings toolkit_paths; /* shell patterns */
    unsigned allowed_capabilities;
    enum choice unprivileged_requests;
    struct strings unprivileged_features;
    enum choice volume_mount_requests;
    struct strings swarm_resources;
    enum policy requirements;
    bool allow_disable_require;
    enum policy inspect; /* for a container that does not set GPU_HOOK_INSPECT; "enforce" binds every container */
    bool load_modules;
    bool keep_driver;
    bool forward_compat;
    struct strings compat_paths; /* shell patterns */
    bool imex_requests;
    enum choice share_mps;
    bool require_isolation;
    unsigned probe_timeout_ms;
    unsigned inspect_timeout_ms;
    unsigned image_timeout_ms;
    const char *log_file;
    unsigned log_max_kib;
    bool log_served;
    bool log_syslog;
    bool warn_in_container;
};

extern const struct settings settings_default;

/* "off", "warn" or "enforce". */
bool parse_inspect_policy(const char *text, enum policy *policy);
