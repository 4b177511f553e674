/* The driver's libraries, programs, firmware and sockets, and the fixed paths at which programs expect them. */
#include <string.h>

#include "confined/plan/parts.h"
#include "model/capability.h"
#include "model/driver_table.h"

#define JETSON_ICD "/etc/vulkan/icd.d/nvidia_icd.json"
#define JETSON_EGL_VENDOR "/usr/share/glvnd/egl_vendor.d/10_nvidia.json"

/* Where each kind of file goes: `folder` is in the private directory, and `outside` is where programs expect the file.
 * The path there is `outside`, the driver's version if `versioned`, the file's name, and `suffix`. */
static const struct {
    const char *folder;
    const char *outside;
    bool versioned;
    const char *suffix;
} places[] = {
    [FILE_PROGRAM] = {.folder = "bin", .outside = PROGRAM_DIR, .suffix = ""},
    [FILE_FIRMWARE] = {.folder = "firmware", .outside = FIRMWARE_DIR, .versioned = true, .suffix = ""},
    [FILE_SOCKET] = {.folder = "run", .outside = "/var/run", .suffix = "/socket"},
};

/* Other names under which a library is opened, relative to the image's default library folder. */
static const struct {
    const char *stem, *alias;
    unsigned capability;
} aliases[] = {
    {"libGLX_nvidia", "libGLX_indirect.so.0", CAN_GRAPHICS},
    {"libnvidia-allocator", "gbm/nvidia-drm_gbm.so", CAN_GRAPHICS},
    {"libvdpau_nvidia", "vdpau/libvdpau_nvidia.so.1", CAN_VIDEO},
    {"libnvidia-vulkan-producer", "libnvidia-vulkan-producer.so", CAN_GRAPHICS},
};

/* The ".so" names that programs are linked against. Only these get a link in the image's own folders, because each such
 * link costs a write to the container's layer. */
static const char *const linked_against[] = {"libcuda.so",          "libnvidia-ml.so",          "libnvcuvid.so",
                                             "libnvidia-encode.so", "libnvidia-opticalflow.so", "libnvidia-fbc.so"};

static void add_to_cache(struct draft *draft, const char *name, const char *target)
{
    const char *inside = path_join("lib", name);
    if (!equal(name, target))
        draft_private_link(draft, inside, target);
    PUSH(draft->libraries.entries, {.name = name, private_path(inside), PLATFORM_LDCACHE_FLAGS});
}

/* For the linker, and for a loader that ignores the cache. */
static void link_in_default_folder(struct draft *draft, const char *name, const char *target)
{
    const char *path = path_join(draft->situation->image->library_dir, name);
    if (equal(name, target) || strchr(name, '/') || library_driver_version(target))
        draft_link(draft, path, path_join("lib", target), 0);
    else /* NVIDIA's hook keeps a committed link of this name, so it must be relative to work there too */
        PUSH(draft->links, {.kind = GRAFT_LINK, .flags = GRAFT_OPTIONAL, .path = path, .source = target});
}

static bool is_published(const struct draft *draft, const char *name)
{
    return draft_has_library(draft, name, PLATFORM_LDCACHE_FLAGS);
}

/* NVIDIA's hook mounts each file under its own name, and fails on an image that was committed with a link there. So
 * a library whose SONAME is that name is linked from the loader's other default folder, if it has one. */
static void link_versioned_soname(struct draft *draft, const char *soname)
{
    if (!ends_with(draft->situation->image->library_dir, "/lib64"))
        draft_link(draft, path_join("/usr/lib", soname), path_join("lib", soname), 0);
}

static void publish(struct draft *draft, const char *soname, const char *target)
{
    const char *linker_name = format("%s.so", library_stem(soname));
    add_to_cache(draft, soname, target);
    if (library_driver_version(soname)) {
        link_versioned_soname(draft, soname);
        return;
    }
    link_in_default_folder(draft, soname, soname);
    if (is_published(draft, linker_name))
        return;
    add_to_cache(draft, linker_name, soname);
    EACH_IN_ARRAY (name, linked_against)
        if (equal(*name, linker_name))
            link_in_default_folder(draft, linker_name, soname);
}

/* A package of the image's is only linked to, because nothing of the image is ever a mount's source. */
void draft_compat(struct draft *draft)
{
    const struct libcuda_choice *choice = &draft->verdict->libcuda;
    if (!choice->package)
        return;
    EACH (file, choice->package->files) {
        const char *path = file->path;
        if (choice->from_host) {
            path = format(PRIVATE_COMPAT_PREFIX "%s/%s", choice->package->cuda_version, file->name);
            draft_bind(draft, path, file->path);
        }
        if (!is_published(draft, file->soname))
            publish(draft, file->soname, path);
    }
}

static void add_library32(struct draft *draft, const struct driver_file *file)
{
    const char *soname = or_else(file->soname, file->name);
    draft_bind(draft, path_join("lib32", file->name), file->path);
    if (!equal(soname, file->name))
        draft_private_link(draft, path_join("lib32", soname), file->name);
    PUSH(draft->libraries.entries, {.name = soname, private_path(path_join("lib32", soname)), LDCACHE_FLAGS_I386});
}

/* Whether the image's own file at that path stays. On a Jetson it does not, because images for Jetson often hold the
 * empty files that NVIDIA's toolkit leaves behind as mount points. */
static bool keeps_images_own(const struct draft *draft, const struct driver_file *file)
{
    return file->folder || (!file->soname && draft->situation->host->platform != PLATFORM_TEGRA);
}

/* The host's tree is mirrored under host/, so that a library still finds its neighbours by $ORIGIN. */
static void add_fixed(struct draft *draft, const struct driver_file *file)
{
    const char *inside = private_path(path_join("host", file->name));
    draft_bind(draft, inside, file->path);
    const bool library = file->soname && !is_published(draft, file->soname);
    if (library)
        publish(draft, file->soname, inside);
    if (equal(file->name, JETSON_ICD))
        draft_manifest_links(draft, MANIFEST_VULKAN_ICD, NVIDIA_MANIFEST, file->name, inside);
    else if (equal(file->name, JETSON_EGL_VENDOR))
        draft_manifest_links(draft, MANIFEST_EGL_VENDOR, NVIDIA_MANIFEST, file->name, inside);
    else if (!equal(path_parent(file->name), draft->situation->image->library_dir) ||
             !equal(path_name(file->name), file->soname) || library_driver_version(file->soname))
        draft_link(draft, file->name, inside, keeps_images_own(draft, file) ? GRAFT_KEEP : 0);
}

static void add_library(struct draft *draft, const struct driver_file *file)
{
    const char *stem = library_stem(file->name);
    const char *soname = or_else(file->soname, file->name);
    if (is_published(draft, soname))
        return;
    draft_bind(draft, path_join("lib", file->name), file->path);
    publish(draft, soname, file->name);
    EACH_IN_ARRAY (other, aliases)
        if (equal(other->stem, stem) && !equal(other->alias, soname) &&
            (other->capability & draft->verdict->grant->capabilities))
            link_in_default_folder(draft, other->alias, soname);
}

/* NVIDIA's hook also fails on a committed link to the firmware. So those links lie on a tmpfs, and a commit keeps only
 * an empty folder. */
static void mount_tmpfs_once(struct draft *draft, const char *folder)
{
    EACH (step, draft->mounts)
        if (equal(step->path, folder))
            return;
    PUSH(draft->mounts, {.kind = GRAFT_TMPFS, .flags = GRAFT_OPTIONAL, .path = folder});
}

/* A link would break NVIDIA's hook (see link_versioned_soname), and a mount stops a package from installing its own
 * copy. A wrapper script has neither problem. A mount is used only when the image has no shell, or has its own program
 * of that name. */
static void add_program(struct draft *draft, const struct driver_file *file, const char *path, const char *inside)
{
    const char *script = format(LAUNCHER_START "%s \"$@\"\n", inside);
    if (strings_contain(draft->situation->image->replaceable_programs, file->name))
        PUSH(draft->mounts, {.kind = GRAFT_FILE,
                             .flags = GRAFT_OPTIONAL,
                             .path = path,
                             .data = script,
                             .size = strlen(script),
                             .mode = 0755});
    else
        PUSH(draft->mounts, {.kind = GRAFT_BIND, .flags = GRAFT_OPTIONAL, .path = path, .source = file->path});
}

static void add_companion(struct draft *draft, const struct driver_file *file)
{
    const char *inside = path_join(places[file->kind].folder, file->name);
    const char *folder = places[file->kind].outside;
    if (file->kind == FILE_FIRMWARE)
        mount_tmpfs_once(draft, folder);
    if (places[file->kind].versioned)
        folder = path_join(folder, draft->situation->host->driver.version);
    draft_bind(draft, inside, file->path);
    const char *path = format("%s/%s%s", folder, file->name, places[file->kind].suffix);
    if (file->kind == FILE_PROGRAM)
        add_program(draft, file, path, inside);
    else
        draft_link(draft, path, inside, 0);
}

/* WSL2 provides every vendor's files together. Of its driver stores, only NVIDIA's has the compute capability. */
static bool is_for_another_vendor(const struct draft *draft, const struct driver_file *file)
{
    if (draft->situation->host->platform != PLATFORM_WSL)
        return false;
    if (starts_with(file->name, "librocdxg"))
        return !devices_other_gpus(draft->verdict->grant->devices).count;
    return !draft->nvidia && (file->kind == FILE_PROGRAM || (file->folder && (file->capabilities & CAN_COMPUTE)) ||
                              (!file->folder && library_rule(file->name)));
}

void draft_driver(struct draft *draft)
{
    draft_compat(draft);
    EACH (file, draft->verdict->grant->driver_files) {
        if (is_for_another_vendor(draft, file))
            continue;
        if (file->kind == FILE_LIBRARY)
            add_library(draft, file);
        else if (file->kind == FILE_LIBRARY32)
            add_library32(draft, file);
        else if (file->kind == FILE_FIXED || file->kind == FILE_PIPES)
            add_fixed(draft, file);
        else if (file->kind == FILE_DATA)
            draft_data_file(draft, file);
        else
            add_companion(draft, file);
    }
    if (draft->situation->host->platform == PLATFORM_WSL)
        draft_link(draft, WSL_LIB, "lib", GRAFT_KEEP);
}
