/* This is all that the child runs before it is confined, and therefore with root's rights. */
#include "confined/judge.h"

#include "confined/judging.h"
#include "confined/sandbox.h"

bool judge(const void *argument, struct bytes *answer, struct error *error)
{
    const struct judge_input *input = argument;
    const struct sandbox sandbox = {
        .root_fd = input->root_fd, .process_fd = input->process_fd, .user = input->request->container->user};
    const bool confined = input->root_fd < 0 ? sandbox_enter_bare(error) : sandbox_enter(&sandbox, error);
    if (!confined)
        return false;
    return judging_answer_start(input, answer, error);
}
