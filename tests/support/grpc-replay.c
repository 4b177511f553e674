/* grpc-replay SOCKET FOLDER: a gRPC server that answers each call with the file FOLDER/METHOD, which holds a framed
 * message. ListAndWatch stays open. It stands in for NVIDIA's device plugin before a real kubelet. */
#include <fcntl.h>
#include <nghttp2/nghttp2.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define HEADER(name, value)                                                                                            \
    {                                                                                                                  \
        (uint8_t *)(name), (uint8_t *)(value), sizeof(name) - 1, sizeof(value) - 1, 0                                  \
    }

struct connection {
    int fd;
    char method[256]; /* the kubelet makes one call at a time */
    int32_t watch;    /* the stream of ListAndWatch */
};

static ssize_t on_send(nghttp2_session *session, const uint8_t *data, size_t size, int flags, void *user)
{
    (void)session, (void)flags;
    return write(((const struct connection *)user)->fd, data, size);
}

static int on_header(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name, size_t name_size,
                     const uint8_t *value, size_t value_size, uint8_t flags, void *user)
{
    (void)session, (void)name_size, (void)value_size, (void)flags;
    struct connection *connection = user;
    if (strcmp((const char *)name, ":path") != 0)
        return 0;
    snprintf(connection->method, sizeof connection->method, "%s", strrchr((const char *)value, '/') + 1);
    if (strcmp(connection->method, "ListAndWatch") == 0)
        connection->watch = frame->hd.stream_id;
    return 0;
}

static ssize_t on_read(nghttp2_session *session, int32_t stream, uint8_t *data, size_t size, uint32_t *flags,
                       nghttp2_data_source *source, void *user)
{
    const ssize_t count = read(source->fd, data, size);
    close(source->fd);
    *flags = NGHTTP2_DATA_FLAG_EOF | NGHTTP2_DATA_FLAG_NO_END_STREAM;
    if (stream != ((const struct connection *)user)->watch)
        nghttp2_submit_trailer(session, stream, (nghttp2_nv[]){HEADER("grpc-status", "0")}, 1);
    return count;
}

static int on_frame(nghttp2_session *session, const nghttp2_frame *frame, void *user)
{
    if (frame->hd.type != NGHTTP2_DATA || !(frame->hd.flags & NGHTTP2_FLAG_END_STREAM))
        return 0;
    const nghttp2_nv headers[] = {HEADER(":status", "200"), HEADER("content-type", "application/grpc")};
    const nghttp2_data_provider body = {{.fd = open(((const struct connection *)user)->method, O_RDONLY)}, on_read};
    return nghttp2_submit_response(session, frame->hd.stream_id, headers, 2, &body);
}

static void serve(int fd)
{
    nghttp2_session_callbacks *callbacks;
    nghttp2_session *session;
    struct connection connection = {.fd = fd};
    nghttp2_session_callbacks_new(&callbacks);
    nghttp2_session_callbacks_set_send_callback(callbacks, on_send);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
    nghttp2_session_server_new(&session, callbacks, &connection);
    nghttp2_submit_settings(session, 0, NULL, 0);
    uint8_t data[4096];
    for (ssize_t count; nghttp2_session_send(session) == 0 && (count = read(fd, data, sizeof data)) > 0;)
        nghttp2_session_mem_recv(session, data, (size_t)count);
}

int main(int argc, char **argv)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    if (argc != 3 || chdir(argv[2]) < 0)
        return 2;
    snprintf(address.sun_path, sizeof address.sun_path, "%s", argv[1]);
    if (bind(listener, (const struct sockaddr *)&address, sizeof address) < 0 || listen(listener, 1) < 0)
        return 1;
    for (int fd; (fd = accept(listener, NULL, NULL)) >= 0; close(fd))
        serve(fd);
    return 1;
}
