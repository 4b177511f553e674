/* Steps in at one system call of a command, and waits for every process that the command starts.
 *   tamper LIST PROCESS CALL ACTION COMMAND...
 * Processes are numbered from 1 as they appear, and so are the calls of each; LIST gets "PROCESS CALL NAME" for all.
 * Calls that cannot fail are not counted.
 * ACTION is an errno, with which that call fails, or a shell command that runs while the call waits, with the ids of
 * the command and of the caller as $1 and $2. The exit status is the command's. Needs Linux 5.5. */
#include <fcntl.h>
#include <linux/filter.h>
#include <pthread.h>
#include <sched.h>
#include <seccomp.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_PROCESSES = 64,
    BROKEN = 125
};

static struct {
    unsigned pid;
    long calls;
} processes[MOST_PROCESSES];
static atomic_int listener = -1;
static atomic_bool ready;

static _Noreturn void give_up(const char *what)
{
    fprintf(stderr, "tamper: cannot %s\n", what);
    _exit(BROKEN);
}

static long process_number(unsigned pid)
{
    for (long i = 0; i < MOST_PROCESSES; i++) {
        if (!processes[i].pid)
            processes[i].pid = pid;
        if (processes[i].pid == pid)
            return i + 1;
    }
    give_up("follow so many processes");
}

static const char *call_name(int number)
{
    const char *name = seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, number);
    return name ? name : "unknown";
}

static bool never_fails(const char *name)
{
    static const char *const names[] = {
        "brk",     "exit_group", "getpid",   "getppid",  "gettid",          "getuid",       "geteuid",       "getgid",
        "getegid", "umask",      "setfsuid", "setfsgid", "set_tid_address", "rt_sigreturn", "clock_gettime", "exit"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

static void run_action(const char *script, unsigned caller)
{
    char first[16], second[16];
    snprintf(first, sizeof first, "%u", processes[0].pid);
    snprintf(second, sizeof second, "%u", caller);
    const pid_t pid = fork();
    if (pid == 0) {
        execl("/bin/sh", "sh", "-ec", script, "tamper", first, second, (char *)NULL);
        _exit(BROKEN);
    }
    int status;
    if (pid < 0 || waitpid(pid, &status, 0) < 0 || status != 0)
        give_up("carry out the action");
}

/* This thread was started before the filter, so it alone is free of it. */
static void *supervise(void *arguments)
{
    char *const *argv = arguments;
    const long process = strtol(argv[2], NULL, 10), call = strtol(argv[3], NULL, 10);
    const int code = (int)strtol(argv[4], NULL, 10);
    const int list = open(argv[1], O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    if (list < 0)
        give_up("write the list");
    ready = true;
    while (listener < 0)
        sched_yield();
    for (;;) {
        struct seccomp_notif request = {0};
        if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request) < 0)
            continue; /* the caller was killed */
        struct seccomp_notif_resp response = {.id = request.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
        const char *name = request.pid == (unsigned)getpid() ? NULL : call_name(request.data.nr);
        if (name && !never_fails(name)) {
            const long number = process_number(request.pid), count = ++processes[number - 1].calls;
            dprintf(list, "%ld %ld %s\n", number, count, name);
            if (number == process && count == call && code)
                response = (struct seccomp_notif_resp){.id = request.id, .error = -code};
            else if (number == process && count == call)
                run_action(argv[4], request.pid);
        }
        ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
    }
}

/* Written by hand, since no system call may come between loading the filter and handing over its listener. */
static int load_filter(void)
{
    struct sock_filter notify = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF);
    const struct sock_fprog program = {.len = 1, .filter = &notify};
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &program);
}

int main(int argc, char **argv)
{
    pthread_t supervisor;
    if (argc < 6 || prctl(PR_SET_CHILD_SUBREAPER, 1) < 0 || pthread_create(&supervisor, NULL, supervise, argv) != 0)
        give_up("begin");
    while (!ready)
        sched_yield();
    listener = load_filter();
    if (listener < 0)
        give_up("load the filter");

    const pid_t command = _Fork(); /* fork would hold locks that the supervisor needs */
    if (command == 0) {
        execv(argv[5], argv + 5);
        perror(argv[5]);
        _exit(127);
    }
    int result = BROKEN, status;
    for (pid_t ended; (ended = waitpid(-1, &status, __WNOTHREAD)) > 0;)
        if (ended == command)
            result = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    _exit(result);
}
