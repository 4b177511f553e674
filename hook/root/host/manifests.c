#include "root/host/manifests.h"

#include "base/elf_file.h"
#include "base/file.h"
#include "base/json.h"
#include "model/driver_table.h"

#define MOST_MANIFEST_BYTES (64 * KIB)

static json_t *first_layer(json_t *object)
{
    json_t *only = json_at(object, "layer");
    return only ? only : json_array_get(json_at(object, "layers"), 0);
}

static bool parse(struct manifest *manifest)
{
    struct bytes text;
    struct error ignored;
    if (!file_read(manifest->path, MOST_MANIFEST_BYTES, &text, &ignored))
        return false;
    if (manifest->kind == MANIFEST_OPENCL) {
        manifest->content = manifest->library = trim(text.data);
        return true;
    }
    json_t *object = json_parse_object(text, manifest->path, 0, &ignored);
    json_t *entry = manifest->kind == MANIFEST_VULKAN_LAYER ? first_layer(object) : json_at(object, "ICD");
    manifest->library = json_string_at(entry, "library_path");
    if (!manifest->library)
        return false;
    if (manifest->kind == MANIFEST_VULKAN_ICD)
        manifest->api_version = json_string_at(entry, "api_version");
    manifest->content = json_format(object, JSON_COMPACT);
    return true;
}

/* RPM drivers ship a 32-bit copy of the ICD, and /etc may repeat /usr/share. One manifest for each library is
 * enough. */
static bool is_known(const struct driver *driver, const struct manifest *manifest)
{
    EACH (known, driver->manifests)
        if (known->kind == manifest->kind && equal(path_name(known->library), path_name(manifest->library)))
            return true;
    return false;
}

static bool is_for_another_processor(const char *root, const struct manifest *manifest)
{
    const char *library = *manifest->library == '/' ? path_real_in(root, manifest->library) : NULL;
    struct elf_file elf;
    return library && elf_file_read(library, &elf) && !elf.native;
}

static void scan(const char *root, const char *directory, enum manifest_kind kind, struct driver *driver,
                 struct watch *watch)
{
    const char *real = path_real_in(root, directory);
    const struct strings names = directory_names(watch_path(watch, real ? real : path_join(root, directory)));
    EACH (name, names) {
        struct manifest manifest = {.kind = kind, .path = path_real_in(root, path_join(directory, *name))};
        if (!manifest.path || !ends_with(*name, kind == MANIFEST_OPENCL ? ".icd" : ".json"))
            continue;
        watch_path(watch, manifest.path);
        if (!parse(&manifest) || is_known(driver, &manifest) || is_for_another_processor(root, &manifest))
            continue;
        if (kind == MANIFEST_VULKAN_ICD || driver_library(driver, path_name(manifest.library)))
            PUSH(driver->manifests, manifest);
    }
}

void manifests_find(const char *root, struct strings prefixes, struct driver *driver, struct watch *watch)
{
    struct strings bases = split("/etc /usr/local/share /usr/share /run/opengl-driver/share", " ");
    EACH (prefix, prefixes)
        strings_add_once(&bases, path_join(*prefix, "share"));
    EACH (base, bases) {
        if (!is_directory(path_real_in(root, *base))) {
            watch_path(watch, path_join(root, *base));
            continue;
        }
        for (unsigned kind = 0; kind <= MANIFEST_OPENCL; kind++)
            scan(root, path_join(*base, manifest_directory(kind)), kind, driver, watch);
    }
}
