/* witness PATH COMMAND...: runs the command, then prints "touched: FILE" to standard error for each time that anything
 * at or beneath PATH was opened, read or changed meanwhile. The exit status is the command's. */
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_WATCHES = 4096,
    BROKEN = 125
};

static int events;
static const char *watched[MOST_WATCHES];

static int watch(const char *path, const struct stat *status, int kind, struct FTW *position)
{
    (void)status;
    if (kind != FTW_D && position->level > 0)
        return 0;
    const int id = inotify_add_watch(events, path, IN_ALL_EVENTS & ~IN_CLOSE_NOWRITE);
    return id < 0 || id >= MOST_WATCHES || !(watched[id] = strdup(path));
}

int main(int argc, char **argv)
{
    _Alignas(struct inotify_event) char block[1 << 16];
    events = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (argc < 3 || events < 0 || nftw(argv[1], watch, 64, FTW_PHYS) != 0) {
        perror("witness");
        return BROKEN;
    }
    while (read(events, block, sizeof block) > 0)
        continue; /* our own walk */

    const pid_t pid = fork();
    if (pid == 0) {
        execvp(argv[2], argv + 2);
        _exit(BROKEN);
    }
    int status;
    if (pid < 0 || waitpid(pid, &status, 0) < 0)
        return BROKEN;
    const ssize_t size = read(events, block, sizeof block);
    for (ssize_t at = 0; at < size;) {
        const struct inotify_event *event = (const void *)(block + at);
        fprintf(stderr, "touched: %s%s%s\n", event->wd < 0 ? argv[1] : watched[event->wd], event->len ? "/" : "",
                event->len ? event->name : "");
        at += (ssize_t)(sizeof *event + event->len);
    }
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
