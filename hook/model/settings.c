#include "model/settings.h"

#include "model/capability.h"
#include "model/places.h"

static const char *toolkits[] = {"/usr/local/cuda*", "/opt/cuda*", "/opt/nvidia/hpc_sdk/Linux_*/*/cuda/[0-9]*",
                                 "/usr/lib/nvidia-cuda-toolkit"};

static const char *compats[] = {"/usr/local/cuda*/compat"};

const struct settings settings_default = {
    .driver_root = "/",
    .toolkit_paths = {toolkits, COUNT(toolkits)},
    .allowed_capabilities = CAN_ANYTHING,
    .requirements = POLICY_REFUSE,
    .allow_disable_require = true,
    .inspect = POLICY_WARN,
    .load_modules = true,
    .keep_driver = true,
    .forward_compat = true,
    .compat_paths = {.items = compats, .count = COUNT(compats)},
    .imex_requests = true,
    .probe_timeout_ms = 60000,
    .inspect_timeout_ms = 500,
    .image_timeout_ms = 30000,
    .log_file = LOG_DIR "/log.jsonl",
    .log_max_kib = 2048,
    .log_syslog = true,
    .warn_in_container = true,
};

bool parse_inspect_policy(const char *text, enum policy *policy)
{
    static const char *const words[] = {[POLICY_OFF] = "off", [POLICY_WARN] = "warn", [POLICY_REFUSE] = "enforce"};
    for (unsigned i = 0; i < COUNT(words); i++) {
        if (equal_nocase(text, words[i])) {
            *policy = i;
            return true;
        }
    }
    return false;
}
