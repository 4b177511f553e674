#include "image/facts.h"

#include <string.h>

#include "base/capability.h"
#include "base/platform.h"
#include "base/version.h"
#include "image/loader.h"
#include "image/toolchain.h"

#define MOST_RECORD_BYTES MIB

struct image facts_read(const struct image_options *options)
{
    struct image image = {.library_dir = loader_default_dir(), .has_proc_driver = is_directory(PROC_DRIVER_DIR)};
    image.loader = loader_index(image.library_dir);
    image.earlier_links = split(file_text(LINK_RECORD, MOST_RECORD_BYTES), "\n");
    if (options->capabilities & CAN_GRAPHICS)
        image.has_glx_needs = loader_find(&image, "libX11.so.6") && loader_find(&image, "libXext.so.6") &&
                              loader_find(&image, "libEGL.so.1");
    if (options->capabilities & CAN_NVCC)
        image.toolchain = toolchain_read(or_else(image_variable(options, "PATH"), "/usr/local/bin:/usr/bin:/bin"));
    return image;
}

json_t *facts_to_json(const struct image *image)
{
    const struct toolchain *tools = &image->toolchain;
    return json_pack("{s:s, s:o, s:b, s:b, s:s*, s:s*, s:s*, s:[bbbb]}", "library_dir", image->library_dir, "links",
                     json_from_strings(image->earlier_links), "proc", image->has_proc_driver, "glx",
                     image->has_glx_needs, "cuda", tools->cuda_version, "nvcc", tools->nvcc_version, "gcc",
                     tools->gcc_version, "cuda_home", tools->has_home, tools->has_bin, tools->has_include,
                     tools->has_lib64);
}

const char *checked_version(json_t *facts, const char *name)
{
    const char *version = json_string_at(facts, name);
    return version_valid(version) && strlen(version) < 32 ? version : NULL;
}

bool facts_from_json(json_t *facts, struct image *image)
{
    const json_t *home = json_at(facts, "cuda_home");
    *image = (struct image){
        .library_dir = json_string_at(facts, "library_dir"),
        .earlier_links = json_to_strings(json_at(facts, "links")),
        .has_proc_driver = json_is_true(json_at(facts, "proc")),
        .has_glx_needs = json_is_true(json_at(facts, "glx")),
        .toolchain = {checked_version(facts, "cuda"), checked_version(facts, "nvcc"), checked_version(facts, "gcc"),
                      json_is_true(json_array_get(home, 0)), json_is_true(json_array_get(home, 1)),
                      json_is_true(json_array_get(home, 2)), json_is_true(json_array_get(home, 3))},
    };
    return loader_is_default_dir(image->library_dir);
}
