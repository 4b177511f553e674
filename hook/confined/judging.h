/* The steps from an image to the two answers for one host (model/answer.h). A start takes them once, and `check` takes
 * them for each host, so that both reach their verdict by the same code. */
#pragma once

#include "confined/judge_input.h"
#include "confined/verdict/situation.h"
#include "model/answer.h"
#include "model/plan.h"

struct judging {
    bool has_image;
    struct image image;
    const struct grant *grant; /* as root made it, before any pick */
    struct situation situation;
    struct verdict verdict;
    enum second_answer second_answer; /* what the first answer announced */
    /* The rest of the latest answer. */
    struct plan plan;
    enum second_answer announced;
    const char *compat_fix;
};

/* Reads the facts about the image that do not depend on the host. */
struct image judging_read_image(const struct request *request, const struct image_options *options);
/* Makes the first answer. `image` is NULL when there is none to read, and there is then no plan. `judging` holds
 * pointers to itself, so it must not be moved afterwards. */
bool judging_answer(struct judging *judging, const struct judge_input *input, const struct image *image,
                    struct fleet_gpus fleet, struct bytes *answer, struct error *error);
/* These two make the second answer. Call them only if the first answer announced one. */
void judging_again(struct judging *judging, const struct inspection *inspection, struct installers installers);
struct bytes judging_write(const struct judging *judging);
/* All of the above for a start, whose child is confined by now. Sends the first answer, if a second follows.
 * For a grant that has `to_pick`, both answers are ratings (model/pick.h). */
bool judging_answer_start(const struct judge_input *input, struct bytes *answer, struct error *error);
