#include "image/image.h"

#include <string.h>

#include "base/capability.h"
#include "base/child.h"
#include "base/json.h"
#include "base/platform.h"
#include "base/version.h"
#include "image/loader.h"
#include "image/toolchain.h"

#define MOST_RECORD_BYTES MIB
#define MOST_FACTS_BYTES (4 * MIB)

const char *image_variable(const struct image_options *options, const char *name)
{
    const char *value = NULL;
    EACH (entry, options->env)
        value = or_else(after(after(*entry, name), "="), value);
    return value;
}

static const char *cudnn_version(const struct image *image)
{
    for (unsigned major = 12; major >= 5; major--) {
        const char *real = path_real(loader_find(image, format("libcudnn.so.%u", major)));
        if (real)
            return or_else(version_at(after(path_name(real), "libcudnn.so.")), format("%u", major));
    }
    return NULL;
}

static struct image read_inside(const struct image_options *options)
{
    struct image image = {.library_dir = loader_default_dir(), .has_proc_driver = is_directory(PROC_DRIVER_DIR)};
    image.loader = loader_index(image.library_dir);
    image.earlier_links = split(file_text(LINK_RECORD, MOST_RECORD_BYTES), "\n");
    if (options->capabilities & CAN_GRAPHICS)
        image.has_glx_needs = loader_find(&image, "libX11.so.6") && loader_find(&image, "libXext.so.6") &&
                              loader_find(&image, "libEGL.so.1");
    if (options->capabilities & CAN_NVCC)
        image.toolchain = toolchain_read(or_else(image_variable(options, "PATH"), "/usr/local/bin:/usr/bin:/bin"));
    if (options->cudnn)
        image.cudnn_version = cudnn_version(&image);
    return image;
}

/* The answer is the facts as JSON, a NUL, and the loader cache in its own format. */
static bool answer_from_inside(const void *input, struct bytes *answer, struct error *error)
{
    const struct image_options *options = input;
    if (!sandbox_enter(&options->sandbox, error))
        return false;
    const struct image image = read_inside(options);
    const struct toolchain *tools = &image.toolchain;
    const char *facts =
        json_format(json_pack("{s:s, s:o, s:b, s:b, s:s*, s:s*, s:s*, s:s*, s:[bbbb]}", "library_dir",
                              image.library_dir, "links", json_from_strings(image.earlier_links), "proc",
                              image.has_proc_driver, "glx", image.has_glx_needs, "cudnn", image.cudnn_version, "cuda",
                              tools->cuda_version, "nvcc", tools->nvcc_version, "gcc", tools->gcc_version, "cuda_home",
                              tools->has_home, tools->has_bin, tools->has_include, tools->has_lib64),
                    JSON_COMPACT);
    const struct bytes cache = ldcache_format(&image.loader);
    answer->size = strlen(facts) + 1 + cache.size;
    answer->data = reallocate(NULL, answer->size, 1);
    memcpy(stpcpy(answer->data, facts) + 1, cache.data, cache.size);
    return true;
}

static const char *checked_version(json_t *facts, const char *name)
{
    const char *version = json_string_at(facts, name);
    return version_valid(version) && strlen(version) < 32 ? version : NULL;
}

static bool accept_answer(struct bytes answer, struct image *image, struct error *error)
{
    const size_t length = strlen(answer.data);
    json_t *facts = length < answer.size && length < MOST_FACTS_BYTES ? json_loads(answer.data, 0, NULL) : NULL;
    const json_t *home = json_at(facts, "cuda_home");
    *image = (struct image){
        .library_dir = json_string_at(facts, "library_dir"),
        .earlier_links = json_to_strings(json_at(facts, "links")),
        .has_proc_driver = json_is_true(json_at(facts, "proc")),
        .has_glx_needs = json_is_true(json_at(facts, "glx")),
        .cudnn_version = checked_version(facts, "cudnn"),
        .toolchain = {checked_version(facts, "cuda"), checked_version(facts, "nvcc"), checked_version(facts, "gcc"),
                      json_is_true(json_array_get(home, 0)), json_is_true(json_array_get(home, 1)),
                      json_is_true(json_array_get(home, 2)), json_is_true(json_array_get(home, 3))},
    };
    return (loader_is_default_dir(image->library_dir) &&
            ldcache_parse((struct bytes){answer.data + length + 1, answer.size - length - 1}, &image->loader)) ||
           fail(error, "its answer is malformed");
}

bool image_read(const struct image_options *options, struct image *image, struct error *error)
{
    const struct child_job job = {.work = answer_from_inside,
                                  .input = options,
                                  .timeout_ms = options->timeout_ms,
                                  .most_bytes = LDCACHE_MOST_BYTES + MOST_FACTS_BYTES,
                                  .keep = {options->sandbox.root_fd, options->sandbox.process_fd}};
    struct bytes answer;
    return (child_run(&job, &answer, error) && accept_answer(answer, image, error)) ||
           fail_within(error, "cannot read the image");
}
