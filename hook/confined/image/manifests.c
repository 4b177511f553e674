#include "confined/image/manifests.h"

#include <string.h>

#include "base/elf_file.h"
#include "base/file.h"
#include "confined/image/loader.h"
#include "model/driver_table.h"

enum {
    MOST_MANIFESTS = 64 /* of a folder or a variable */
};

/* Each variable lists files or folders. Unless it `adds`, it replaces the loader's own search. */
static const struct named_manifest variables[] = {
    {"VK_DRIVER_FILES", MANIFEST_VULKAN_ICD},
    {"VK_ICD_FILENAMES", MANIFEST_VULKAN_ICD},
    {"VK_ADD_DRIVER_FILES", MANIFEST_VULKAN_ICD, .adds = true},
    {"__EGL_VENDOR_LIBRARY_FILENAMES", MANIFEST_EGL_VENDOR},
    {"__EGL_VENDOR_LIBRARY_DIRS", MANIFEST_EGL_VENDOR},
    {"OCL_ICD_VENDORS", MANIFEST_OPENCL},
};

static void read_icd(const char *spelt, struct image *image)
{
    const char *path = own_path(spelt);
    json_t *manifest = path ? json_read_object(path, 64 * KIB, 0, &(struct error){0}) : NULL;
    const char *library = json_string_at(manifest, "ICD.library_path");
    const char *file = !library || *library == '/' ? library : loader_find(image, library);
    const char *api_version = json_string_at(manifest, "ICD.api_version");
    struct elf_file elf;
    if (file && elf_file_read(file, &elf) && elf.native)
        PUSH(image->icds, {path_name(library), api_version, spelt});
    /* The RPM packages of NVIDIA's driver have a second manifest, for 32-bit programs. */
    if (library && library_rule(path_name(library)) && !strstr(path_name(spelt), "i686"))
        PUSH(image->nvidia_icds, {library, api_version, spelt});
}

void manifests_read_own(struct image *image)
{
    for (const char *const *base = manifest_bases; *base; base++) {
        const struct strings paths =
            paths_matching(format("%s/%s/*.json", *base, manifest_directory(MANIFEST_VULKAN_ICD)));
        for (size_t i = 0; i < paths.count && i < MOST_MANIFESTS; i++)
            read_icd(paths.items[i], image);
    }
    /* Few distributions have Dozen, so images build it into a prefix of their own. */
    EACH (named, image->named_manifests)
        if (named->kind == MANIFEST_VULKAN_ICD && named->exists && strstr(path_name(named->path), "dzn"))
            read_icd(named->path, image);
}

void manifests_read_named(struct strings env, struct image *image)
{
    EACH_IN_ARRAY (variable, variables) {
        const struct strings paths = split(env_value(env, variable->variable), ":");
        for (size_t i = 0; i < paths.count && i < MOST_MANIFESTS; i++) {
            struct named_manifest named = *variable;
            named.path = paths.items[i];
            /* A relative path depends on the program's folder, and is taken on trust. */
            named.exists = *named.path != '/' || own_path(named.path);
            PUSH(image->named_manifests, named);
        }
    }
}
