#include "image/image.h"

#include <string.h>

#include "base/child.h"
#include "base/json.h"
#include "base/version.h"
#include "image/facts.h"
#include "image/loader.h"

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

/* The answer is the facts as JSON, a NUL, and the loader cache in its own format. */
static bool answer_from_inside(const void *input, struct bytes *answer, struct error *error)
{
    const struct image_options *options = input;
    if (!sandbox_enter(&options->sandbox, error))
        return false;
    struct image image = facts_read(options);
    json_t *object = facts_to_json(&image);
    if (options->cudnn)
        json_object_set_new(object, "cudnn", json_from_text(cudnn_version(&image)));
    const char *facts = json_format(object, JSON_COMPACT);
    const struct bytes cache = ldcache_format(&image.loader);
    answer->size = strlen(facts) + 1 + cache.size;
    answer->data = reallocate(NULL, answer->size, 1);
    memcpy(stpcpy(answer->data, facts) + 1, cache.data, cache.size);
    return true;
}

static bool accept_answer(struct bytes answer, struct image *image, struct error *error)
{
    const size_t length = strlen(answer.data);
    json_t *facts = length < answer.size && length < MOST_FACTS_BYTES ? json_loads(answer.data, 0, NULL) : NULL;
    const bool valid = facts_from_json(facts, image);
    image->cudnn_version = checked_version(facts, "cudnn");
    return (valid &&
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
