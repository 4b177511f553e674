#include "image/image.h"

#include <string.h>

#include "base/child.h"
#include "base/json.h"
#include "image/facts.h"
#include "image/inspect/survey.h"

#define MOST_FACTS_BYTES (4 * MIB)

const char *image_variable(const struct image_options *options, const char *name)
{
    const char *value = NULL;
    EACH (entry, options->env)
        value = or_else(after(after(*entry, name), "="), value);
    return value;
}

struct visit {
    const struct image_options *options;
    struct image *image; /* in the child: what its first answer found, for the second */
};

/* The answer is the facts as JSON, a NUL, and the loader cache in its own format. */
static bool answer_from_inside(const void *input, struct bytes *answer, struct error *error)
{
    const struct visit *visit = input;
    const struct image_options *options = visit->options;
    if (!sandbox_enter(&options->sandbox, error))
        return false;
    *visit->image = facts_read(options);
    json_t *object = facts_to_json(visit->image);
    if (options->cudnn)
        json_object_set_new(object, "cudnn", json_from_text(survey_cudnn(visit->image, options)));
    if (!file_reads_were_sound(error))
        return false;
    const char *facts = json_format(object, JSON_COMPACT);
    const struct bytes cache = ldcache_format(&visit->image->loader);
    answer->size = strlen(facts) + 1 + cache.size;
    answer->data = reallocate(NULL, answer->size, 1);
    memcpy(stpcpy(answer->data, facts) + 1, cache.data, cache.size);
    return true;
}

static bool inspect_from_inside(const void *input, struct bytes *answer, struct error *error)
{
    (void)error;
    const struct visit *visit = input;
    const struct inspection inspection = survey_image(visit->image, visit->options);
    *answer = survey_answer(&inspection);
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

static const struct inspection *accept_inspection(const struct child_sequel *sequel)
{
    struct inspection *inspection = allocate(1, sizeof *inspection);
    *inspection =
        sequel->answered ? inspection_parse(sequel->answer) : (struct inspection){.unfinished = sequel->error.message};
    return inspection;
}

bool image_read(const struct image_options *options, struct image *image, struct error *error)
{
    struct child_sequel sequel = {.work = inspect_from_inside,
                                  .timeout_ms = options->inspect ? options->inspect->timeout_ms : 0,
                                  .most_bytes = INSPECTION_MOST_BYTES};
    const struct child_job job = {.work = answer_from_inside,
                                  .input = &(struct visit){options, image},
                                  .timeout_ms = options->timeout_ms,
                                  .most_bytes = LDCACHE_MOST_BYTES + MOST_FACTS_BYTES,
                                  .keep = {options->sandbox.root_fd, options->sandbox.process_fd},
                                  .sequel = options->inspect ? &sequel : NULL};
    struct bytes answer;
    if (!child_run(&job, &answer, error) || !accept_answer(answer, image, error))
        return fail_within(error, "cannot read the image");
    image->inspection = options->inspect ? accept_inspection(&sequel) : NULL;
    return true;
}
