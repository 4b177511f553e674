#include "confined/judge_fleet.h"

#include <stdlib.h>

#include "base/file.h"
#include "confined/describe.h"
#include "confined/image/read.h"
#include "confined/inspect/entry.h"
#include "confined/inspect/inspector.h"
#include "confined/judging.h"
#include "confined/sandbox.h"

#define HEAP_BYTES_A_HOST MIB

static void send_and_free(struct bytes answer)
{
    child_send(answer);
    free(answer.data);
}

static unsigned granted_capabilities(const struct fleet_input *input)
{
    unsigned capabilities = 0;
    EACH (host, input->hosts)
        capabilities |= host->grant->capabilities;
    return capabilities;
}

/* The GPUs that every fix has to serve. `inspect` needs none: it tries every kind of host, but prints no fix. */
static struct fleet_gpus fleet_of(const struct fleet_input *input)
{
    struct fleet_gpus fleet = {0};
    EACH (host, input->hosts)
        if (input->hosts.count > 1 && !input->describe)
            fleet_add(&fleet, &host->host->driver, devices_nvidia_gpus(host->grant->devices));
    return fleet;
}

static bool fails(const struct judging *judging)
{
    return judging->compat_fix || judging->verdict.outcome == OUTCOME_CANNOT_RUN ||
           findings_refuse(judging->verdict.findings);
}

/* A forward-compatibility package is the fleet's fix only if it mends every NVIDIA host that fails. */
static bool share_compat_fix(const struct judging *judgings, size_t count)
{
    const char *fix = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!judgings[i].verdict.gpus.count || !fails(&judgings[i]))
            continue;
        fix = or_else(fix, judgings[i].compat_fix);
        if (!equal(fix, judgings[i].compat_fix))
            return false;
    }
    return true;
}

static void answer_again(struct judging *judgings, size_t count, const struct inspection *inspection,
                         struct installers installers)
{
    for (size_t i = 0; i < count; i++)
        if (judgings[i].second_answer != SECOND_ANSWER_NONE)
            judging_again(&judgings[i], inspection, installers);
    const bool shared = share_compat_fix(judgings, count);
    for (size_t i = 0; i < count; i++) {
        if (!shared)
            judgings[i].compat_fix = NULL;
        if (judgings[i].second_answer != SECOND_ANSWER_NONE)
            send_and_free(judging_write(&judgings[i]));
    }
}

bool judge_fleet(const void *argument, struct bytes *answer, struct error *error)
{
    const struct fleet_input *input = argument;
    struct image_options options = image_options_of(input->request->container, granted_capabilities(input));
    const struct sandbox sandbox = {.root_fd = input->fd, .process_fd = -1, .user = input->request->container->user};
    const bool has_image = input->fd >= 0 && !input->lone_file;
    struct inspection inspection;
    image_processor = input->processor ? input->processor : image_processor;
    sandbox_allow_heap(input->hosts.count * HEAP_BYTES_A_HOST);
    if (!(has_image ? sandbox_enter(&sandbox, error) : sandbox_enter_file_reader(error)) ||
        (input->lone_file && !inspect_file(input->fd, input->lone_file, &inspection, error)))
        return false;

    if (input->request->container->image_user)
        options.uid = entry_uid_of(input->request->container->image_user);
    const struct image image = has_image ? judging_read_image(input->request, &options) : (struct image){0};
    struct judging *judgings = allocate(input->hosts.count, sizeof *judgings);
    const struct fleet_gpus fleet = fleet_of(input);
    bool inspect = input->describe;
    for (size_t i = 0; i < input->hosts.count; i++) {
        if (!judging_answer(&judgings[i], &input->hosts.items[i], has_image ? &image : NULL, fleet, answer, error))
            return false;
        send_and_free(*answer);
        inspect = inspect || judgings[i].second_answer != SECOND_ANSWER_NONE;
    }
    /* With an empty goal inspection reads all the GPU code, so its result holds for every host. */
    struct installers installers = {0};
    if (inspect && has_image) {
        inspection = inspect_image(&image, &options, &(struct kernel_goal){0});
        installers = installers_read(&inspection);
    }
    if (!file_reads_were_sound(error))
        return false;
    answer_again(judgings, input->hosts.count, &inspection, installers);
    *answer = input->describe ? describe(&inspection, input->lone_file) : (struct bytes){0};
    return true;
}
