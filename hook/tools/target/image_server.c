#include "tools/target/image_server.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"
#include "tools/target/scratch_file.h"

#define MOST_QUESTION_BYTES (16 * MIB)

enum {
    START_TIMEOUT_MS = 60000
};

static bool start(child_work *work, const void *input, int *far_end, int keep, struct image_server *server,
                  struct error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return fail_errno(error, "cannot create a socket");
    *far_end = ends[1];
    server->channel = ends[0];
    const bool started = child_start(&(struct child_job){work, input, .keep = {ends[1], keep}}, &server->child, error);
    close(ends[1]);
    if (!started)
        close(ends[0]);
    return started;
}

void image_server_end(struct image_server *server)
{
    if (server->child.pid)
        close(server->channel);
    child_end(&server->child);
}

/* The child sends an empty answer once it is ready, or else the error with which it has ended. */
static bool await_ready(struct image_server *server, struct error *error)
{
    struct bytes answer;
    if (child_receive(&server->child, START_TIMEOUT_MS, 64 * KIB, &answer, error))
        return true;
    close(server->channel);
    return false;
}

bool image_server_from_folders(struct folders_input input, struct image_server *server, struct error *error)
{
    return start(folders_serve, &input, &input.channel, input.user_namespace, server, error) &&
           await_ready(server, error);
}

int supply_descriptor(void *state, __attribute__((unused)) const char *name, __attribute__((unused)) uint64_t size,
                      struct error *error)
{
    const int fd = *(int *)state;
    *(int *)state = -1;
    if (fd < 0)
        error_set(error, false, "it has been read already");
    return fd;
}

static bool supply(int channel, const struct supplier *supplier, const struct message *question)
{
    struct error error = {""};
    scoped_fd const int fd = question->kind == UNPACK_SCRATCH
                                 ? scratch_file(&error)
                                 : supplier->fetch(supplier->state, question->data.data, question->number, &error);
    const struct bytes text = {(char *)error.message, fd < 0 ? strlen(error.message) : 0};
    return message_send(channel, (struct message){0, (uint64_t)error.code, text, fd});
}

/* Returns false when the child has ended, stalled or broken the protocol. */
static bool answer_questions(const struct image_server *server, const struct supplier *supplier, struct bytes *summary)
{
    struct meter meter = meter_begin(supplier->doing, supplier->size);
    struct message question;
    for (bool answered = true; answered && message_receive(server->channel, MOST_QUESTION_BYTES, &question);) {
        __attribute__((unused)) scoped_fd const int fd = question.fd;
        if (question.kind == UNPACK_DONE) {
            *summary = question.data;
            return true;
        }
        if (question.kind == UNPACK_PROGRESS)
            meter_show(&meter, question.number);
        else if (server->layers && (question.kind == UNPACK_FIND_LAYER || question.kind == UNPACK_READ_LAYER))
            answered = layer_supply_answer(server->layers, server->channel, &question, &meter);
        else
            answered = supply(server->channel, supplier, &question);
        free(question.data.data);
    }
    return false;
}

json_t *image_server_from_layers(struct unpack_input input, const struct supplier *supplier,
                                 struct image_server *server, struct error *error)
{
    input.cached = server->layers != NULL;
    if (!start(unpack_and_serve, &input, &input.channel, 0, server, error))
        return NULL;
    const struct timeval timeout = {(time_t)UNPACK_STALL_MINUTES * 60};
    setsockopt(server->channel, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    setsockopt(server->channel, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    struct bytes summary;
    const bool done = answer_questions(server, supplier, &summary), stalled = !done && errno == EAGAIN;
    meter_end();
    if (done)
        return json_parse_object(summary, "its description", 0, error);
    if (stalled || await_ready(server, error))
        *error = (struct error){format("reading it made no progress for %d minutes", UNPACK_STALL_MINUTES), ETIMEDOUT};
    image_server_end(server);
    return NULL;
}
