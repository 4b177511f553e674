/* The driver's data files: X.Org's modules, the DLLs for Wine, and OptiX's. */
#include "confined/plan/parts.h"

#define GLX_SERVER "libglxserver_nvidia.so"

/* The host's own file is not used, since its ModulePath names the host's folders. */
static const char output_class[] = "Section \"OutputClass\"\n"
                                   "    Identifier \"nvidia\"\n"
                                   "    MatchDriver \"nvidia-drm\"\n"
                                   "    Driver \"nvidia\"\n"
                                   "    Option \"AllowEmptyInitialConfiguration\"\n"
                                   "EndSection\n";

static void add_xorg_module(struct draft *draft, const struct driver_file *file, const char *place)
{
    const bool lib64 = ends_with(draft->situation->image->library_dir, "/lib64");
    draft_bind(draft, path_join("share", file->name), file->path);
    draft_link(draft, format("/usr/%s/xorg/modules/%s", lib64 ? "lib64" : "lib", place), path_join("share", file->name),
               0);
}

static bool has_glx_server(const struct grant *grant)
{
    EACH (file, grant->driver_files)
        if (starts_with(file->name, GLX_SERVER))
            return true;
    return false;
}

/* The names of nvidia_drv.so and of the DLLs hold no version, so they could belong to another driver. Each is therefore
 * given only together with a file whose name does hold the version. */
void draft_data_file(struct draft *draft, const struct driver_file *file)
{
    if (starts_with(file->name, GLX_SERVER)) {
        add_xorg_module(draft, file, "extensions/" GLX_SERVER);
    } else if (equal(file->name, "nvidia_drv.so")) {
        if (!has_glx_server(draft->verdict->grant))
            return;
        add_xorg_module(draft, file, "drivers/nvidia_drv.so");
        draft_file(draft, "share/10-nvidia.conf", output_class, 0644);
        draft_link(draft, "/usr/share/X11/xorg.conf.d/10-nvidia.conf", "share/10-nvidia.conf", 0);
    } else if (ends_with(file->name, ".dll")) {
        if (!driver_library(&draft->situation->host->driver, "libnvidia-ngx.so.1"))
            return;
        /* Proton looks beside the real file of libGLX_nvidia, and scripts in the default folder. */
        draft_bind(draft, path_join("lib", file->name), file->path);
        draft_link(draft, path_join(draft->situation->image->library_dir, file->name), path_join("lib", file->name), 0);
    } else {
        draft_bind(draft, path_join("share", file->name), file->path);
        draft_link(draft, path_join("/usr/share/nvidia", file->name), path_join("share", file->name), 0);
    }
}
