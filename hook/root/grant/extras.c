#include "root/grant/extras.h"

#include "model/feature.h"

static bool is_on(const struct request *request, const struct feature *feature)
{
    return equal_nocase(container_variable(request->container, feature->variable), feature->on);
}

static bool is_set(const struct request *request, const char *variable)
{
    return *or_else(container_variable(request->container, variable), "");
}

bool extras_wanted(const struct request *request)
{
    for (const struct feature *feature = features; feature->name; feature++)
        if (is_on(request, feature))
            return true;
    return is_set(request, MIG_CONFIG) || is_set(request, MIG_MONITOR);
}

/* An extra that is not allowed is added to `grant->withheld`, so that the user is told. */
static bool is_allowed(const struct request *request, const char *extra, const char *variable, struct grant *grant)
{
    if (request_allows_extra(request, variable, extra, grant->devices.count))
        return true;
    PUSH(grant->withheld, {.name = extra, .variable = variable});
    return false;
}

static void grant_feature(const struct request *request, const struct host *host, const struct feature *feature,
                          struct grant *grant)
{
    if (!feature->nodes && host->platform != PLATFORM_TEGRA)
        return;
    bool present = host->assumed || !feature->nodes;
    EACH (node, host->nodes)
        if (equal(node->feature, feature->name))
            present = true;
    if (!present)
        grant_deny(grant,
                   (struct denial){.kind = DENIED_NO_FEATURE, .source = feature->variable, .word = feature->name});
    else if (is_allowed(request, feature->name, feature->variable, grant))
        PUSH(grant->features, feature->name);
}

/* NVIDIA's device plugin and its MIG manager are privileged pods, and a pod's variables cannot be told from its
 * image's. */
static bool grant_mig_management(const struct request *request, const char *variable, bool present, struct grant *grant)
{
    if (!is_set(request, variable))
        return false;
    const bool privileged = request->container->privileged;
    if (!privileged && origin_of(&request->origins, variable) != ORIGIN_IMAGE) {
        grant_deny(grant, (struct denial){.kind = DENIED_NEEDS_PRIVILEGE, .source = variable});
        return false;
    }
    if (!privileged)
        return false;
    if (request->origins.engine != ENGINE_KUBERNETES && !is_allowed(request, EXTRA_MIG, variable, grant))
        return false;
    if (!present)
        grant_deny(grant, (struct denial){.kind = DENIED_NO_MIG_MANAGEMENT, .source = variable});
    return present;
}

static void grant_imex(const struct request *request, const struct host *host, struct grant *grant)
{
    const struct word_list *list = &request->imex_channels;
    if (!request->settings->imex_requests || !list_names_devices(list))
        return;
    if (!request->imex_from_engine && !is_allowed(request, EXTRA_IMEX, list->source, grant))
        return;
    if (!host->module.imex_major && !host->assumed)
        grant_deny(grant, (struct denial){.kind = DENIED_NO_IMEX, .source = list->source});
    EACH (word, list->words) {
        uint64_t channel;
        if (list->words.count > MOST_IMEX_CHANNELS || !parse_number(*word, HIGHEST_IMEX_CHANNEL, &channel)) {
            grant_deny(grant, (struct denial){.kind = DENIED_BAD_CHANNELS, .source = list->source});
            return;
        }
        PUSH(grant->imex_channels, (unsigned)channel);
    }
}

/* Whoever can write in MPS's folder can command the host's MPS daemon. A container asks for the folder by naming it in
 * CUDA's own variable. On a host with no such folder, that variable is for a daemon in the container. */
static bool grant_mps(const struct request *request, const struct host *host, struct grant *grant)
{
    if (request->settings->share_mps != CHOICE_UNSET)
        return request->settings->share_mps == CHOICE_YES;
    const char *folder = container_variable(request->container, MPS_VARIABLE);
    if (!equal(folder, MPS_FOLDER) && !equal(folder, MPS_FOLDER "/"))
        return false;
    EACH (file, host->driver.files)
        if (file->kind == FILE_PIPES)
            return is_allowed(request, EXTRA_MPS, MPS_VARIABLE, grant);
    return false;
}

static void grant_nvidia_extras(const struct request *request, const struct host *host, struct grant *grant)
{
    for (const struct feature *feature = features; feature->name; feature++)
        if (is_on(request, feature))
            grant_feature(request, host, feature, grant);
    grant_imex(request, host, grant);
    grant->mps = grant_mps(request, host, grant);
    /* NVIDIA's device plugin sets these on every node, and neither Jetson nor WSL2 has MIG to manage. */
    if (host->platform != PLATFORM_LINUX)
        return;
    grant->mig_config =
        grant_mig_management(request, MIG_CONFIG, host->module.mig_config_minor || host->assumed, grant);
    grant->mig_monitor =
        grant_mig_management(request, MIG_MONITOR, host->module.mig_monitor_minor || host->assumed, grant);
}

void extras_grant(const struct request *request, const struct host *host, struct grant *grant)
{
    if (request->amd_withheld)
        PUSH(grant->withheld, {.name = EXTRA_OTHER_VENDORS, .variable = AMD_DEVICES});
    if (grant->nvidia)
        grant_nvidia_extras(request, host, grant);
    if (grant->withheld.count)
        grant_deny(grant, (struct denial){.kind = DENIED_EXTRAS, .extras = grant->withheld});
}
