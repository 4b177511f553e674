#include "confined/verdict/visible.h"

#include <stdlib.h>
#include <string.h>

#include "confined/inspect/command/scope.h"
#include "model/capability.h"

enum {
    MOST_WORDS = 256
};

struct sight {
    const struct situation *situation;
    struct verdict *verdict;
    enum policy policy;
    struct strings env;
};

static const char *known_value(struct strings env, const char *name)
{
    const char *value = env_value(env, name);
    return value && is_known(value) ? value : NULL;
}

/* ROCm writes a GPU's id with sixteen digits. */
static bool has_uuid(const struct device *device, const char *word)
{
    if (device->vendor == VENDOR_AMD)
        return device->uuid &&
               after_nocase(format("GPU-%.*s%s", 16 - (int)strnlen(device->uuid, 16), "0000000000000000", device->uuid),
                            word);
    const char *old_form = after(word, "MIG-GPU-"); /* MIG-GPU-UUID/GI/CI */
    if (old_form)
        word = copy_part(word + strlen("MIG-"), strcspn(old_form, "/") + strlen("GPU-"));
    return after_nocase(device->uuid, word) || after_nocase(device->mig.parent_uuid, word);
}

/* A list ends at its first word that names nothing. False when it has a UUID, and the host's are not known. */
static bool choose(struct devices offered, const char *value, bool assumed, struct devices *chosen)
{
    const struct strings words = split(value, ",");
    *chosen = (struct devices){0};
    for (size_t i = 0; i < words.count && i < MOST_WORDS; i++) {
        const char *word = words.items[i];
        const bool uuid = after_nocase(word, "GPU-") || after_nocase(word, "MIG-");
        const unsigned long number = strspn(word, DIGITS) ? strtoul(word, NULL, 10) : offered.count;
        const struct device *found = number < offered.count ? &offered.items[number] : NULL;
        if (uuid && assumed)
            return false;
        EACH (device, offered)
            found = !found && uuid && has_uuid(device, word) ? device : found;
        if (!found)
            break;
        PUSH(*chosen, *found);
    }
    return true;
}

static bool has_code_for(const struct inspection *inspection, enum build build, enum reach reach)
{
    EACH (component, inspection->components)
        if (component->build == build && component->membership.reach >= reach)
            return true;
    return false;
}

static enum severity severity_for(const struct sight *sight, enum build build)
{
    return has_code_for(sight->situation->inspection, build, REACH_PATH) ? severity_of(sight->policy)
                                                                         : SEVERITY_WARNING;
}

/* Narrows `devices` by one variable. */
static enum blindness narrow(const struct sight *sight, const char *name, enum build build, struct devices *devices)
{
    const char *value = known_value(sight->env, name);
    const size_t count = devices->count;
    struct devices chosen;
    if (!value || !count || !choose(*devices, value, sight->situation->host->assumed, &chosen))
        return SEES_GPUS;
    *devices = chosen;
    if (chosen.count)
        return SEES_GPUS;
    const bool meant = !*trim(value) || has_word("-1 none NoDevFiles", trim(value));
    const bool only_vendor = count >= sight->verdict->grant->devices.count;
    if (only_vendor || has_code_for(sight->situation->inspection, build, REACH_POSSIBLE))
        findings_add(
            &sight->verdict->findings,
            (struct finding){"visible-devices-none", meant ? SEVERITY_WARNING : severity_for(sight, build),
                             format("%s is %s, which selects none of the container's GPUs", name, quoted(value)),
                             count == 1 ? "0, since a container numbers its own GPUs from 0"
                                        : format("numbers from 0 to %zu, or UUIDs", count - 1),
                             format("%s=%s, and %zu GPU%s", name, quoted(value), count, count == 1 ? "" : "s"),
                             format("unset %s, or set it to 0", name)});
    return meant ? BLIND_ON_PURPOSE : BLIND_BY_MISTAKE;
}

static int fastest_first(const void *a, const void *b)
{
    const struct device *left = a, *right = b;
    return left->sm != right->sm ? (left->sm < right->sm) - (left->sm > right->sm)
                                 : (int)left->index - (int)right->index;
}

static struct devices of_vendor(struct devices all, enum vendor vendor)
{
    struct devices devices = {0};
    EACH (device, all)
        if (device->vendor == vendor)
            PUSH(devices, *device);
    return devices;
}

/* The GPUs that a variable's numbers refer to. On WSL2, a container that has one of a vendor's GPUs sees them all. */
static struct devices numbered(const struct sight *sight, enum vendor vendor)
{
    const struct host *host = sight->situation->host;
    const struct devices granted = of_vendor(sight->verdict->grant->devices, vendor);
    return granted.count && host->platform == PLATFORM_WSL ? of_vendor(host->devices, vendor) : granted;
}

static bool same_kinds(struct devices a, struct devices b)
{
    for (size_t i = 0; i < a.count && i < b.count; i++)
        if (a.items[i].sm != b.items[i].sm)
            return false;
    return true;
}

static void find_nvidia(const struct sight *sight, struct visible *visible)
{
    const char *value = known_value(sight->env, "CUDA_VISIBLE_DEVICES");
    struct devices by_bus = numbered(sight, VENDOR_NVIDIA);
    struct devices seen = numbered(sight, VENDOR_NVIDIA);
    const size_t count = seen.count;
    if (value && count && !equal(env_value(sight->env, "CUDA_DEVICE_ORDER"), "PCI_BUS_ID"))
        qsort(seen.items, seen.count, sizeof *seen.items, fastest_first);
    visible->cuda = narrow(sight, "CUDA_VISIBLE_DEVICES", BUILD_CUDA, &seen);
    visible->nvidia_gpus = seen.count < count ? devices_nvidia_gpus(seen) : sight->verdict->gpus;
    if (seen.count < count && choose(by_bus, value, false, &by_bus) && !same_kinds(by_bus, seen)) {
        visible->order_unsure = true;
        visible->gpus_by_bus = devices_nvidia_gpus(by_bus);
    }
}

static void read_override(const struct sight *sight, struct visible *visible)
{
    EACH (setting, sight->env) {
        const char *rest = after(*setting, OVERRIDE_VARIABLE);
        const char *name = rest && (*rest == '=' || *rest == '_') ? copy_part(*setting, strcspn(*setting, "=")) : NULL;
        const char *value = name ? env_value(sight->env, name) : NULL;
        if (!value || (*rest == '_' && !strspn(rest + 1, DIGITS)))
            continue;
        const char *gfx = gfx_of_override(value);
        visible->override_unknown |= *rest == '_' || !is_known(value);
        visible->override = *rest == '=' ? gfx : visible->override;
        if (gfx || !is_known(value))
            continue;
        const char *named = gfx_parse(value_as_meant(value)), *meant = gfx_of_override(value_as_meant(value));
        const char *fix = format("unset %s", name);
        if (named || (meant && gfx_parse(meant)))
            fix = format("write it as %s, or %s", gfx_override_value(or_else(named, meant)), fix);
        visible->rocm = BLIND_BY_MISTAKE;
        findings_add(&sight->verdict->findings,
                     (struct finding){"gfx-override-malformed", severity_for(sight, BUILD_ROCM),
                                      format("%s is %s, which makes ROCm find no GPU", name, quoted(value)),
                                      "three numbers and nothing else, such as 10.3.0", quoted(value), fix});
    }
}

/* The runtime applies its own variable first, and HIP then numbers what is left. */
static void find_amd(const struct sight *sight, struct visible *visible)
{
    visible->amd_gpus = numbered(sight, VENDOR_AMD);
    const struct devices all = visible->amd_gpus;
    const char *hip = or_else(env_value(sight->env, "HIP_VISIBLE_DEVICES"), "");
    const char *second = *hip ? "HIP_VISIBLE_DEVICES" : "CUDA_VISIBLE_DEVICES";
    visible->rocm = narrow(sight, "ROCR_VISIBLE_DEVICES", BUILD_ROCM, &visible->amd_gpus);
    if (!visible->rocm && *or_else(env_value(sight->env, second), ""))
        visible->rocm = narrow(sight, second, BUILD_ROCM, &visible->amd_gpus);
    EACH (amd_gpu, all)
        visible->order_unsure |= visible->amd_gpus.count < all.count && !equal(amd_gpu->gfx, all.items->gfx);
    if (all.count)
        read_override(sight, visible);
}

struct visible visible_find(const struct situation *situation, enum policy policy, struct verdict *verdict)
{
    const struct strings own = situation->inspection->env;
    const struct sight sight = {situation, verdict, policy, own.count ? own : situation->request->container->env};
    struct visible visible = {sight.env, verdict->gpus};
    if (verdict->grant->capabilities & (CAN_COMPUTE | CAN_VIDEO)) {
        find_nvidia(&sight, &visible);
        find_amd(&sight, &visible);
    }
    return visible;
}
