#include "verdict/devices.h"

#include <limits.h>
#include <string.h>

#include "host/nodes.h"

enum {
    SHORTEST_UUID_PREFIX = sizeof "GPU-12345678" - 1
};

static bool means_every(const char *word)
{
    return equal_nocase(word, "all") || equal_nocase(word, "nvidia");
}

static bool names_gpu(const char *word, const struct gpu *gpu)
{
    uint64_t index;
    if (parse_number(word, UINT_MAX, &index))
        return index == gpu->index;
    return (strlen(word) >= SHORTEST_UUID_PREFIX && after_nocase(gpu->uuid, word)) ||
           equal(pci_address(word), gpu->pci) || equal(word, node_of_gpu(gpu));
}

static const char *valid_names(const struct host *host)
{
    struct strings names = {0};
    EACH (gpu, host->gpus)
        PUSH(names, format("%u (%s)", gpu->index, or_else(gpu->uuid, or_else(gpu->pci, gpu->name))));
    return join(names, ", ");
}

static struct finding unknown_device(const struct host *host, const struct wish *wish, const char *word, bool ambiguous)
{
    const char *fix = "name a GPU by index, UUID or PCI address, or use all or none; `gpu-hook info` lists them";
    if (strchr(word, '='))
        fix = "this is a CDI name: give it to the engine as a device (--device), or use the part after \"=\"";
    return (struct finding){"unknown-device",
                            SEVERITY_REFUSAL,
                            format("%s names %s, which %s", wish->source, quoted(word),
                                   ambiguous ? "fits more than one GPU" : "is not a GPU of this host"),
                            format("device %s (%s)", quoted(word), wish->source),
                            valid_names(host),
                            fix};
}

/* Marks the GPUs that a wish names. As upstream, whichever of "all" and "none" comes first decides the whole list. */
static bool mark(const struct host *host, const struct wish *wish, bool *marked, bool *every, struct findings *findings)
{
    EACH (word, wish->words) {
        *every = means_every(*word);
        if (*every || equal_nocase(*word, "none")) {
            memset(marked, *every, host->gpus.count);
            return true;
        }
    }
    EACH (word, wish->words) {
        size_t matches = 0;
        for (size_t i = 0; i < host->gpus.count; i++) {
            if (names_gpu(*word, &host->gpus.items[i])) {
                marked[i] = true;
                matches++;
            }
        }
        if (matches != 1) {
            findings_add(findings, unknown_device(host, wish, *word, matches));
            return false;
        }
    }
    return true;
}

static struct finding not_granted(const struct request *request, const char *what, enum severity severity)
{
    return (struct finding){
        "device-not-granted",
        severity,
        format("%s asks for %s, which the engine did not grant", request->devices.source, what),
        format("%s (%s)", join(request->devices.words, ","), request->devices.source),
        format("%s (%s)", request->grant.words.count ? join(request->grant.words, ",") : "no device",
               request->grant.source),
        "grant the GPU through the engine (--gpus, or a nvidia.com/gpu limit): a container can only narrow its grant"};
}

/* "all" means all that were granted, so with none granted the container starts, and is told. */
bool devices_any_granted(const struct request *request, struct findings *findings)
{
    if (!request->grant.source || (request->grant.words.count && !wish_has(&request->grant, "void")))
        return true;
    const bool generic = wish_has(&request->devices, "all") || wish_has(&request->devices, "nvidia");
    if (!wish_has(&request->devices, "none"))
        findings_add(findings, not_granted(request, "GPUs", generic ? SEVERITY_WARNING : SEVERITY_REFUSAL));
    return false;
}

static struct finding lost_gpu(const struct gpu *gpu)
{
    return (struct finding){
        "gpu-lost",
        SEVERITY_REFUSAL,
        format("GPU %u at %s does not answer", gpu->index, or_else(gpu->pci, "an unknown address")),
        gpu_label(gpu),
        gpu->fault,
        "ask for the other GPUs by index; look for Xid lines in dmesg, then reset the GPU or reboot"};
}

bool devices_select(const struct situation *situation, struct verdict *verdict)
{
    const struct request *request = situation->request;
    const struct host *host = situation->host;
    bool *granted = memset(allocate(host->gpus.count, 1), !request->grant.source, host->gpus.count);
    bool *wanted = memset(allocate(host->gpus.count, 1), !request->devices.source, host->gpus.count);
    bool all_granted = false, all_wanted = !request->devices.source;
    if (!mark(host, &request->grant, granted, &all_granted, &verdict->findings) ||
        !mark(host, &request->devices, wanted, &all_wanted, &verdict->findings))
        return false;

    bool sound = true;
    for (size_t i = 0; i < host->gpus.count; i++) {
        const struct gpu *gpu = &host->gpus.items[i];
        if (!wanted[i] || (!granted[i] && all_wanted))
            continue;
        if (granted[i] && !gpu->fault) {
            PUSH(verdict->gpus, *gpu);
            continue;
        }
        findings_add(&verdict->findings,
                     granted[i] ? lost_gpu(gpu) : not_granted(request, format("GPU %u", gpu->index), SEVERITY_REFUSAL));
        sound = false;
    }
    if (sound && all_wanted && request->devices.source && !verdict->gpus.count)
        findings_add(&verdict->findings, not_granted(request, "GPUs", SEVERITY_WARNING));
    return sound;
}
