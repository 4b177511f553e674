/* old-kernel COMMAND...: runs it, and all that it starts, with every system call newer than Linux 4.18 missing. */
#include <errno.h>
#include <seccomp.h>
#include <stdio.h>
#include <unistd.h>

/* Since Linux 5.1, new calls take their numbers from 424 up on every processor. */
enum {
    FIRST_NEW_CALL = 424,
    LAST_NEW_CALL = 511
};

int main(int argc, char **argv)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    int result = argc < 2 || !filter ? -EINVAL : seccomp_attr_set(filter, SCMP_FLTATR_CTL_NNP, 0);
    for (int call = FIRST_NEW_CALL; !result && call <= LAST_NEW_CALL; call++)
        result = seccomp_rule_add_exact(filter, SCMP_ACT_ERRNO(ENOSYS), call, 0);
    /* 4.18 has statx, but without its newer fields. The C library's stand-in for a missing one gives just that. */
    result = result ? result : seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(statx), 0);
    result = result ? result : seccomp_load(filter);
    errno = -result;
    if (!result)
        execvp(argv[1], argv + 1);
    perror("old-kernel");
    return 1;
}
