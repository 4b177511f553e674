#include "root/start/report.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <syslog.h>
#include <unistd.h>

#include "base/child.h"
#include "base/file.h"
#include "base/timestamp.h"
#include "base/write.h"
#include "root/request/launcher.h"
#include "root/route/runtime_call.h"
#include "root/start/identity.h"
#include "root/start/log.h"
#include "root/start/messenger.h"
#include "root/start/register.h"
#include "root/start/tally.h"

enum {
    MOST_ID = 256,
    MOST_LINE = 2048,
    LOG_WAIT_MS = 3000
};

/* As a terminal numbers them. */
enum {
    RED = 31,
    YELLOW = 33
};

/* A syslog daemon listens on one of these. On a stream, a NUL ends each message. */
static const int socket_types[] = {SOCK_DGRAM, SOCK_STREAM};

struct log_entry {
    const struct audience *audience;
    const struct settings *settings;
    json_t *record;
};

static const char *member(json_t *finding, const char *name)
{
    const char *text = json_string_at(finding, name);
    return text ? printable(text, MOST_LINE) : NULL;
}

static const char *finding_word(json_t *finding)
{
    if (equal(member(finding, "id"), "failed"))
        return "error";
    return equal(member(finding, "severity"), "warning") ? "warning" : "refused";
}

static const char *render(const json_t *findings, const char *refusal_word, FILE *stream)
{
    static const char *const details[] = {"need", "have", "fix"};
    const bool colour = stream && isatty(fileno(stream)) && !*or_else(getenv("NO_COLOR"), "");
    struct strings lines = {0};
    for (size_t i = 0; i < json_array_size(findings); i++) {
        json_t *finding = json_array_get(findings, i);
        const char *word = finding_word(finding);
        if (equal(word, "refused"))
            word = refusal_word;
        if (colour)
            word = format("\033[1;%dm%s\033[0m", equal(word, "warning") ? YELLOW : RED, word);
        PUSH(lines, format("gpu-hook: %s: %s\n", word, or_else(member(finding, "summary"), "")));
        EACH_IN_ARRAY (detail, details)
            if (member(finding, *detail))
                PUSH(lines, format("  %-6s%s\n", *detail, member(finding, *detail)));
    }
    return join(lines, "");
}

const char *findings_text(const json_t *findings, FILE *stream)
{
    return render(findings, "refused", stream);
}

const char *problems_text(const json_t *findings, FILE *stream)
{
    return render(findings, "problem", stream);
}

/* In ASCII, since a terminal obeys some characters outside it, and the text may be an image's or another user's. */
void print_json(const json_t *value)
{
    puts(json_format(value, JSON_INDENT(2) | JSON_ENSURE_ASCII));
}

static const char *syslog_line(const char *id, json_t *finding)
{
    const char *word = finding_word(finding);
    const int priority = LOG_DAEMON | (equal(word, "warning") ? LOG_WARNING : LOG_ERR);
    return format("<%d>gpu-hook[%d]: container %s: %s: %s [%s]; need: %s; have: %s; fix: %s", priority, getpid(), id,
                  word, member(finding, "summary"), member(finding, "id"), or_else(member(finding, "need"), "-"),
                  or_else(member(finding, "have"), "-"), or_else(member(finding, "fix"), "-"));
}

/* syslog(3) waits for ever on a daemon that has stopped reading. This drops the message instead. */
static void to_syslog(const char *id, const json_t *findings)
{
    const struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = "/dev/log"};
    EACH_IN_ARRAY (type, socket_types) {
        scoped_fd const int fd = socket(AF_UNIX, *type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (connect(fd, (const struct sockaddr *)&address, sizeof address) < 0)
            continue;
        for (size_t i = 0; i < json_array_size(findings); i++) {
            const char *line = syslog_line(id, json_array_get(findings, i));
            const size_t size = *type == SOCK_STREAM ? strlen(line) + 1 : strlen(line);
            send(fd, line, size, MSG_NOSIGNAL);
        }
    }
}

static bool write_entry(const void *input, struct bytes *answer, struct error *error)
{
    const struct log_entry *entry = input;
    *answer = (struct bytes){0};
    if (entry->audience->container)
        identity_add(entry->audience->container, entry->record);
    return log_append(log_path(entry->settings->log_file), entry->settings->log_max_kib * KIB, entry->record, error);
}

/* In a child, since the log may lie on a file system that has stopped answering. */
static void to_log(const struct audience *audience, const struct settings *settings, const char *outcome, json_t *list)
{
    json_t *record =
        json_pack("{s:s,s:s,s:s,s:O,s:O*}", "time", timestamp(), "container", printable(audience->id, MOST_ID),
                  "outcome", outcome, "findings", list, "gpus", json_at(audience->granted, "gpus"));
    const struct log_entry entry = {.audience = audience, .settings = settings, .record = record};
    const struct child_job job = {
        .work = write_entry, .input = &entry, .timeout_ms = LOG_WAIT_MS, .most_bytes = 8 * KIB};
    struct error error;
    if (!child_run(&job, &(struct bytes){0}, &error))
        fprintf(stderr, "gpu-hook: not logged: %s\n", printable(error.message, MOST_LINE));
}

static bool has_terminal(const struct container *container)
{
    return container && json_is_true(json_at(container->config, "process.terminal"));
}

/* A refusal goes one way only, so that the engine shows it once. Our parent is the runtime. */
static void tell_refusal(const struct audience *audience, const json_t *list)
{
    const char *text = findings_text(list, NULL);
    const struct runtime_call runtime = runtime_call_of_process(launcher_process());
    if (runtime_log_replace(&runtime, trim(text)))
        return;
    const bool relayed = audience->relay && file_replace(audience->relay, text, strlen(text), 0600, &(struct error){0});
    if (!relayed)
        fputs(findings_text(list, stderr), stderr);
    /* conmon passes on nothing that the runtime prints before it has made the container's terminal. */
    if (audience->caller && has_terminal(audience->container))
        messenger_write_now(audience->caller, text);
    else if (!relayed && audience->pid && audience->runtime_hides_stderr)
        messenger_write_now(audience->pid, text);
}

/* A container that is served from the kept driver lacks nothing, so its user need not see those warnings. */
static bool is_for_admin_alone(const json_t *list)
{
    const char *id = member(json_array_get(list, 0), "id");
    return json_array_size(list) == 1 && (equal(id, "reboot-pending") || equal(id, "driver-kept"));
}

/* Text that is written now is lost if the container has a terminal, which does not exist yet, or if it runs under
 * Podman, which has not attached yet. */
static bool is_too_early_to_write(const struct container *container)
{
    return has_terminal(container) || container_is_marked_by_podman(container);
}

/* From inside the container, a messenger would be left among its processes. At a restore the process is CRIU's, which
 * traces it and runs no command. A sandbox's process runs no command either. */
static bool can_be_followed(const struct container *container)
{
    if (container->launcher.inside || container->sandbox)
        return false;
    const char *program = file_link_target(format("/proc/%d/exe", container->pid));
    return program && !equal(path_name(program), "criu");
}

static void tell_warning(const struct audience *audience, const struct settings *settings, const json_t *list)
{
    fputs(findings_text(list, stderr), stderr);
    if (!audience->pid || !settings->warn_in_container || is_for_admin_alone(list))
        return;
    const char *text = findings_text(list, NULL);
    if (is_too_early_to_write(audience->container) && can_be_followed(audience->container) &&
        messenger_write_before_command(audience->pid, text))
        return;
    messenger_write_now(audience->pid, text);
}

void report_start(const struct audience *audience, const struct settings *settings, struct findings findings)
{
    if (!findings.count && !audience->granted)
        return;
    json_t *list = findings_to_json(findings);
    const char *outcome = findings.count ? finding_word(json_array_get(list, 0)) : "served";
    tally_start(outcome, findings);
    if (findings.count) {
        signal(SIGPIPE, SIG_IGN);
        signal(SIGTTOU, SIG_IGN);
        if (findings_refuse(findings)) {
            register_withdraw();
            tell_refusal(audience, list);
        } else {
            tell_warning(audience, settings, list);
        }
        if (settings->log_syslog)
            to_syslog(printable(audience->id, MOST_ID), list);
    }
    if (findings.count || settings->log_served)
        to_log(audience, settings, outcome, list);
}

enum status report_failure(const struct audience *audience, const struct settings *settings, const struct error *error)
{
    struct finding failure = {.id = "failed", .severity = SEVERITY_REFUSAL, .summary = error->message};
    report_start(audience, settings, (struct findings){.items = &failure, .count = 1});
    return STATUS_FAILED;
}
