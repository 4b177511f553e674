#include "tools/engine/cdi.h"

#include "base/file.h"
#include "root/grant/grant.h"
#include "root/host/nodes.h"
#include "root/request/hook_entries.h"
#include "root/route/spec.h"
#include "tools/yaml_text.h"

/* The first version that allows a name to start with a digit. Podman 4.3 and containerd 1.7 read it. */
#define CDI_VERSION "0.5.0"

/* Nodes are listed by path alone, so that the engine reads their device numbers at each start. DRM nodes change their
 * names, and are left to the hook. */
static json_t *device_nodes(const struct host *host, const struct settings *settings, const char *id)
{
    const struct request request = {.container = &(struct container){0},
                                    .settings = settings,
                                    .offered = {"the CDI spec", split(id, ",")},
                                    .default_to_all_capabilities = true};
    json_t *nodes = json_array();
    const struct grant grant = grant_make(&request, host);
    EACH (node, grant.nodes) {
        if (node_at(node->path).device != node->device || starts_with(node->path, "/dev/dri/"))
            continue;
        json_t *entry = json_pack("{s:s, s:s}", "path", node->path, "permissions", "rw");
        /* A Jetson keeps its nodes to the group video, and newer engines copy a node's mode. */
        if (node->remake && host->platform == PLATFORM_TEGRA)
            json_object_set_new(entry, "fileMode", json_integer(0666));
        json_array_append_new(nodes, entry);
    }
    return nodes;
}

static json_t *hook_for(const char *id, const struct device *gpu)
{
    struct strings arguments = split("createRuntime", " ");
    PUSH(arguments, format("--" OPTION_CDI_DEVICE "=%s", id));
    if (gpu)
        PUSH(arguments, format("--" OPTION_CDI_MINOR "=%u", gpu->minor));
    json_t *hook = spec_hook(arguments);
    json_object_set_new(hook, "hookName", json_string("createRuntime"));
    return hook;
}

/* `gpu` is given when the name stands for exactly that whole GPU. */
static json_t *device(const struct host *host, const struct settings *settings, const char *name, const char *id,
                      const struct device *gpu)
{
    return json_pack("{s:s, s:{s:o, s:[o]}}", "name", name, "containerEdits", "deviceNodes",
                     device_nodes(host, settings, id), "hooks", hook_for(id, gpu));
}

const char *cdi_spec(const struct host *host, const struct settings *settings)
{
    json_t *devices = json_array();
    const struct devices gpus = devices_nvidia_gpus(host->devices), migs = devices_migs(host->devices);
    EACH (gpu, gpus) {
        const char *index = format("%u", gpu->index);
        json_array_append_new(devices, device(host, settings, index, or_else(gpu->uuid, index), gpu));
        if (gpu->uuid)
            json_array_append_new(devices, device(host, settings, gpu->uuid, gpu->uuid, gpu));
    }
    EACH (mig, migs) {
        json_array_append_new(devices,
                              device(host, settings, format("%u:%u", mig->index, mig->mig.index), mig->uuid, NULL));
        json_array_append_new(devices, device(host, settings, mig->uuid, mig->uuid, NULL));
    }
    json_array_append_new(devices, device(host, settings, "all", "all", NULL));
    /* The engine makes a device's nodes before the hook picks, so this one has only those that all GPUs share. */
    json_array_append_new(devices, json_pack("{s:s, s:{s:o, s:[o]}}", "name", ANY_GPU, "containerEdits", "deviceNodes",
                                             device_nodes(host, settings, "none"), "hooks", hook_for(ANY_GPU, NULL)));
    /* "void" keeps NVIDIA's runtime, should it run too, from acting on the image's own "all". */
    const json_t *spec = json_pack("{s:s, s:s, s:o, s:{s:[s]}}", "cdiVersion", CDI_VERSION, "kind", CDI_KIND, "devices",
                                   devices, "containerEdits", "env", "NVIDIA_VISIBLE_DEVICES=void");
    return format("%s\n", json_format(spec, JSON_INDENT(2)));
}

bool cdi_lacks_only_any(const char *installed, const char *wanted)
{
    json_t *spec = json_loads(wanted, 0, NULL), *devices = json_at(spec, "devices");
    json_array_remove(devices, json_array_size(devices) - 1);
    return json_equal(spec, json_loads(installed, 0, NULL));
}

static json_t *amd_device(const char *name)
{
    return json_pack("{s:s, s:{s:[o]}}", "name", name, "containerEdits", "hooks",
                     hook_for(format(CDI_AMD_PREFIX "%s", name), NULL));
}

/* The names are those of AMD's own spec: each index, and "all". */
const char *cdi_amd_spec(const struct host *host)
{
    json_t *devices = json_array();
    EACH (amd_gpu, host->devices)
        if (amd_gpu->vendor == VENDOR_AMD)
            json_array_append_new(devices, amd_device(format("%zu", json_array_size(devices))));
    if (!json_array_size(devices))
        return NULL;
    json_array_append_new(devices, amd_device("all"));
    json_t *spec = json_pack("{s:s, s:s, s:o}", "cdiVersion", CDI_VERSION, "kind", CDI_AMD_KIND, "devices", devices);
    if (host->platform == PLATFORM_WSL)
        json_object_set_new(spec, "containerEdits", json_pack("{s:[s]}", "env", "HSA_ENABLE_DXG_DETECTION=1"));
    return format("%s\n", json_format(spec, JSON_INDENT(2)));
}

static struct strings other_specs(const char *kind, const char *ours)
{
    static const char *const patterns[] = {"/etc/cdi/*.json", "/etc/cdi/*.yaml", "/var/run/cdi/*.json",
                                           "/var/run/cdi/*.yaml"};
    struct strings specs = {0};
    EACH_IN_ARRAY (pattern, patterns) {
        const struct strings paths = paths_matching(*pattern);
        EACH (path, paths)
            if (!equal(*path, ours) && equal(json_string_at(yaml_read(*path, &(struct error){0}), "kind"), kind))
                PUSH(specs, *path);
    }
    return specs;
}

struct strings cdi_foreign_specs(void)
{
    return other_specs(CDI_KIND, CDI_SPEC_PATH);
}

struct strings cdi_foreign_amd_specs(void)
{
    return other_specs(CDI_AMD_KIND, CDI_AMD_SPEC_PATH);
}

void cdi_diagnose_amd(const struct host *host, struct findings *findings)
{
    const char *installed = file_text(CDI_AMD_SPEC_PATH, MIB), *wanted = cdi_amd_spec(host);
    const struct strings foreign = installed ? cdi_foreign_amd_specs() : (struct strings){0};
    if (foreign.count)
        findings_add(findings,
                     (struct finding){
                         .id = "cdi-conflict",
                         .severity = SEVERITY_REFUSAL,
                         .summary = "two CDI specs define " CDI_AMD_KIND ", so engines may not use gpu-hook's",
                         .need = "one spec for " CDI_AMD_KIND,
                         .have = join(foreign, ", "),
                         .fix = "remove that spec, or run `gpu-hook setup ENGINE` again to remove gpu-hook's",
                     });
    else if (installed && wanted && !equal(installed, wanted))
        findings_add(findings,
                     (struct finding){
                         .id = "cdi-stale",
                         .severity = SEVERITY_REFUSAL,
                         .summary = CDI_AMD_SPEC_PATH " is out of date: the GPUs or gpu-hook's own path have changed",
                         .need = "the spec that `gpu-hook cdi --amd` prints",
                         .have = "another spec",
                         .fix = "run `gpu-hook cdi --refresh` as root",
                     });
}

#define REMOVE_NVIDIAS "remove the other spec and disable nvidia-cdi-refresh.service"

struct finding cdi_conflict(struct strings foreign, enum severity severity)
{
    return (struct finding){
        .id = "cdi-conflict",
        .severity = severity,
        .summary = severity == SEVERITY_REFUSAL ? "two CDI specs define " CDI_KIND ", so engines may not use gpu-hook's"
                                                : "another CDI spec serves " CDI_KIND
                                                  ", so gpu-hook only checks those containers' requirements",
        .need = "one spec for " CDI_KIND,
        .have = join(foreign, ", "),
        .fix = severity == SEVERITY_REFUSAL ? "repeat your `gpu-hook setup` command, with the same options; to use "
                                              "gpu-hook's spec, first " REMOVE_NVIDIAS
                                            : "to use gpu-hook's spec instead, " REMOVE_NVIDIAS
                                              ", and then repeat your `gpu-hook setup` command, with the same options",
    };
}
