/* The protocol is that of skopeo-experimental-image-proxy(1): a JSON object a packet, with a pipe beside a reply. */
#include "tools/target/registry.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"
#include "base/version.h"
#include "confined/tree/message.h"
#include "confined/unpack/digest.h"
#include "tools/target/program.h"

#define FIRST_PROTOCOL "0.2.3" /* with GetFullConfig */

struct proxy {
    int socket;
    json_int_t image; /* skopeo's number for it */
    bool piping;      /* the reply to FinishPipe is still to come */
    bool gone;
};

/* Takes `arguments`. A failure shows when the reply is read. */
static void request(const struct proxy *proxy, const char *method, json_t *arguments)
{
    const char *text = json_format(json_pack("{s:s, s:o}", "method", method, "args", arguments), JSON_COMPACT);
    if (send(proxy->socket, text, strlen(text), MSG_NOSIGNAL) < 0)
        shutdown(proxy->socket, SHUT_RDWR);
}

/* `*fd` gets the pipe that comes with it. */
static json_t *await_reply(struct proxy *proxy, int *fd, struct error *error)
{
    char packet[32 * KIB];
    const ssize_t size = socket_read(proxy->socket, packet, sizeof packet, fd);
    json_t *reply = size < 0 ? NULL : json_loadb(packet, (size_t)size, 0, NULL);
    if (json_is_true(json_at(reply, "success")))
        return reply;
    proxy->gone = size < 0;
    error_set(error, false, "skopeo: %s", or_else(json_string_at(reply, "error"), "it did not answer"));
    return NULL;
}

static json_t *call(struct proxy *proxy, const char *method, json_t *arguments, int *fd, struct error *error)
{
    request(proxy, method, arguments);
    return await_reply(proxy, fd, error);
}

/* Only this reply tells why a pipe ended early. It comes once the pipe has been read, or closed. */
static bool finish_pipe(struct proxy *proxy, struct error *error)
{
    const bool piping = proxy->piping;
    proxy->piping = false;
    return !piping || await_reply(proxy, &(int){0}, error);
}

static int fetch(void *state, const char *name, uint64_t size, struct error *error)
{
    struct proxy *proxy = state;
    const char *digest = digest_in_name(name);
    int fd = -1;
    if (!finish_pipe(proxy, error))
        return -1;
    json_t *reply =
        digest ? call(proxy, "GetBlob", json_pack("[I, s, I]", proxy->image, digest, (json_int_t)size), &fd, error)
               : call(proxy, equal(name, "config") ? "GetFullConfig" : "GetManifest", json_pack("[I]", proxy->image),
                      &fd, error);
    /* skopeo keeps its end of the pipe open until it is asked this, so the reader would never see the end. */
    if ((proxy->piping = fd >= 0))
        request(proxy, "FinishPipe", json_pack("[I]", json_integer_value(json_at(reply, "pipeid"))));
    if (reply && fd < 0)
        error_set(error, false, "skopeo: it sent no pipe");
    return fd;
}

static bool open_image(struct proxy *proxy, const char *name, struct error *error)
{
    json_t *reply = call(proxy, "Initialize", json_array(), &(int){0}, error);
    const char *version = json_string_at(reply, "value");
    if (!reply)
        return false;
    if (!starts_with(version, "0.2.") || version_compare(version, FIRST_PROTOCOL) < 0)
        return fail(error,
                    "this skopeo's image proxy speaks %s, and not " FIRST_PROTOCOL
                    " or a later 0.2; `skopeo copy %s oci:FOLDER` makes a layout to check",
                    or_else(version, "no known version"), name);
    reply = call(proxy, "OpenImage", json_pack("[o]", json_from_text(name)), &(int){0}, error);
    proxy->image = json_integer_value(json_at(reply, "value"));
    return reply != NULL;
}

static json_t *read_through(struct proxy *proxy, const char *name, struct unpack_input input,
                            struct image_server *server, struct error *error)
{
    if (!open_image(proxy, name, error))
        return NULL;
    json_t *summary =
        image_server_from_layers(input, &(struct supplier){fetch, proxy, format("reading %s", name)}, server, error);
    /* skopeo sees a broken pipe whenever we stop reading, so that error adds nothing to ours. */
    struct error cause = {""};
    if (!summary && error->code != ETIMEDOUT && !finish_pipe(proxy, &cause) && !strstr(cause.message, "broken pipe"))
        error->message = format("%s; %s", error->message, cause.message);
    return summary;
}

json_t *registry_read(const char *name, struct unpack_input input, struct image_server *server, struct error *error)
{
    int ends[2];
    struct program skopeo;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0) {
        error_set(error, true, "cannot create a socket");
        return NULL;
    }
    const bool started = program_start(
        WORDS("skopeo", "--override-os", "linux", "--override-arch", input.architecture, "experimental-image-proxy"),
        ends[1], -1, &skopeo, error);
    close(ends[1]);
    scoped_fd const int socket = ends[0];
    if (!started) {
        if (error->code == ENOENT)
            error_set(error, false, "install skopeo, which reads from registries");
        return NULL;
    }
    struct proxy proxy = {socket};
    json_t *summary = read_through(&proxy, name, input, server, error);
    if (!proxy.gone)
        kill(skopeo.pid, SIGKILL);
    program_finish(&skopeo, proxy.gone ? error : &(struct error){0});
    return summary;
}
