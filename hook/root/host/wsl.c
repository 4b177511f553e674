#include "root/host/wsl.h"

#include <string.h>

#include "base/elf_file.h"
#include "base/file.h"
#include "model/capability.h"
#include "model/driver_table.h"
#include "model/places.h"
#include "root/host/dxcore.h"
#include "root/host/nodes.h"
#include "root/host/nvml.h"

const char *wsl_identity(void)
{
    const char *release = or_else(file_text("/proc/sys/kernel/osrelease", 4 * KIB), "");
    if (!node_at(NODE_DXG).device && !strcasestr(release, "microsoft"))
        return NULL;
    return format("%s%s", release, boot_id());
}

/* Windows puts copies here where Linux would have links, so each library goes by its SONAME, once. Microsoft's own,
 * and any that a new driver brings, are always given. */
static void add_library(const char *file, struct driver *driver, struct watch *watch)
{
    const char *name = path_name(file), *path = path_real(watch_path(watch, file));
    struct elf_file elf;
    if (!path || !elf_file_read(path, &elf) || !elf.native)
        return;
    const char *soname = name;
    if (starts_with(elf.soname, library_stem(name)) && !strchr(elf.soname, '/'))
        soname = elf.soname;
    const struct library_rule *rule = library_rule(name);
    if (!driver_library(driver, soname))
        PUSH(driver->files, {.kind = FILE_LIBRARY,
                             .capabilities = rule ? rule->capabilities : CAN_DRIVER,
                             .name = soname,
                             .path = path,
                             .soname = soname});
}

static bool find_files(const struct host_options *options, struct driver *driver, struct vendor_reply *found,
                       struct watch *watch, struct error *error)
{
    if (!node_at(watch_path(watch, NODE_DXG)).device)
        return fail(error, "there is no " NODE_DXG);
    watch_path(watch, "/usr/lib/wsl/drivers");
    if (!dxcore_ask(options->timeout_ms, found, error))
        return false;
    bool nvidia = false;
    EACH (store, found->driver_stores) {
        const bool cuda = is_regular_file(watch_path(watch, path_join(*store, "libcuda.so.1.1")));
        if (cuda)
            nvidia = true;
        const char *real = path_real(*store);
        if (is_directory(real))
            PUSH(driver->files, {.kind = FILE_FIXED,
                                 .capabilities = cuda ? CAN_DRIVER : CAN_GRAPHICS,
                                 .name = *store,
                                 .path = real,
                                 .folder = true});
    }
    const struct strings libraries = paths_matching(path_join(watch_path(watch, WSL_LIB), "*.so*"));
    EACH (library, libraries)
        add_library(*library, driver, watch);
    add_library(WSL_ROCDXG, driver, watch);
    driver->state = nvidia ? DRIVER_READY : DRIVER_NO_GPU;
    if (!nvidia) {
        const bool only_other_vendors =
            found->devices.count && devices_other_gpus(found->devices).count == found->devices.count;
        if (only_other_vendors)
            return true;
        return fail(error, "no adapter has an NVIDIA driver store (found: %s)",
                    found->driver_stores.count ? join(found->driver_stores, ", ") : "none");
    }
    const char *program = path_real(WSL_LIB "/nvidia-smi");
    if (is_regular_file(program))
        PUSH(driver->files, {.kind = FILE_PROGRAM, .capabilities = CAN_UTILITY, .name = "nvidia-smi", .path = program});
    if (!driver_library(driver, "libnvidia-ml.so.1"))
        return fail(error, WSL_LIB " has no libnvidia-ml.so.1");
    return true;
}

struct devices wsl_find(const struct host_options *options, struct driver *driver, struct watch *watch)
{
    struct error error;
    struct vendor_reply found = {0};
    if (!find_files(options, driver, &found, watch, &error)) {
        driver->state = DRIVER_WSL_FAILED;
        driver->detail = error.message;
    }
    const char *usual = watch_path(watch, "/usr/lib/" PLATFORM_TRIPLET);
    const struct strings direct = paths_matching(path_join(usual, "libcuda.so.[0-9][0-9][0-9].*"));
    const struct strings debian = paths_matching(path_join(usual, "nvidia/*/libcuda.so.[0-9][0-9][0-9].*"));
    if (direct.count)
        driver->linux_driver = direct.items[0];
    else if (debian.count)
        driver->linux_driver = debian.items[0];
    struct devices devices = {0}, other_gpus = devices_other_gpus(found.devices);
    if (driver->state == DRIVER_READY)
        devices = nvml_query(PLATFORM_WSL, driver, options->timeout_ms, false);
    EACH (other_gpu, other_gpus)
        PUSH(devices, *other_gpu);
    return devices;
}
