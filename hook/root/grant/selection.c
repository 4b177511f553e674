#include "root/grant/selection.h"

#include <string.h>

#include "root/grant/names.h"
#include "root/grant/sharing.h"

enum mark {
    UNMARKED,
    MARKED_BY_ALL,
    MARKED_BY_VENDOR,
    MARKED_BY_NAME,
};

struct selection {
    const struct request *request;
    struct devices devices; /* the host's */
    bool only_other_gpus;
    struct grant *grant;
    /* What each list says of each device. */
    enum mark *offered, *amd, *wanted;
    const struct host *host;
    struct denial *passed_over; /* why a device was skipped; reported only if no device is selected */
};

static bool is_other_vendor(const char *word)
{
    return equal_nocase(word, "amd") || equal_nocase(word, "intel") || equal_nocase(word, "software");
}

static bool is_other_gpu_address(struct devices devices, const char *word)
{
    const char *address = or_else(pci_address(word), word);
    EACH (device, devices)
        if (device->vendor != VENDOR_NVIDIA && equal(address, device->address))
            return true;
    return false;
}

/* Whether the words could mean an NVIDIA GPU. `devices` is empty before the host is probed. */
static bool may_mean_nvidia(const struct request *request, struct devices devices)
{
    EACH (word, request->devices.words)
        if (!is_other_vendor(*word) && !is_other_gpu_address(devices, *word))
            return true;
    return !request->devices.source && list_asks(&request->offered);
}

void selection_needs(const struct request *request, struct host_needs *needs)
{
    needs->nvidia = may_mean_nvidia(request, (struct devices){0}) || request->cdi_devices.count;
    needs->other_vendors = request->amd_devices.words.count;
    EACH (word, request->devices.words)
        if (is_other_vendor(*word) || equal_nocase(*word, "all") || strpbrk(*word, "._"))
            needs->other_vendors = true;
    const struct word_list *const lists[] = {&request->offered, &request->devices};
    EACH_IN_ARRAY (list, lists) {
        EACH (word, (*list)->words) {
            const struct device_name name = name_parse(*word);
            if (name_is_of_mig(&name))
                needs->mig = MIG_NAMED;
            else if (needs->mig == MIG_UNWANTED && (equal_nocase(*word, "all") || equal_nocase(*word, "nvidia")))
                needs->mig = MIG_IF_ANY;
        }
    }
}

/* How a name from `list` matches device `i`. The engine's lists mean NVIDIA's GPUs or, on a host that has none, the
 * other vendors' GPUs. */
static enum mark mark_of(const struct selection *selection, const struct word_list *list,
                         const struct device_name *name, size_t i)
{
    const struct request *request = selection->request;
    const struct device *device = &selection->devices.items[i];
    const bool all = equal_nocase(name->word, "all");
    if (list == &request->amd_devices) {
        if (all && device->vendor == VENDOR_AMD)
            return MARKED_BY_VENDOR;
        return name_fits_amd(name, device) ? MARKED_BY_NAME : UNMARKED;
    }
    if (list != &request->devices && device->vendor != VENDOR_NVIDIA && !selection->only_other_gpus)
        return UNMARKED;
    if (all)
        return MARKED_BY_ALL;
    if (equal_nocase(name->word, vendor_name(device->vendor)))
        return MARKED_BY_VENDOR;
    return name_fits(name, device, selection->only_other_gpus ? i : UINT64_MAX) ? MARKED_BY_NAME : UNMARKED;
}

/* Whether the engine and the settings let the container have the device. This is the rule that nothing can widen. */
static bool is_offered(const struct selection *selection, size_t i)
{
    const struct request *request = selection->request;
    const enum vendor vendor = selection->devices.items[i].vendor;
    if (vendor == VENDOR_NVIDIA)
        return request->offered.source ? selection->offered[i] : request->own_list_grants;
    if (vendor == VENDOR_AMD && request->amd_devices.source && !selection->amd[i])
        return false;
    if (selection->only_other_gpus && list_asks(&request->offered))
        return selection->offered[i] || (selection->amd[i] && !list_names_devices(&request->offered));
    if (selection->amd[i])
        return true;
    /* On a host with NVIDIA's GPUs the engine's list does not cover other vendors, so their GPUs are given only if
     * GPU_HOOK_DEVICES may grant. Once the engine has named particular GPUs, "all" means those. */
    if (list_names_devices(&request->offered) && selection->wanted[i] <= MARKED_BY_ALL)
        return false;
    return request->own_list_grants;
}

/* Where a cgroup hides some GPUs, NVML and Slurm's CUDA_VISIBLE_DEVICES count the others from 0. A list is read in that
 * numbering if each of its numbers is below the count of visible GPUs, and otherwise in the host's numbering. */
static bool counts_visible_gpus(const struct host *host, const struct word_list *list)
{
    if (!host->driver.barred)
        return false;
    const size_t visible = devices_nvidia_gpus(host->devices).count;
    EACH (word, list->words) {
        const struct device_name name = name_parse(*word);
        if (name.first <= name.last && name.last >= visible)
            return false;
    }
    return true;
}

/* On a Jetson, a GPU may be named by one of its nodes, and NVIDIA's device plugin calls the board's own GPU "tegra".
 * Gives the index for such a word, and any other word as it is. */
static const char *with_jetson_index(const struct host *host, const char *word)
{
    if (host->platform != PLATFORM_TEGRA)
        return word;
    if (equal_nocase(word, "tegra") && host->devices.count)
        return format("%u", host->devices.items[0].index);
    const struct device *owner = jetson_node_owner(host, word);
    return owner ? format("%u", owner->index) : word;
}

/* Marks what one word names. When "all" or a vendor's name matches nothing on offer, the result is a warning and not a
 * refusal. */
static bool mark_word(const struct selection *selection, const struct word_list *list, const char *word,
                      bool of_visible, enum mark *marks)
{
    const struct request *request = selection->request;
    struct device_name name = name_parse(with_jetson_index(selection->host, word));
    if (of_visible && name.first == name.last)
        name.first = name.last = devices_nvidia_gpus(selection->devices).items[name.first].index;
    size_t found[MARKED_BY_NAME + 1] = {0};
    bool on_offer = false;
    for (size_t i = 0; i < selection->devices.count; i++) {
        const enum mark mark = mark_of(selection, list, &name, i);
        if (mark > marks[i])
            marks[i] = mark;
        found[mark]++;
        if (mark && is_offered(selection, i))
            on_offer = true;
    }
    const bool amd = list == &request->amd_devices;
    const bool general = found[MARKED_BY_VENDOR] || (equal_nocase(word, "all") && !amd);
    if (general && !on_offer && (amd || list == &request->devices))
        grant_deny(selection->grant,
                   (struct denial){.kind = DENIED_NONE_OFFERED, .source = list->source, .word = word});
    /* AMD's ranges and unique ids name several devices on purpose. */
    if (general || found[MARKED_BY_NAME] == 1 || (amd && found[MARKED_BY_NAME]))
        return true;
    grant_deny(selection->grant,
               (struct denial){.kind = found[MARKED_BY_NAME] ? DENIED_AMBIGUOUS_DEVICE : DENIED_UNKNOWN_DEVICE,
                               .source = list->source,
                               .word = word});
    return false;
}

static bool mark_list(const struct selection *selection, const struct word_list *list, enum mark *marks)
{
    const char *all_or_none = list_all_or_none(list);
    if (!list_asks(list) || equal_nocase(all_or_none, "none"))
        return true;
    /* "all" makes the other words of a list needless. The exception is a word for another vendor's GPU, which "all" may
     * not cover. */
    const bool own = list == &selection->request->devices;
    const bool of_visible = list != &selection->request->amd_devices && counts_visible_gpus(selection->host, list);
    EACH (word, list->words) {
        const bool counts = !all_or_none || *word == all_or_none ||
                            (own && (is_other_vendor(*word) || is_other_gpu_address(selection->devices, *word)));
        if (counts && !(own && equal_nocase(*word, "software")) &&
            !mark_word(selection, list, *word, of_visible, marks))
            return false;
    }
    return true;
}

/* GPU_HOOK_DEVICES narrows AMD_VISIBLE_DEVICES when it matches an AMD GPU, or no GPU at all. Otherwise the container
 * gets the GPUs of both lists. */
static bool narrows_amd(const struct selection *selection)
{
    bool any = false;
    for (size_t i = 0; i < selection->devices.count; i++) {
        if (selection->wanted[i] && selection->devices.items[i].vendor == VENDOR_AMD)
            return true;
        any = any || selection->wanted[i];
    }
    return selection->request->devices.source && !any;
}

/* A device that is named must be on offer. Of those that are asked for in general, the ones on offer are taken. */
static bool take(const struct selection *selection, size_t i, enum mark amd)
{
    const struct request *request = selection->request;
    const struct device *device = &selection->devices.items[i];
    enum mark own = selection->wanted[i];
    if (!request->devices.source && selection->offered[i])
        own = MARKED_BY_ALL;
    const enum mark mark = own > amd ? own : amd;
    const bool offered = is_offered(selection, i);
    if (mark == UNMARKED || (mark != MARKED_BY_NAME && !offered))
        return true;
    const bool named = mark == MARKED_BY_NAME || (!request->devices.source && selection->offered[i] == MARKED_BY_NAME);
    if (offered && !job_has(request, selection->host, device)) {
        if (named)
            grant_deny(selection->grant, (struct denial){.kind = DENIED_OUTSIDE_JOB, .device = device});
        *selection->passed_over = (struct denial){.kind = DENIED_NONE_IN_JOB, .source = request->container->job_gpus};
        return !named;
    }
    if (offered && device->fault && pick_applies(request)) {
        *selection->passed_over =
            (struct denial){.kind = DENIED_GPU_LOST, .source = request->pick.source, .device = device};
        return true;
    }
    if (offered && !device->fault) {
        PUSH(selection->grant->devices, *device);
        return true;
    }
    const char *source = own == mark ? request->devices.source : request->amd_devices.source;
    grant_deny(
        selection->grant,
        (struct denial){.kind = offered ? DENIED_GPU_LOST : DENIED_NOT_OFFERED, .source = source, .device = device});
    return false;
}

static bool select_devices(const struct request *request, const struct host *host, bool nvidia, struct grant *grant)
{
    const size_t count = host->devices.count;
    const struct selection selection = {.request = request,
                                        .host = host,
                                        .devices = host->devices,
                                        .only_other_gpus = host_has_only_other_gpus(host),
                                        .grant = grant,
                                        .passed_over = &(struct denial){0},
                                        .offered = allocate(count, sizeof(enum mark)),
                                        .amd = allocate(count, sizeof(enum mark)),
                                        .wanted = allocate(count, sizeof(enum mark))};
    /* When only other vendors are asked for, NVIDIA's GPUs were not probed, and the engine's names mean nothing. */
    const bool offer_counts = nvidia || selection.only_other_gpus;
    if (offer_counts && !mark_list(&selection, &request->offered, selection.offered))
        return false;
    if (!mark_list(&selection, &request->amd_devices, selection.amd) ||
        !mark_list(&selection, &request->devices, selection.wanted))
        return false;
    const bool narrowed = narrows_amd(&selection);
    bool sound = true;
    for (size_t i = 0; i < count; i++) {
        const bool left_out = narrowed && !selection.wanted[i];
        if (!take(&selection, i, left_out ? UNMARKED : selection.amd[i]))
            sound = false;
    }
    if (!sound || grant->devices.count || !selection.passed_over->source)
        return sound;
    grant_deny(grant, *selection.passed_over);
    return !denial_refuses(selection.passed_over->kind);
}

/* The variable that turned the engine's GPUs down may be the image's, which the user has never seen. */
static void tell_if_declined(const struct request *request, const struct host *host, struct grant *grant)
{
    bool has_engine_gpus = host->driver.state == DRIVER_NO_GPU && !host->devices.count, has_amd_gpus = false;
    EACH (device, grant->devices) {
        if (device->vendor == VENDOR_NVIDIA || host_has_only_other_gpus(host))
            has_engine_gpus = true;
        if (device->vendor == VENDOR_AMD)
            has_amd_gpus = true;
    }
    if (list_gives_devices(&request->offered) && !has_engine_gpus)
        grant_deny(grant, (struct denial){.kind = DENIED_OFFER_DECLINED, .source = request->offered.source});
    else if (list_gives_devices(&request->amd_devices) && !has_amd_gpus && request->devices.source)
        grant_deny(grant, (struct denial){.kind = DENIED_OFFER_DECLINED, .source = request->amd_devices.source});
}

bool selection_grant(const struct request *request, const struct host *host, struct grant *grant)
{
    const bool withheld = request->offered.source && !list_asks(&request->offered);
    const bool means_nvidia = may_mean_nvidia(request, host->devices);
    const bool nvidia = means_nvidia && !withheld && !host_has_only_other_gpus(host);
    if (nvidia && host->driver.state != DRIVER_READY) {
        grant_deny(grant, (struct denial){.kind = DENIED_DRIVER});
        return false;
    }
    const size_t denials_before = grant->denials.count;
    if (!select_devices(request, host, nvidia, grant))
        return false;
    if (list_has(&request->devices, "software")) {
        grant->software = request->own_list_grants;
        if (!grant->software)
            grant_deny(grant, (struct denial){
                                  .kind = DENIED_NONE_OFFERED, .source = request->devices.source, .word = "software"});
    }
    grant->nvidia = nvidia;
    grant->instead_of_nvidia = means_nvidia && !withheld && !nvidia;
    if (grant->denials.count == denials_before)
        tell_if_declined(request, host, grant);
    return nvidia || grant->devices.count || grant->software;
}
