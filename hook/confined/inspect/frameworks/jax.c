/* JAX, whose CUDA support is a plugin beside jaxlib. */
#include "base/version.h"
#include "confined/inspect/frameworks/readers.h"

#define MOST_METADATA_BYTES (256 * KIB)

static const char *cudnn_floor(const char *site, const char *cuda)
{
    const char *version = python_version_of(site, format("jax-cuda%s-plugin", cuda));
    if (!version)
        return NULL;
    const char *path = format("%s/jax_cuda%s_plugin-%s.dist-info/METADATA", site, cuda, version);
    const char *lowest = metadata_lowest_required(file_text(path, MOST_METADATA_BYTES), "nvidia-cudnn");
    return lowest ? version_major_minor(lowest) : NULL;
}

void jax_read(const struct reading *reading, struct component *component)
{
    struct strings plugins = {0};
    EACH (site, reading->python->sites) {
        const char *folder = path_join(*site, "jax_plugins");
        const struct strings names = directory_names(folder);
        EACH (name, names)
            if (!starts_with(*name, "_") && is_regular_file(format("%s/%s/__init__.py", folder, *name)))
                PUSH(plugins, path_join(folder, *name));
    }
    /* Before the plugins, a CUDA build of jaxlib held its GPU modules itself. */
    if (!plugins.count && !package_module(path_join(component->path, "cuda"), "") &&
        !package_module(component->path, "cu"))
        component->build = BUILD_CPU;
    /* With several plugins we cannot tell which one JAX would use, so none is judged. */
    const char *plugin = plugins.count == 1 ? plugins.items[0] : NULL;
    if (plugin && starts_with(path_name(plugin), "xla_rocm")) {
        component->build = BUILD_ROCM;
        binary_add(reading, path_join(plugin, "xla_rocm_plugin.so"), true, component);
    }
    component->cuda = plugin ? version_at(after(path_name(plugin), "xla_cuda")) : NULL;
    if (!plugin || !component->cuda)
        return;
    component->build = BUILD_CUDA;
    component->cudnn.needed = cudnn_floor(path_parent(path_parent(plugin)), component->cuda);
    binary_add(reading, path_join(plugin, "xla_cuda_plugin.so"), true, component);
    /* _check_cuda_versions in the plugin's __init__.py asks each of these for its version. CUPTI's name for CUDA 11 has
     * the minor in it, which the plugin's name does not give. */
    const bool checks = !entry_variable(reading->entry, "JAX_SKIP_CUDA_CONSTRAINTS_CHECK");
    const bool cupti = checks && version_field(component->cuda, 0) >= 12;
    package_add_runtime(reading, format("cudart cublas %s %s", checks ? "cufft cusparse" : "", cupti ? "cupti" : ""),
                        component);
}
