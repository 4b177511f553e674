/* A hook runs too early to be heard. runc and crun make a container's terminal after the hooks, and Podman attaches to
 * a container only when the runtime has created it. Engines do promise that the command's own output is not lost, so
 * the right moment is the runtime's call of execve. The messenger finds that moment by tracing the container's process.
 *
 * - The process stands still while the messenger writes, so not even a command that exits at once can outrun the text.
 * - Until execve the process runs the runtime's code, so the image cannot have swapped its stderr.
 * - The kernel does not reuse the id of a traced process before the tracer has seen it end.
 * - The messenger lets go on entry to execve. A traced execve can lose set-user-ID bits, or be denied by SELinux.
 * - If the messenger is killed, the kernel lets the process run on. */
#include "root/start/messenger.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/major.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/child.h"
#include "base/file.h"

enum {
    ATTACH_WAIT_MS = 5000,
    /* A container may be created long before it is started. The text then goes to its log without waiting for that. */
    MOST_LIFE_SECONDS = 30,
    ROOM_WAIT_MS = 1000,
    SYSCALL_STOP = SIGTRAP | 0x80, /* as PTRACE_O_TRACESYSGOOD marks it */
    EVENT_SHIFT = 16               /* of a ptrace event, in a wait status */
};

/* Both are opened early. A rootless hook shares the container's mounts, so its /proc changes when the runtime pivots.
 */
struct proc_folders {
    int process; /* /proc/PID */
    int own_fds; /* /proc/self/fd */
};

struct delivery {
    pid_t pid;
    const char *text;
};

static volatile sig_atomic_t out_of_time;

static struct proc_folders open_proc_folders(pid_t pid)
{
    const int flags = O_PATH | O_DIRECTORY | O_CLOEXEC;
    return (struct proc_folders){.process = open(format("/proc/%d", pid), flags),
                                 .own_fds = open("/proc/self/fd", flags)};
}

static bool is_pipe_or_terminal(const struct stat *status)
{
    if (!S_ISCHR(status->st_mode))
        return S_ISFIFO(status->st_mode);
    const unsigned kind = major(status->st_rdev);
    return kind == TTY_MAJOR ||
           (kind >= UNIX98_PTY_SLAVE_MAJOR && kind < UNIX98_PTY_SLAVE_MAJOR + UNIX98_PTY_MAJOR_COUNT);
}

static bool is_own_stderr(const struct stat *status)
{
    struct stat own;
    return fstat(STDERR_FILENO, &own) == 0 && own.st_dev == status->st_dev && own.st_ino == status->st_ino;
}

/* The stream is looked at before it is opened, and opened anew so that O_NONBLOCK is ours alone. */
static int open_stderr(const struct proc_folders *proc)
{
    scoped_fd const int stream = openat(proc->process, "fd/2", O_PATH | O_CLOEXEC);
    struct stat status;
    if (stream < 0 || fstat(stream, &status) < 0 || !is_pipe_or_terminal(&status) || is_own_stderr(&status))
        return -1;
    return openat(proc->own_fds, format("%d", stream), O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

/* A terminal may buffer less than a long report. The rest is dropped once no room has come for `room_wait_ms`. */
static void write_stderr(const struct proc_folders *proc, const char *text, int room_wait_ms)
{
    scoped_fd const int fd = open_stderr(proc);
    while (fd >= 0 && *text) {
        const ssize_t count = write(fd, text, strlen(text));
        if (count > 0)
            text += count;
        else if (errno != EAGAIN || out_of_time || poll(&(struct pollfd){fd, POLLOUT}, 1, room_wait_ms) <= 0)
            return;
    }
}

void messenger_write_now(pid_t pid, const char *text)
{
    const struct proc_folders proc = open_proc_folders(pid);
    write_stderr(&proc, text, 0);
    close_fd(&proc.process);
    close_fd(&proc.own_fds);
}

static void note_deadline(int signal_number)
{
    (void)signal_number;
    out_of_time = true;
}

/* The signal repeats, since one that comes just before waitpid would not interrupt it. */
static bool set_deadline(void)
{
    const struct itimerval timer = {.it_value.tv_sec = MOST_LIFE_SECONDS, .it_interval.tv_sec = 1};
    sigset_t none;
    sigemptyset(&none);
    return sigprocmask(SIG_SETMASK, &none, NULL) == 0 &&
           sigaction(SIGALRM, &(struct sigaction){.sa_handler = note_deadline}, NULL) == 0 &&
           setitimer(ITIMER_REAL, &timer, NULL) == 0;
}

/* `call_fd` is /proc/PID/syscall, which starts with the number of the call at which the process has stopped. */
static bool is_at_execve(int call_fd)
{
    char text[32] = "";
    if (pread(call_fd, text, sizeof text - 1, 0) <= 0)
        return false;
    const long number = strtol(text, NULL, 10);
    return number == SYS_execve || number == SYS_execveat;
}

/* Steps from one system call to the next. Returns true when it is time to write, and false if the process has gone. */
static bool follow_to_command(pid_t pid, int call_fd)
{
    while (!out_of_time) {
        int status;
        if (waitpid(pid, &status, __WALL) < 0)
            return errno == EINTR;
        if (!WIFSTOPPED(status))
            return false;
        const int event = status >> EVENT_SHIFT, signal_number = WSTOPSIG(status);
        /* An execve that we did not know by its number. No instruction of the image has run yet. */
        if (event == PTRACE_EVENT_EXEC)
            return true;
        /* Someone has stopped the process, and a step would undo that. */
        if (event == PTRACE_EVENT_STOP && signal_number != SIGTRAP)
            return true;
        if (signal_number == SYSCALL_STOP && is_at_execve(call_fd))
            return true;
        const bool is_signal = !event && signal_number != SYSCALL_STOP;
        ptrace(PTRACE_SYSCALL, pid, 0L, is_signal ? (long)signal_number : 0L);
    }
    return true;
}

static bool deliver(const void *input, struct bytes *answer, struct error *error)
{
    const struct delivery *delivery = input;
    const struct proc_folders proc = open_proc_folders(delivery->pid);
    const int call_fd = openat(proc.process, "syscall", O_RDONLY | O_CLOEXEC);
    if (call_fd < 0 || chdir("/") < 0 || setsid() < 0 || !set_deadline() || prctl(PR_SET_PDEATHSIG, 0) < 0)
        return fail_errno(error, "cannot outlive the hook");
    if (ptrace(PTRACE_SEIZE, delivery->pid, 0L, (long)(PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC)) < 0 ||
        ptrace(PTRACE_INTERRUPT, delivery->pid, 0L, 0L) < 0)
        return fail_errno(error, "cannot trace process %d", delivery->pid);
    child_send(*answer); /* the hook may exit now */

    if (follow_to_command(delivery->pid, call_fd))
        write_stderr(&proc, delivery->text, ROOM_WAIT_MS);
    ptrace(PTRACE_DETACH, delivery->pid, 0L, 0L);
    return true;
}

bool messenger_write_before_command(pid_t pid, const char *text)
{
    const struct delivery delivery = {.pid = pid, .text = text};
    const struct child_job job = {.work = deliver, .input = &delivery};
    struct child child;
    struct bytes answer;
    struct error error;
    if (!child_start(&job, &child, &error) || !child_receive(&child, ATTACH_WAIT_MS, KIB, &answer, &error))
        return false;
    close_fd(&child.fd);
    return true;
}
