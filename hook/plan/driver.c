/* The driver's libraries, programs, firmware and sockets, and the fixed paths at which programs expect them. */
#include "base/platform.h"
#include "host/driver_files.h"
#include "plan/draft.h"

/* In `outside`, the parts are joined as: prefix, the driver's version if `versioned`, the file's name, suffix. */
static const struct {
    const char *folder;
    const char *outside;
    bool versioned;
    const char *suffix;
} places[] = {
    [FILE_PROGRAM] = {"bin", "/usr/bin", false, ""},
    [FILE_FIRMWARE] = {"firmware", "/lib/firmware/nvidia", true, ""},
    [FILE_DATA] = {"share", "/usr/share/nvidia", false, ""},
    [FILE_SOCKET] = {"run", "/var/run", false, "/socket"},
};

/* Other names under which a library is opened, relative to the image's default library folder. */
static const struct {
    const char *stem, *alias;
} aliases[] = {
    {"libGLX_nvidia", "libGLX_indirect.so.0"},
    {"libnvidia-allocator", "gbm/nvidia-drm_gbm.so"},
    {"libvdpau_nvidia", "vdpau/libvdpau_nvidia.so.1"},
    {"libnvidia-vulkan-producer", "libnvidia-vulkan-producer.so"},
};

/* A loader that ignores the cache, the linker and a later ldconfig all find the link in the default folder. */
static void publish(struct draft *draft, const char *name, const char *target)
{
    const char *inside = path_join("lib", name);
    if (!equal(name, target))
        draft_private_link(draft, inside, target);
    draft_link(draft, path_join(draft->situation->image->library_dir, name), inside, 0);
    PUSH(draft->libraries.entries, {.name = name, private_path(inside), PLATFORM_LDCACHE_FLAGS});
}

static void add_library(struct draft *draft, const struct driver_file *file)
{
    const char *stem = library_stem(file->name);
    const char *soname = or_else(file->soname, file->name);
    draft_bind(draft, path_join("lib", file->name), file->path);
    publish(draft, soname, file->name);
    if (!equal(soname, file->name) && !ends_with(soname, ".so"))
        publish(draft, format("%s.so", stem), soname);
    EACH_IN_ARRAY (other, aliases)
        if (equal(other->stem, stem) && !equal(other->alias, soname))
            draft_link(draft, path_join(draft->situation->image->library_dir, other->alias), path_join("lib", soname),
                       0);
}

static void add_companion(struct draft *draft, const struct driver_file *file)
{
    const char *inside = path_join(places[file->kind].folder, file->name);
    const char *folder = places[file->kind].outside;
    if (places[file->kind].versioned)
        folder = path_join(folder, draft->situation->host->driver_version);
    draft_bind(draft, inside, file->path);
    draft_link(draft, format("%s/%s%s", folder, file->name, places[file->kind].suffix), inside, 0);
}

void draft_driver(struct draft *draft)
{
    EACH (file, draft->situation->host->files) {
        if (!(file->capabilities & draft->verdict->capabilities))
            continue;
        if (file->kind == FILE_LIBRARY)
            add_library(draft, file);
        else
            add_companion(draft, file);
    }
}
