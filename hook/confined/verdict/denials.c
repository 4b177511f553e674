#include "confined/verdict/denials.h"

#include <string.h>

#include "confined/verdict/capability_advice.h"
#include "confined/verdict/driver.h"
#include "confined/verdict/ignored.h"
#include "confined/verdict/sharing.h"
#include "model/capability.h"
#include "model/places.h"

/* The name that a user would type for each device. */
static const char *listing(struct devices devices)
{
    struct strings names = {0};
    EACH (device, devices) {
        if (device->vendor != VENDOR_NVIDIA)
            PUSH(names, format("GPU %s (%s %u)", device->address, vendor_name(device->vendor), device->index));
        else if (device->is_mig)
            PUSH(names, format("MIG instance %u:%u (%s)", device->index, device->mig.index, device->uuid));
        else
            PUSH(names,
                 format("GPU %u (%s)", device->index, or_else(device->uuid, or_else(device->address, device->name))));
    }
    return names.count ? join(names, ", ") : "no GPU";
}

static const char *with_source(const struct word_list *list)
{
    return format("the device list \"%s\" (%s)", join(list->words, ","), list->source);
}

/* Docker turns `--gpus 3` into the list 0,1,2. */
static bool is_count(const struct word_list *list)
{
    for (size_t i = 0; i < list->words.count; i++)
        if (!equal(list->words.items[i], format("%zu", i)))
            return false;
    return true;
}

static struct finding too_many(const struct host *host, size_t wanted)
{
    const size_t count = devices_nvidia_gpus(host->devices).count;
    return (struct finding){
        .id = "unknown-device",
        .summary = format(GPUS_FLAG " asks for %zu GPUs, but this host has only %zu", wanted, count),
        .need = format("%zu GPUs", wanted),
        .have = listing(host->devices),
        .fix = "use `--gpus all`, or a smaller count; for one GPU by its index, use `--gpus device=INDEX`"};
}

static struct finding unknown_device(const struct request *request, const struct host *host,
                                     const struct denial *denial)
{
    const char *word = quoted(denial->word);
    if (equal_nocase(denial->word, ANY_GPU))
        return (struct finding){
            .id = "unknown-device",
            .summary = format("%s names " ANY_GPU ", which works only as the engine's one device", denial->source),
            .need = "`--device nvidia.com/gpu=" ANY_GPU "` and no other GPU",
            .have = format("%s (%s)", word, denial->source),
            .fix = "name the GPUs to choose from, or all, and add `--env " PICK_VARIABLE "=N`"};
    if (host->driver.barred && denial->kind == DENIED_UNKNOWN_DEVICE)
        return (struct finding){.id = "unknown-device",
                                .summary =
                                    format("%s names %s, which is not among the GPUs that this job or engine may open",
                                           denial->source, word),
                                .need = format("device %s (%s)", word, denial->source),
                                .have = format("%s; a device cgroup or a file mode closes the others: %s",
                                               listing(host->devices), host->driver.barred),
                                .fix = "name one of the GPUs that may be opened, or ask for all"};
    if (equal(denial->source, GPUS_FLAG) && is_count(&request->offered))
        return too_many(host, request->offered.words.count);
    return (struct finding){
        .id = "unknown-device",
        .summary =
            format("%s names %s, which %s", denial->source, word,
                   denial->kind == DENIED_AMBIGUOUS_DEVICE ? "matches more than one GPU" : "is not a GPU of this host"),
        .need = format("device %s (%s)", word, denial->source),
        .have = listing(host->devices),
        .fix = strchr(denial->word, '=')
                   ? "this is a CDI name: give it to the engine as a device (--device), or use the part after \"=\""
                   : "name a GPU by index, UUID or PCI address, or use all or none; `gpu-hook info` lists them"};
}

static const char *offer(const struct request *request, const struct word_list *asked)
{
    struct strings parts = {0};
    /* With only AMD's GPUs granted, `offered` is an empty list under the name of theirs. */
    if (request->offered.source && !equal(request->offered.source, request->amd_devices.source))
        PUSH(parts, with_source(&request->offered));
    if (request->amd_devices.source && asked != &request->amd_devices)
        PUSH(parts, with_source(&request->amd_devices));
    return parts.count ? join(parts, "; ") : "no device";
}

static const char *asked_for(const struct denial *denial)
{
    const struct device *device = denial->device;
    if (!device)
        return equal_nocase(denial->word, "all") ? "GPUs" : format("%s GPUs", denial->word);
    if (device->vendor != VENDOR_NVIDIA)
        return device->address;
    return device->is_mig ? device->uuid : format("GPU %u", device->index);
}

static struct finding not_offered(const struct request *request, const struct denial *denial)
{
    const struct word_list *asked =
        equal(denial->source, request->devices.source) ? &request->devices : &request->amd_devices;
    const char *what = asked_for(denial);
    const bool of_nvidia = denial->device ? denial->device->vendor == VENDOR_NVIDIA
                                          : equal_nocase(denial->word, "all") || equal_nocase(denial->word, "nvidia");
    const char *fix = "ask the engine for that GPU (with --gpus, --device or a nvidia.com/gpu limit): the variable "
                      "only chooses among the GPUs that the engine gives";
    if (!of_nvidia && asked == &request->devices && !request->own_list_grants && !list_asks(&request->amd_devices)) {
        struct extra other_vendors = {.name = EXTRA_OTHER_VENDORS, .variable = asked->source};
        fix = fix_for_extras(request, (struct extras){&other_vendors, 1});
    }
    return (struct finding){
        .id = "device-not-granted",
        .summary = format("%s asks for %s, which the engine did not give the container", denial->source, what),
        .need = with_source(asked),
        .have = offer(request, asked),
        .fix = fix};
}

static struct finding declined(const struct request *request, const struct denial *denial)
{
    const bool amd = equal(denial->source, request->amd_devices.source);
    const struct word_list *offer = amd ? &request->amd_devices : &request->offered;
    const struct word_list *cause = request->devices.source ? &request->devices : &request->amd_devices;
    return (struct finding){
        .id = "grant-declined",
        .summary = format("the container starts without the GPUs that %s gives it, because %s leaves them all out",
                          offer->source, cause->source),
        .need = with_source(offer),
        .have = with_source(cause),
        .fix = format("for the GPUs, set %s to an empty value, since the image may set it; to start without them and "
                      "without this warning, ask the engine for none and set %s_VISIBLE_DEVICES=void",
                      cause->source, amd ? "AMD" : "NVIDIA")};
}

/* The capability that the user probably meant: the one that provides what the word names, or that the word misspells.
 * NULL when there is none. */
static const char *capability_meant(const char *word)
{
    static const struct {
        const char *name, *words;
    } meanings[] = {
        {"compute", "cuda opencl gpu"},
        {"utility", "utilities utils nvml smi nvidia-smi"},
        {"graphics", "vulkan opengl gl egl glx gles optix render"},
        {"video", "nvenc nvdec vdpau vaapi va-api encode decode codec"},
        {"display", "x11 xorg wayland modeset"},
        {"ngx", "dlss"},
        {"compat32", "32bit 32-bit i386 lib32"},
        {"nvcc", "toolkit cuda-toolkit compiler"},
    };
    EACH_IN_ARRAY (meaning, meanings) {
        const struct strings words = split(meaning->words, " ");
        EACH (known, words)
            if (equal_nocase(*known, word))
                return meaning->name;
    }
    EACH_IN_ARRAY (meaning, meanings)
        if (is_near(word, meaning->name))
            return meaning->name;
    return NULL;
}

static const char *advise_capability(const char *word, unsigned known)
{
    const char *meant = capability_meant(word);
    if (capability_named(word))
        return "move that name to GPU_HOOK_CAPABILITIES, since NVIDIA's variable takes only NVIDIA's capabilities";
    if (!meant)
        return "correct or remove the name";
    return format("did you mean %s%s?", meant, capability_named(meant) & known ? "" : ", in GPU_HOOK_CAPABILITIES");
}

static struct finding unknown_capability(const struct request *request, const struct denial *denial)
{
    const unsigned known = equal(denial->source, request->driver_capabilities.source) ? CAN_DRIVER : CAN_ANYTHING;
    return (struct finding){.id = "unknown-capability",
                            .summary =
                                format("%s is not a capability that %s takes", quoted(denial->word), denial->source),
                            .need = format("any of all, %s", join(capability_names(known), ", ")),
                            .have = format("%s (%s)", quoted(denial->word), denial->source),
                            .fix = advise_capability(denial->word, known)};
}

static struct finding barred_capability(const struct request *request, const struct denial *denial)
{
    const unsigned allowed = request->settings->allowed_capabilities;
    const char *name = join(capability_names(capability_named(denial->word)), "");
    return (struct finding){.id = "capability-barred",
                            .summary = format("this host does not allow the %s capability", name),
                            .need = format("the capability %s (%s)", name, denial->source),
                            .have = format("a host that allows %s", capabilities_phrase(allowed)),
                            .fix =
                                "do not ask for that capability, or add it to allowed_capabilities in " SETTINGS_PATH};
}

static struct finding absent(const char *source, const char *what, const char *fix)
{
    return (struct finding){.id = "feature-missing",
                            .summary = format("%s asks for %s, which this host does not have", source, what),
                            .need = format("%s (%s)", what, source),
                            .have = "no such device",
                            .fix = fix};
}

static struct finding sandboxed(const char *name)
{
    return (struct finding){
        .id = "sandboxed-runtime",
        .summary = format("a hook cannot give a GPU to a container under %s, whose files it cannot reach", name),
        .need = "runc or crun",
        .have = name,
        .fix = "run the container under runc or crun; or, to start it with no GPU from gpu-hook, ask for no GPU and "
               "set NVIDIA_VISIBLE_DEVICES=void"};
}

static struct finding too_long(const char *source)
{
    return (struct finding){
        .id = "list-too-long",
        .summary = format("%s is longer than the limit of %d words and %d KiB", source, MOST_LIST_WORDS, MOST_LIST_KIB),
        .need = "a list of devices or capabilities",
        .have = "a longer list than any host needs",
        .fix = "name each device or capability once"};
}

static struct finding stale_cdi(const struct denial *denial)
{
    const struct device *device = denial->device;
    const bool capability = starts_with(denial->word, NODE_CAPABILITY_PREFIX);
    return (struct finding){
        .id = "cdi-stale",
        .summary = "the CDI spec is out of date: the host's GPUs have changed, and it names another GPU's device node",
        .need = format("%s for %s", capability ? node_of_capability(device->mig.gi_minor) : node_of_gpu(device),
                       device_label(device)),
        .have = denial->word,
        .fix = "run `gpu-hook cdi --refresh` as root"};
}

static struct finding needs_privilege(const char *source)
{
    return (struct finding){.id = "needs-privilege",
                            .summary = format("%s is only for privileged containers", source),
                            .need = "CAP_SYS_ADMIN",
                            .have = "a container without CAP_SYS_ADMIN",
                            .fix = "add `--cap-add SYS_ADMIN`, or unset the variable"};
}

static struct finding bad_channels(const struct word_list *list)
{
    return (struct finding){.id = "unknown-device",
                            .summary = format("%s is not a list of IMEX channels", list->source),
                            .need = format("up to %d numbers from 0 to %d", MOST_IMEX_CHANNELS, HIGHEST_IMEX_CHANNEL),
                            .have = quoted(join(list->words, ",")),
                            .fix = "correct the list"};
}

static struct finding put_in_words(const struct request *request, const struct host *host, const struct denial *denial)
{
    switch (denial->kind) {
    case DENIED_SANDBOXED:
        return sandboxed(denial->source);
    case DENIED_LIST_TOO_LONG:
        return too_long(denial->source);
    case DENIED_UNKNOWN_CAPABILITY:
        return unknown_capability(request, denial);
    case DENIED_BARRED_CAPABILITY:
        return barred_capability(request, denial);
    case DENIED_DRIVER:
        return driver_fault(host);
    case DENIED_UNKNOWN_DEVICE:
    case DENIED_AMBIGUOUS_DEVICE:
        return unknown_device(request, host, denial);
    case DENIED_NOT_OFFERED:
    case DENIED_NONE_OFFERED:
        return not_offered(request, denial);
    case DENIED_GPU_LOST:
        return gpu_lost(denial->device);
    case DENIED_CDI_STALE:
        return stale_cdi(denial);
    case DENIED_NEEDS_PRIVILEGE:
        return needs_privilege(denial->source);
    case DENIED_NO_MIG_MANAGEMENT:
        return absent(denial->source, "MIG management", "unset the variable, or use driver 450 or later");
    case DENIED_NO_IMEX:
        return absent(denial->source, "IMEX channels", "unset the variable, or use driver 550 or later");
    case DENIED_BAD_CHANNELS:
        return bad_channels(&request->imex_channels);
    case DENIED_NOT_A_GRANT:
        return lists_ignored(request);
    case DENIED_EXTRAS:
        return extras_withheld(request, denial->extras);
    case DENIED_OFFER_DECLINED:
        return declined(request, denial);
    case DENIED_BAD_PICK:
    case DENIED_TOO_FEW:
    case DENIED_OTHERS_OPEN:
    case DENIED_OUTSIDE_JOB:
    case DENIED_ANY_IN_POD:
    case DENIED_NONE_IN_JOB:
    case DENIED_PICK_IN_POD:
    case DENIED_PICK_OF_MORE:
    case DENIED_PICK_UNSURE:
        return sharing_explain(request, host, denial);
    case DENIED_NO_FEATURE:
        break;
    }
    return absent(denial->source, format("the %s devices", denial->word),
                  "load their kernel module, or unset the variable");
}

struct finding denial_explain(const struct request *request, const struct host *host, const struct denial *denial)
{
    struct finding finding = put_in_words(request, host, denial);
    finding.severity = denial_refuses(denial->kind) ? SEVERITY_REFUSAL : SEVERITY_WARNING;
    return finding;
}
