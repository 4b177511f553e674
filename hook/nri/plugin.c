#include "nri/plugin.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <syslog.h>
#include <unistd.h>

#include "base/text.h"
#include "model/nri_names.h"
#include "nri/adjust.h"
#include "nri/channel.h"
#include "root/request/signs.h"

enum {
    EVENT_CREATE_CONTAINER = 1 << 3,
    USUAL_TIMEOUT_MS = 2000,
    MOST_TIMEOUT_MS = 20000,
    NS_PER_MS = 1000000,
};

static struct bytes payload_of(const Nri__Request *request)
{
    return (struct bytes){.data = (char *)request->payload.data, .size = request->payload.len};
}

/* The descriptor stays open, and so holds the lock, until the connection's process ends. */
static void show_connected(void)
{
    const int fd = open(NRI_LOCK_PATH, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0 || flock(fd, LOCK_SH) < 0)
        syslog(LOG_WARNING, "cannot lock " NRI_LOCK_PATH ", so doctor will take the plugin to be down: %s",
               strerror(errno));
}

/* A plugin that dialled the runtime is active once the runtime has synchronized it. containerd 1.7 never synchronizes a
 * plugin that it started itself, but serves no pod until that plugin is configured, so such a plugin counts as
 * connected here. */
static struct bytes configure(bool started_by_runtime)
{
    Nri__Subscription subscription = NRI__SUBSCRIPTION__INIT;
    subscription.events = EVENT_CREATE_CONTAINER;
    if (started_by_runtime)
        show_connected();
    return message_pack(&subscription.base);
}

static struct bytes synchronize(const Nri__Request *request)
{
    Nri__SyncRequest *running = nri__sync_request__unpack(NULL, request->payload.len, request->payload.data);
    Nri__SyncResponse response = NRI__SYNC_RESPONSE__INIT;
    response.more = running && running->more;
    nri__sync_request__free_unpacked(running, NULL);
    if (!response.more)
        show_connected();
    return message_pack(&response.base);
}

/* A plugin that misses the runtime's deadline is dropped, so the child has only part of that time. */
static struct bytes create_container(const struct plugin *plugin, const Nri__Request *request)
{
    struct bytes answer = {0};
    if (!config_may_ask(payload_of(request)))
        return answer;
    if (plugin->link && access(plugin->link, F_OK) < 0)
        return answer;
    const int64_t stated_ms = request->timeout_ns > 0 ? request->timeout_ns / NS_PER_MS : USUAL_TIMEOUT_MS;
    const unsigned timeout_ms = stated_ms < MOST_TIMEOUT_MS ? (unsigned)stated_ms : MOST_TIMEOUT_MS;
    const struct adjust_input input = {
        .request = payload_of(request), .program = plugin->program, .timeout_ms = timeout_ms / 2};
    const struct child_job job = {
        .work = adjust, .input = &input, .timeout_ms = timeout_ms * 9 / 10, .most_bytes = MIB};
    struct error error;
    if (child_run(&job, &answer, &error))
        return answer;
    syslog(LOG_ERR, "a container that may want a GPU starts unjudged, and without one: %s", error.message);
    free(answer.data);
    return (struct bytes){0};
}

static struct bytes answer_call(const struct plugin *plugin, const Nri__Request *request)
{
    if (equal(request->method, "CreateContainer"))
        return create_container(plugin, request);
    if (equal(request->method, "Synchronize"))
        return synchronize(request);
    if (equal(request->method, "Configure"))
        return configure(plugin->first_connection);
    return (struct bytes){0};
}

void plugin_serve(const struct plugin *plugin, int fd)
{
    /* The kernel then reaps our children, so no answer waits for one to end. */
    signal(SIGCHLD, SIG_IGN);
    struct channel channel = {.fd = fd};
    Nri__Registration registration = NRI__REGISTRATION__INIT;
    registration.name = format(NRI_NAME);
    registration.index = format(NRI_INDEX);
    bool connected =
        channel_call(&channel, "nri.pkg.api.v1alpha1.Runtime", "RegisterPlugin", message_pack(&registration.base));
    uint32_t call;
    for (Nri__Request *request; connected && (request = channel_receive(&channel, &call));) {
        const struct bytes answer = answer_call(plugin, request);
        connected = channel_answer(&channel, call, answer);
        free(answer.data);
        nri__request__free_unpacked(request, NULL);
    }
}
