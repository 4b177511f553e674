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
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/write.h"

/* A child stuck in a driver cannot die, so even a killed one is not waited for longer than this. */
enum {
    EXIT_WAIT_MS = 200,
    EXIT_POLL_US = 50
};

/* close_range has this number on every processor. Older C libraries do not define it. */
enum {
    CALL_CLOSE_RANGE = 436
};

/* Precedes each answer or error. */
struct frame {
    uint32_t size, failed;
};

static int answer_fd = -1; /* in the child */

static bool is_kept(const struct child_job *job, int fd)
{
    return fd <= STDERR_FILENO || fd == answer_fd || fd == job->keep[0] || fd == job->keep[1];
}

static bool close_others(const struct child_job *job, struct error *error)
{
    int highest = answer_fd;
    EACH_IN_ARRAY (kept, job->keep)
        if (*kept > highest)
            highest = *kept;
    for (int fd = 0; fd < highest; fd++)
        if (!is_kept(job, fd))
            close(fd);
    /* Listing a new process's folder in /proc is slow, so it is left to kernels before 5.9. */
    if (syscall(CALL_CLOSE_RANGE, highest + 1, ~0U, 0) == 0)
        return true;
    const struct strings open_now = directory_names("/proc/self/fd");
    if (!open_now.count)
        return fail_errno(error, "cannot list /proc/self/fd");
    EACH (name, open_now) {
        const int fd = (int)strtol(*name, NULL, 10);
        if (fd > highest)
            close(fd);
    }
    return true;
}

/* The standard three all become the pipe's read end, so that nothing opened later takes their numbers. */
static bool drop_descriptors(const struct child_job *job, int read_end, struct error *error)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (dup2(read_end, fd) < 0)
            return fail_errno(error, "cannot detach from the standard streams");
    return close_others(job, error);
}

static void send_frame(const void *data, size_t size, bool failed)
{
    if (!file_write_fd(answer_fd, &(struct frame){.size = (uint32_t)size, .failed = failed}, sizeof(struct frame)) ||
        !file_write_fd(answer_fd, data, size))
        _exit(STATUS_FAILED);
}

void child_send(struct bytes answer)
{
    send_frame(answer.data, answer.size, false);
}

static _Noreturn void serve(const struct child_job *job, int read_end)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    clearenv();
    struct error error = {0};
    struct bytes answer = {0};
    if (drop_descriptors(job, read_end, &error) && job->work(job->input, &answer, &error))
        child_send(answer);
    else
        send_frame(error.message, strlen(error.message), true);
    _exit(STATUS_OK);
}

static bool receive(int fd, void *data, size_t size, int64_t deadline)
{
    for (size_t done = 0; done < size;) {
        const int64_t left = deadline - (int64_t)clock_ms();
        const int ready = poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, left > 0 ? (int)left : 0);
        if (ready == 0) {
            errno = ETIMEDOUT;
            return false;
        }
        const ssize_t count = ready < 0 ? -1 : read(fd, (char *)data + done, size - done);
        if (count == 0) {
            errno = EPIPE;
            return false;
        }
        if (count > 0)
            done += (size_t)count;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

static bool receive_answer(int fd, unsigned timeout_ms, size_t most_bytes, struct bytes *answer, struct error *error)
{
    const int64_t deadline = (int64_t)clock_ms() + timeout_ms;
    struct frame frame;
    if (!receive(fd, &frame, sizeof frame, deadline))
        return fail_errno(error, "no answer");
    if (frame.size > most_bytes)
        return fail(error, "the answer is larger than the limit of %zu KiB", most_bytes / KIB);
    *answer = (struct bytes){.data = allocate((size_t)frame.size + 1, 1), .size = frame.size};
    if (!receive(fd, answer->data, answer->size, deadline))
        return fail_errno(error, "no answer");
    if (frame.failed)
        return fail(error, "%.2048s", answer->data);
    return true;
}

static int await_end(pid_t pid)
{
    int status = 0;
    for (const int64_t deadline = (int64_t)clock_ms() + EXIT_WAIT_MS;
         waitpid(pid, &status, WNOHANG) == 0 && (int64_t)clock_ms() < deadline;)
        usleep(EXIT_POLL_US);
    return status;
}

/* Taking a process and its mounts apart takes the kernel a while, so a child that has answered is not waited for. The
 * next call collects it or, once we have exited, our reaper does. */
void child_end(struct child *child)
{
    static pid_t dying;
    if (!child->pid)
        return;
    kill(child->pid, SIGKILL);
    close_fd(&child->fd);
    if (dying)
        await_end(dying);
    dying = child->pid;
    child->pid = 0;
}

bool child_receive(struct child *child, unsigned timeout_ms, size_t most_bytes, struct bytes *answer,
                   struct error *error)
{
    if (receive_answer(child->fd, timeout_ms, most_bytes, answer, error))
        return true;
    kill(child->pid, SIGKILL);
    close_fd(&child->fd);
    const int status = await_end(child->pid);
    child->pid = 0;
    if (error->code == ETIMEDOUT)
        error->message = format("no answer within %u ms", timeout_ms);
    else if (error->code == EPIPE && WIFSIGNALED(status))
        error->message = format("crashed (%s)", strsignal(WTERMSIG(status)));
    else if (error->code == EPIPE)
        error->message = format("exited with status %d", WEXITSTATUS(status));
    return false;
}

bool child_start(const struct child_job *job, struct child *child, struct error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return fail_errno(error, "cannot start a process");
    const pid_t pid = fork();
    if (pid == 0) {
        answer_fd = ends[1];
        serve(job, ends[0]);
    }
    close_fd(&ends[1]);
    if (pid < 0) {
        close_fd(&ends[0]);
        return fail_errno(error, "cannot start a process");
    }
    *child = (struct child){.pid = pid, .fd = ends[0]};
    fcntl(child->fd, F_SETPIPE_SZ, (int)MIB); /* so that a large answer does not wait on its reader */
    return true;
}

bool child_run(const struct child_job *job, struct bytes *answer, struct error *error)
{
    struct child child;
    if (!child_start(job, &child, error) || !child_receive(&child, job->timeout_ms, job->most_bytes, answer, error))
        return false;
    child_end(&child);
    return true;
}
