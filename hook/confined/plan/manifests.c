/* Vulkan, EGL and OpenCL manifests, rewritten so that each names a library that loads in the container.
 * Vulkan's loader lists a GPU once for each manifest that it finds. So an image's own manifest for the driver is
 * covered, and never joined by a second one. */
#include "confined/verdict/manifests.h"
#include "confined/plan/parts.h"
#include "model/capability.h"
#include "model/driver_table.h"

#define GLX_LIBRARY "libGLX_nvidia.so.0"
#define EGL_LIBRARY "libEGL_nvidia.so.0"

/* The places and names that NVIDIA's toolkit uses, since images point VK_ICD_FILENAMES and the like at them. */
static const struct {
    const char *base;
    const char *name; /* NULL to keep the host's */
} places[] = {
    [MANIFEST_VULKAN_ICD] = {"/etc", "nvidia_icd.json"},
    [MANIFEST_VULKAN_LAYER] = {"/etc", NULL},
    [MANIFEST_EGL_VENDOR] = {"/usr/share", "10_nvidia.json"},
    [MANIFEST_EGL_PLATFORM] = {"/usr/share", NULL},
    [MANIFEST_OPENCL] = {"/etc", "nvidia.icd"},
};

void draft_manifest_links(struct draft *draft, enum manifest_kind kind, const char *word, const char *usual,
                          const char *name)
{
    const struct strings paths = manifest_paths(draft->situation, kind, word, usual);
    EACH (path, paths)
        draft_link(draft, *path, name, 0);
}

static void place(struct draft *draft, enum manifest_kind kind, const char *host_name, const char *text)
{
    const char *relative = path_join(manifest_directory(kind), or_else(places[kind].name, host_name));
    draft_file(draft, path_join("share", relative), format("%s\n", text), 0644);
    draft_manifest_links(draft, kind, NVIDIA_MANIFEST, path_join(places[kind].base, relative),
                         path_join("share", relative));
}

/* The name that the container's loader resolves, or NULL when that library is not given or cannot load there. */
static const char *loadable(const struct draft *draft, const char *written)
{
    const struct driver_file *file =
        written ? driver_library(&draft->situation->host->driver, path_name(written)) : NULL;
    if (!file || !(file->capabilities & draft->verdict->grant->capabilities) ||
        (equal(file->soname, GLX_LIBRARY) && !draft->situation->image->has_glx_needs))
        return NULL;
    return or_else(file->soname, file->name);
}

static void place_icd(struct draft *draft, enum manifest_kind kind, const char *host_name, const char *library)
{
    if (!library)
        return;
    const char *api_version = kind == MANIFEST_VULKAN_ICD ? host_vulkan_version(draft->situation->host) : NULL;
    place(draft, kind, host_name, icd_text(library, api_version));
}

static void place_layers(struct draft *draft, const struct manifest *manifest)
{
    json_t *object = json_loads(manifest->content, 0, NULL);
    json_t *layers = json_at(object, "layer") ? json_pack("[O]", json_at(object, "layer")) : json_at(object, "layers");
    for (size_t i = json_array_size(layers); i-- > 0;) {
        json_t *layer = json_array_get(layers, i);
        const char *library = loadable(draft, json_string_at(layer, "library_path"));
        if (library)
            json_object_set_new(layer, "library_path", json_string(library));
        else
            json_array_remove(layers, i);
    }
    if (json_array_size(layers))
        place(draft, manifest->kind, path_name(manifest->path), json_format(object, JSON_INDENT(4)));
}

/* The ICD, EGL vendor and OpenCL files are written from the libraries, so a host that lacks them loses nothing.
 * libEGL_nvidia is a whole Vulkan driver too, and needs nothing of X or glvnd. */
void draft_manifests(struct draft *draft)
{
    if (draft->situation->host->platform == PLATFORM_TEGRA)
        return; /* its lists name the manifests */
    const char *opencl = loadable(draft, "libnvidia-opencl.so.1");
    if (opencl)
        place(draft, MANIFEST_OPENCL, NULL, opencl);
    if (!(draft->verdict->grant->capabilities & CAN_GRAPHICS))
        return;
    const char *egl = loadable(draft, EGL_LIBRARY);
    const char *glx_regardless = driver_library(&draft->situation->host->driver, GLX_LIBRARY) ? GLX_LIBRARY : NULL;
    place_icd(draft, MANIFEST_VULKAN_ICD, NULL, or_else(loadable(draft, GLX_LIBRARY), or_else(egl, glx_regardless)));
    place_icd(draft, MANIFEST_EGL_VENDOR, NULL, egl);
    EACH (manifest, draft->situation->host->driver.manifests) {
        if (manifest->kind == MANIFEST_VULKAN_LAYER)
            place_layers(draft, manifest);
        if (manifest->kind == MANIFEST_EGL_PLATFORM)
            place_icd(draft, manifest->kind, path_name(manifest->path), loadable(draft, manifest->library));
    }
}
