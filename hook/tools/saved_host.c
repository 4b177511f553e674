#include "tools/saved_host.h"

#include "base/platform.h"
#include "model/host_fields.h"
#include "tools/record_json.h"

enum {
    FORMAT = 1
};

/* The format keeps the devices in three lists. "cards" is the format's name for the GPUs of other vendors than
 * NVIDIA. */
struct saved {
    struct host host;
    struct devices gpus, migs, cards;
};

static const char *const platforms[] = {"linux", "wsl", "tegra", NULL};
static const char *const vendors[] = {"nvidia", "amd", "intel", "software", NULL};
static const char *const mig_modes[] = {"off", "empty", "cut", NULL};

static const struct field gpu_fields[] = {
    {FIELD(device, index, NUMBER), .required = true},
    {FIELD(device, minor, NUMBER)},
    {FIELD(device, uuid, TEXT)},
    {NAMED_FIELD("pci", device, address, TEXT)},
    {FIELD(device, name, TEXT), .required = true},
    {FIELD(device, brand, TEXT)},
    {FIELD(device, sm, NUMBER), .required = true},
    {FIELD(device, memory_mib, NUMBER)},
    {FIELD(device, mig_capable, SWITCH)},
    {FIELD(device, mig_mode, CHOICE), .choices = mig_modes},
    {FIELD(device, joining_fabric, MARK)},
    {FIELD(device, persistent, MARK)},
    {FIELD(device, fault, TEXT)},
    {0},
};

static const struct field mig_fields[] = {
    {NAMED_FIELD("gpu", device, index, NUMBER), .required = true},
    {NAMED_FIELD("index", device, mig.index, NUMBER)},
    {FIELD(device, uuid, TEXT), .required = true},
    {NAMED_FIELD("gi", device, mig.gi, NUMBER)},
    {NAMED_FIELD("ci", device, mig.ci, NUMBER)},
    {NAMED_FIELD("gi_minor", device, mig.gi_minor, NUMBER)},
    {NAMED_FIELD("ci_minor", device, mig.ci_minor, NUMBER)},
    {FIELD(device, memory_mib, NUMBER)},
    {0},
};

static const struct field other_gpu_fields[] = {
    {FIELD(device, vendor, CHOICE), .choices = vendors, .required = true},
    {FIELD(device, index, NUMBER)},
    {FIELD(device, address, TEXT), .required = true},
    {FIELD(device, name, TEXT), .required = true},
    {FIELD(device, gfx, TEXT)},
    {NAMED_FIELD("unique_id", device, uuid, TEXT)},
    {FIELD(device, memory_mib, NUMBER)},
    {0},
};

#define HOST_FIELD(key, member, kind) NAMED_FIELD(key, saved, host.member, kind)
#define DEVICES(member, table) FIELD(saved, member, RECORDS), .fields = table, .size = sizeof(struct device)

static const struct field saved_fields[] = {
    {HOST_FIELD("platform", platform, CHOICE), .choices = platforms},
    {HOST_FIELD("state", driver.state, CHOICE), .choices = driver_state_names, .required = true},
    {HOST_FIELD("detail", driver.detail, TEXT)},
    {HOST_FIELD("driver_version", driver.version, VERSION)},
    {HOST_FIELD("open_module", module.open, SWITCH)},
    {HOST_FIELD("cuda_version", driver.cuda_version, VERSION)},
    {DEVICES(gpus, gpu_fields)},
    {DEVICES(migs, mig_fields)},
    {DEVICES(cards, other_gpu_fields)},
    {HOST_FIELD("files", driver.files, RECORDS), ITEMS(driver_file)},
    {HOST_FIELD("shared_libraries", mesa.libraries, RECORDS), ITEMS(shared_library)},
    {HOST_FIELD("manifests", driver.manifests, RECORDS), ITEMS(manifest)},
    {HOST_FIELD("toolkits", toolkits.usable, RECORDS), ITEMS(toolkit)},
    {HOST_FIELD("compat_packages", driver.compats, RECORDS), ITEMS(compat)},
    {HOST_FIELD("compat_off", driver.compats_off, MARK)},
    {HOST_FIELD("windows_toolkits", toolkits.windows, TEXTS)},
    {HOST_FIELD("linux_driver", driver.linux_driver, TEXT)},
    {HOST_FIELD("distribution", driver.distribution, TEXT)},
    {HOST_FIELD("kept", driver.kept, MARK)},
    {HOST_FIELD("installed_version", driver.installed, VERSION)},
    {HOST_FIELD("vanished", driver.vanished, RECORDS), ITEMS(driver_file)},
    {HOST_FIELD("unstarted", driver.unstarted, TEXT)},
    {HOST_FIELD("barred", driver.barred, TEXT)},
    {HOST_FIELD("unmanaged_switch", driver.unmanaged_switch, MARK)},
    {HOST_FIELD("nodes", nodes, RECORDS), ITEMS(node)},
    {HOST_FIELD("imex_major", module.imex_major, NUMBER)},
    {HOST_FIELD("mig_config_minor", module.mig_config_minor, NUMBER)},
    {HOST_FIELD("mig_monitor_minor", module.mig_monitor_minor, NUMBER)},
    {0},
};

json_t *saved_host_write(const struct host *host)
{
    struct saved saved = {*host, .migs = devices_migs(host->devices), .cards = devices_other_gpus(host->devices)};
    EACH (device, host->devices)
        if (device->vendor == VENDOR_NVIDIA && !device->is_mig)
            PUSH(saved.gpus, *device);
    return record_write(saved_fields, &saved, json_pack("{s:i, s:s}", "format", FORMAT, "processor", PLATFORM_CPU));
}

static bool gather_devices(const struct saved *saved, struct devices *devices, struct error *error)
{
    EACH (gpu, saved->gpus)
        PUSH(*devices, *gpu);
    EACH (listed, saved->migs) {
        const struct device *parent = devices_gpu(saved->gpus, listed->index);
        if (!parent)
            return fail(error, "%s belongs to no GPU", listed->uuid);
        PUSH(*devices, device_instance_of(parent, listed->uuid, listed->memory_mib, listed->mig));
    }
    EACH (other_gpu, saved->cards)
        PUSH(*devices, *other_gpu);
    return true;
}

bool saved_host_read(json_t *object, struct host *host, struct error *error)
{
    const json_int_t version = json_integer_value(json_at(object, "format"));
    if (version > FORMAT)
        return fail(error, "format %lld needs a newer gpu-hook", version);
    if (version != FORMAT)
        return fail(error, "not a saved host: make one with `gpu-hook info --json`");
    struct saved saved = {0};
    if (!record_read(saved_fields, object, &saved, error) || !gather_devices(&saved, &saved.host.devices, error))
        return false;
    *host = saved.host;
    return host->driver.state != DRIVER_READY || (host->driver.version && host->driver.cuda_version) ||
           fail(error, "a ready host needs \"driver_version\" and \"cuda_version\"");
}
