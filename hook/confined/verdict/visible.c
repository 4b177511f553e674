#include "confined/verdict/visible.h"

#include <stdlib.h>
#include <string.h>

#include "confined/inspect/command/scope.h"
#include "model/capability.h"

enum {
    MOST_WORDS = 256
};

struct visibility_context {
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

static enum severity severity_for(const struct visibility_context *context, enum build build)
{
    return has_code_for(context->situation->inspection, build, REACH_PATH) ? severity_of(context->policy)
                                                                           : SEVERITY_WARNING;
}

/* Narrows `devices` by one variable. */
static enum gpu_visibility narrow(const struct visibility_context *context, const char *name, enum build build,
                                  struct devices *devices)
{
    const char *value = known_value(context->env, name);
    const size_t count = devices->count;
    struct devices chosen;
    if (!value || !count || !choose(*devices, value, context->situation->host->assumed, &chosen))
        return GPUS_VISIBLE;
    *devices = chosen;
    if (chosen.count)
        return GPUS_VISIBLE;
    const bool meant = !*trim(value) || has_word("-1 none NoDevFiles", trim(value));
    const bool only_vendor = count >= context->verdict->grant->devices.count;
    if (only_vendor || has_code_for(context->situation->inspection, build, REACH_POSSIBLE))
        findings_add(&context->verdict->findings,
                     (struct finding){
                         .id = "visible-devices-none",
                         .severity = meant ? SEVERITY_WARNING : severity_for(context, build),
                         .summary = format("%s is %s, which selects none of the container's GPUs", name, quoted(value)),
                         .need = count == 1 ? "0, since a container numbers its own GPUs from 0"
                                            : format("numbers from 0 to %zu, or UUIDs", count - 1),
                         .have = format("%s=%s, and %zu GPU%s", name, quoted(value), count, count == 1 ? "" : "s"),
                         .fix = format("unset %s, or set it to 0", name),
                     });
    return meant ? GPUS_HIDDEN_ON_PURPOSE : GPUS_HIDDEN_BY_MISTAKE;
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
static struct devices numbered(const struct visibility_context *context, enum vendor vendor)
{
    const struct host *host = context->situation->host;
    const struct devices granted = of_vendor(context->verdict->grant->devices, vendor);
    return granted.count && host->platform == PLATFORM_WSL ? of_vendor(host->devices, vendor) : granted;
}

static bool same_kinds(struct devices a, struct devices b)
{
    for (size_t i = 0; i < a.count && i < b.count; i++)
        if (a.items[i].sm != b.items[i].sm)
            return false;
    return true;
}

static void find_nvidia(const struct visibility_context *context, struct visible *visible)
{
    const char *value = known_value(context->env, "CUDA_VISIBLE_DEVICES");
    struct devices by_bus = numbered(context, VENDOR_NVIDIA);
    struct devices seen = numbered(context, VENDOR_NVIDIA);
    const size_t count = seen.count;
    if (value && count && !equal(env_value(context->env, "CUDA_DEVICE_ORDER"), "PCI_BUS_ID"))
        qsort(seen.items, seen.count, sizeof *seen.items, fastest_first);
    visible->cuda = narrow(context, "CUDA_VISIBLE_DEVICES", BUILD_CUDA, &seen);
    visible->nvidia_gpus = seen.count < count ? devices_nvidia_gpus(seen) : context->verdict->gpus;
    if (seen.count < count && choose(by_bus, value, false, &by_bus) && !same_kinds(by_bus, seen)) {
        visible->order_unsure = true;
        visible->gpus_by_bus = devices_nvidia_gpus(by_bus);
    }
}

static void read_override(const struct visibility_context *context, struct visible *visible)
{
    EACH (setting, context->env) {
        const char *rest = after(*setting, OVERRIDE_VARIABLE);
        const char *name = rest && (*rest == '=' || *rest == '_') ? copy_part(*setting, strcspn(*setting, "=")) : NULL;
        const char *value = name ? env_value(context->env, name) : NULL;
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
        visible->rocm = GPUS_HIDDEN_BY_MISTAKE;
        findings_add(&context->verdict->findings,
                     (struct finding){
                         .id = "gfx-override-malformed",
                         .severity = severity_for(context, BUILD_ROCM),
                         .summary = format("%s is %s, which makes ROCm find no GPU", name, quoted(value)),
                         .need = "three numbers and nothing else, such as 10.3.0",
                         .have = quoted(value),
                         .fix = fix,
                     });
    }
}

/* ROCm's runtime applies ROCR_VISIBLE_DEVICES first, and HIP then numbers what is left. */
static void find_amd(const struct visibility_context *context, struct visible *visible)
{
    visible->amd_gpus = numbered(context, VENDOR_AMD);
    const struct devices all = visible->amd_gpus;
    const char *hip = or_else(env_value(context->env, "HIP_VISIBLE_DEVICES"), "");
    const char *second = *hip ? "HIP_VISIBLE_DEVICES" : "CUDA_VISIBLE_DEVICES";
    visible->rocm = narrow(context, "ROCR_VISIBLE_DEVICES", BUILD_ROCM, &visible->amd_gpus);
    if (!visible->rocm && *or_else(env_value(context->env, second), ""))
        visible->rocm = narrow(context, second, BUILD_ROCM, &visible->amd_gpus);
    EACH (amd_gpu, all)
        visible->order_unsure |= visible->amd_gpus.count < all.count && !equal(amd_gpu->gfx, all.items->gfx);
    if (all.count)
        read_override(context, visible);
}

struct visible visible_find(const struct situation *situation, enum policy policy, struct verdict *verdict)
{
    const struct strings own = situation->inspection->env;
    const struct visibility_context context = {situation, verdict, policy,
                                               own.count ? own : situation->request->container->env};
    struct visible visible = {context.env, verdict->gpus};
    if (verdict->grant->capabilities & (CAN_COMPUTE | CAN_VIDEO)) {
        find_nvidia(&context, &visible);
        find_amd(&context, &visible);
    }
    return visible;
}
