#include "base/child.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"

/* A child stuck in a driver cannot die, so even a killed one is not waited for longer than this. */
enum {
    EXIT_WAIT_MS = 200,
    EXIT_POLL_US = 50
};

enum {
    CALL_CLOSE_RANGE = 436
}; /* on every processor; older C libraries lack the name */

struct answer_header {
    uint64_t size;
    uint64_t failed;
};

static int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static bool is_kept(const struct child_job *job, int answer_fd, int fd)
{
    return fd <= STDERR_FILENO || fd == answer_fd || fd == job->keep[0] || fd == job->keep[1];
}

static bool close_others(const struct child_job *job, int answer_fd, struct error *error)
{
    int highest = answer_fd;
    EACH_IN_ARRAY (kept, job->keep)
        highest = *kept > highest ? *kept : highest;
    for (int fd = 0; fd < highest; fd++)
        if (!is_kept(job, answer_fd, fd))
            close(fd);
    /* Listing a new process's folder in /proc is slow, so it is left to kernels before 5.9. */
    if (syscall(CALL_CLOSE_RANGE, highest + 1, ~0U, 0) == 0)
        return true;
    const struct strings open_now = directory_names("/proc/self/fd");
    EACH (name, open_now)
        if (strtol(*name, NULL, 10) > highest)
            close((int)strtol(*name, NULL, 10));
    return open_now.count || fail_errno(error, "cannot list /proc/self/fd");
}

/* The standard three all become the note's read end, so that nothing opened later takes their numbers. */
static bool drop_descriptors(const struct child_job *job, int answer_fd, int note_fd, struct error *error)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (dup2(note_fd, fd) < 0)
            return fail_errno(error, "cannot detach from the standard streams");
    return close_others(job, answer_fd, error);
}

bool child_await_note(struct bytes *note, struct error *error)
{
    return file_read_fd(STDIN_FILENO, MIB, note, error);
}

static bool send_answer(int fd, bool done, struct bytes answer, const struct error *error)
{
    const struct answer_header header = {.size = done ? answer.size : strlen(error->message), .failed = !done};
    return file_write_fd(fd, &header, sizeof header) &&
           file_write_fd(fd, done ? answer.data : error->message, header.size);
}

static _Noreturn void serve(const struct child_job *job, int fd, int note_fd)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    clearenv();
    struct error error = {0};
    struct bytes answer = {0};
    bool done = drop_descriptors(job, fd, note_fd, &error) && job->work(job->input, &answer, &error);
    bool sent = send_answer(fd, done, answer, &error);
    if (done && sent && job->sequel) {
        done = job->sequel->work(job->input, &answer, &error);
        sent = send_answer(fd, done, answer, &error);
    }
    _exit(sent ? STATUS_OK : STATUS_FAILED);
}

static bool receive(int fd, void *data, size_t size, int64_t deadline)
{
    for (size_t done = 0; done < size;) {
        const int64_t left = deadline - now_ms();
        const int ready = poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, left > 0 ? (int)left : 0);
        errno = ready == 0 ? ETIMEDOUT : errno;
        const ssize_t count = ready > 0 ? read(fd, (char *)data + done, size - done) : -1;
        errno = count == 0 ? EPIPE : errno;
        if (count <= 0 && errno != EINTR)
            return false;
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}

static bool receive_answer(int fd, unsigned timeout_ms, size_t most_bytes, struct bytes *answer, struct error *error)
{
    const int64_t deadline = now_ms() + timeout_ms;
    struct answer_header header;
    if (!receive(fd, &header, sizeof header, deadline))
        return fail_errno(error, "no answer");
    if (header.size > most_bytes)
        return fail(error, "the answer is larger than the limit of %zu KiB", most_bytes / KIB);
    *answer = (struct bytes){.data = allocate(header.size + 1, 1), .size = header.size};
    if (!receive(fd, answer->data, answer->size, deadline))
        return fail_errno(error, "no answer");
    return !header.failed || fail(error, "%s", answer->data);
}

static int await_end(pid_t pid)
{
    int status = 0;
    for (const int64_t deadline = now_ms() + EXIT_WAIT_MS; waitpid(pid, &status, WNOHANG) == 0 && now_ms() < deadline;)
        usleep(EXIT_POLL_US);
    return status;
}

static pid_t dying;

static void reap_dying(void)
{
    if (dying)
        await_end(dying);
    dying = 0;
}

/* Taking a process and its mounts apart costs the kernel a while. Once a child has answered, we work on meanwhile. */
static int end_child(pid_t pid, bool answered)
{
    static bool registered;
    kill(pid, SIGKILL);
    if (!answered)
        return await_end(pid);
    reap_dying();
    dying = pid;
    registered = registered || atexit(reap_dying) == 0;
    return 0;
}

static void explain_silence(unsigned timeout_ms, int status, struct error *error)
{
    if (error->code == ETIMEDOUT)
        error->message = format("no answer within %u ms", timeout_ms);
    else if (error->code == EPIPE)
        error->message = WIFSIGNALED(status) ? format("crashed (%s)", strsignal(WTERMSIG(status)))
                                             : format("exited with status %d", WEXITSTATUS(status));
}

static void close_pipe(const int ends[2])
{
    close_fd(&ends[0]);
    close_fd(&ends[1]);
}

bool child_start(const struct child_job *job, struct child *child, struct error *error)
{
    int answers[2] = {-1, -1}, notes[2] = {-1, -1};
    pid_t pid = -1;
    if (pipe2(answers, O_CLOEXEC) == 0 && pipe2(notes, O_CLOEXEC) == 0) {
        fcntl(answers[0], F_SETPIPE_SZ, (int)MIB); /* so that a large answer does not wait on its reader */
        pid = fork();
    }
    if (pid == 0)
        serve(job, answers[1], notes[0]);
    if (pid < 0) {
        close_pipe(answers);
        close_pipe(notes);
        return fail_errno(error, "cannot start a process");
    }
    close_fd(&answers[1]);
    *child = (struct child){job, pid, answers[0], {notes[0], notes[1]}};
    return true;
}

/* We hold the read end too, so a child that has died raises no SIGPIPE. One that does not read cannot block us. */
static bool send_note(const struct child *child, const char *note, struct error *error)
{
    const int fd = child->note_fds[1];
    const bool sent = !*note || (fcntl(fd, F_SETFL, O_NONBLOCK) == 0 && file_write_fd(fd, note, strlen(note)));
    close_pipe(child->note_fds);
    return sent || fail_errno(error, "cannot write to a process");
}

bool child_finish(const struct child *child, const char *note, struct bytes *answer, struct error *error)
{
    const struct child_job *job = child->job;
    struct child_sequel *sequel = job->sequel;
    scoped_fd const int fd = child->answer_fd;
    const bool answered =
        send_note(child, note, error) && receive_answer(fd, job->timeout_ms, job->most_bytes, answer, error);
    if (answered && sequel)
        sequel->answered = receive_answer(fd, sequel->timeout_ms, sequel->most_bytes, &sequel->answer, &sequel->error);
    const int status = end_child(child->pid, answered && (!sequel || sequel->answered));
    if (!answered)
        explain_silence(job->timeout_ms, status, error);
    else if (sequel && !sequel->answered)
        explain_silence(sequel->timeout_ms, status, &sequel->error);
    return answered;
}

bool child_run(const struct child_job *job, struct bytes *answer, struct error *error)
{
    struct child child;
    return child_start(job, &child, error) && child_finish(&child, "", answer, error);
}
