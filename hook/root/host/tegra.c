#include "root/host/tegra.h"

#include "base/elf_file.h"
#include "base/file.h"
#include "base/version.h"
#include "model/capability.h"
#include "model/feature.h"
#include "model/places.h"
#include "root/host/kernel_module.h"
#include "root/host/nodes.h"
#include "root/host/nvml.h"
#include "root/host/vendor_library.h"

#define RELEASE_PATH "/etc/nv_tegra_release"
#define CSV_DIR "/etc/nvidia-container-runtime/host-files-for-container.d"
enum {
    ATTRIBUTE_MAJOR = 75,
    ATTRIBUTE_MINOR = 76
};

/* A line of one of Jetson's CSV files. Its type matters little: "lib" is any file, and a "sym" is given as what it
 * leads to. */
struct entry {
    const char *pattern, *feature;
    bool node;
};

struct entries {
    struct entry *items;
    size_t count;
};

/* A board that drives a discrete GPU with the desktop driver, as an IGX Orin can, is an ordinary host. */
const char *tegra_identity(void)
{
    const char *release = file_text(RELEASE_PATH, 16 * KIB);
    if (!release && !(is_directory(CSV_DIR) && after_nocase(file_text("/sys/devices/soc0/family", KIB), "tegra")))
        return NULL;
    const char *module =
        or_else(kernel_module_version(or_else(file_text(PROC_DRIVER_DIR "/version", 4 * KIB), "")), "");
    const bool desktop = is_regular_file(format("/usr/lib/" PLATFORM_TRIPLET "/libcuda.so.%s", module));
    return desktop ? NULL : format("%s%s", or_else(release, ""), boot_id());
}

/* "# R35 (release), REVISION: 3.1, ..." is 35.3.1. */
static const char *release_version(void)
{
    const char *text = or_else(file_text(RELEASE_PATH, 16 * KIB), "");
    const char *revision = version_at(after(strstr(text, "REVISION: "), "REVISION: "));
    return format("%s.%s", or_else(version_at(after(text, "# R")), "0"), or_else(revision, "0"));
}

/* The default CSV files are read first, so that an entry which another file repeats is given without csv-mounts=all. */
static struct entries read_lists(struct watch *watch)
{
    static const char usual[] = "devices.csv drivers.csv l4t.csv";
    struct entries entries = {0};
    struct strings names = split(usual, " ");
    const struct strings present = directory_names(watch_path(watch, CSV_DIR));
    EACH (name, present)
        if (ends_with(*name, ".csv"))
            strings_add_once(&names, *name);
    EACH (name, names) {
        const char *feature = strings_contain(split(usual, " "), *name) ? NULL : FEATURE_ALL_CSV;
        const struct strings lines = split(file_text(watch_path(watch, path_join(CSV_DIR, *name)), MIB), "\n");
        EACH (line, lines) {
            const struct strings fields = split(*line, ",;");
            if (fields.count == 2 && **line != '#' && *fields.items[1] == '/')
                PUSH(entries,
                     {.pattern = fields.items[1], .feature = feature, .node = equal_nocase(fields.items[0], "dev")});
        }
    }
    return entries;
}

/* As ldconfig has it, a library with no SONAME goes by its file's name. */
static const char *soname_of(const char *path)
{
    struct elf_file elf;
    if (!elf_file_read(path, &elf) || !elf.native)
        return NULL;
    if (elf.soname)
        return strchr(elf.soname, '/') ? NULL : elf.soname;
    const char *name = path_name(path);
    return starts_with(name, "lib") && strstr(name, ".so") ? name : NULL;
}

static void add_file(const char *path, const char *feature, struct driver *driver, struct watch *watch)
{
    if (path_is_kernels(path) || driver_library(driver, path))
        return;
    const char *real = path_real(watch_path(watch, path));
    if (!is_regular_file(real) && !is_directory(real))
        return;
    PUSH(driver->files, {.kind = FILE_FIXED,
                         .capabilities = CAN_ANYTHING,
                         .name = path,
                         .path = real,
                         .soname = soname_of(real),
                         .feature = feature,
                         .folder = is_directory(real)});
}

static void add_nodes(const char *pattern, const char *feature, struct host *host)
{
    const struct strings paths = paths_matching(pattern), links = paths_matching("/dev/dri/by-path/*");
    EACH (path, paths) {
        struct node node = node_at(*path);
        node.source = path_real(*path);
        node.feature = feature;
        EACH (link, links)
            if (starts_with(*path, "/dev/dri/") && equal(path_real(*link), *path))
                node.by_path = *link;
        if (node.device && node.source && !nodes_at(host->nodes, *path))
            PUSH(host->nodes, node);
    }
}

/* A discrete GPU has the usual nodes. Beside one, Thor's display has a /dev/nvidiaN that no list names. */
void tegra_nodes_find(const struct host_options *options, struct host *host)
{
    struct host_options with_drm = *options;
    with_drm.needs.capabilities |= CAN_GRAPHICS;
    if (host->devices.count > 1)
        nodes_find(&with_drm, host);
    add_nodes(host->devices.count > 1 ? "/dev/nvidia[0-9]*" : NODE_UVM "*", NULL, host);
    const struct entries entries = read_lists(&(struct watch){0});
    EACH (entry, entries)
        if (entry->node)
            add_nodes(entry->pattern, entry->feature, host);
}

static bool ask_libcuda(const void *path, struct vendor_reply *found, struct error *error)
{
    void *library = dlopen(path, RTLD_NOW);
    if (!library)
        return fail(error, "%s", dlerror());
    int (*init)(unsigned);
    int (*version)(int *);
    int (*attribute)(int *, int, int);
    int (*name)(char *, int, int);
    BIND_SYMBOL(init, library, "cuInit");
    BIND_SYMBOL(version, library, "cuDriverGetVersion");
    BIND_SYMBOL(attribute, library, "cuDeviceGetAttribute");
    BIND_SYMBOL(name, library, "cuDeviceGetName");
    int cuda = 0, major = 0, minor = 0;
    const int code = init && version && attribute ? init(0) : -1;
    if (code || version(&cuda) || attribute(&major, ATTRIBUTE_MAJOR, 0) || attribute(&minor, ATTRIBUTE_MINOR, 0))
        return fail(error, "libcuda does not start (CUDA error %d)", code);
    char *model = allocate(KIB, 1);
    const bool named = name && name(model, (int)KIB - 1, 0) == 0;
    found->cuda_version = or_else(cuda_version_text(cuda), "0");
    PUSH(found->devices, {.sm = (unsigned)(major * 10 + minor),
                          .memory_mib = system_memory_mib(),
                          .brand = "unknown",
                          .name = named ? model : "Jetson"});
    return true;
}

/* NVML, where there is one, knows the UUIDs and a discrete GPU. Only libcuda is sure to know the sm of the board's
 * integrated GPU. */
struct devices tegra_find(const struct host_options *options, struct driver *driver, struct watch *watch)
{
    struct entries entries = read_lists(watch);
    PUSH(entries, {.pattern = RELEASE_PATH});
    EACH (entry, entries) {
        if (entry->node)
            continue;
        const struct strings paths = paths_matching(entry->pattern);
        EACH (path, paths)
            add_file(*path, entry->feature, driver, watch);
    }
    driver->version = release_version();
    struct devices listed = {0};
    if (driver_library(driver, "libnvidia-ml.so.1"))
        listed = nvml_query(PLATFORM_TEGRA, driver, options->timeout_ms, false);
    const struct driver_file *cuda = driver_library(driver, "libcuda.so.1");
    struct vendor_reply found = {0};
    struct error error = {.message = "no file in " CSV_DIR " lists libcuda"};
    const bool answered = cuda && vendor_library_ask(ask_libcuda, cuda->path, options->timeout_ms, &found, &error);
    driver->cuda_version = found.cuda_version;
    if (!answered) {
        driver->state = DRIVER_NVML_FAILED;
        driver->detail = error.message;
        return found.devices;
    }
    driver->state = DRIVER_READY;
    driver->detail = NULL;
    if (!listed.count || (listed.count == 1 && listed.items[0].fault))
        return found.devices;
    if (!listed.items[0].sm)
        listed.items[0].sm = found.devices.items[0].sm;
    return listed;
}
