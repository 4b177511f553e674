/* stopwatch RUNS COMMAND... [-- COMMAND...]...: runs the commands in turn, RUNS times after one warm-up, and prints for
 * each its median milliseconds and the peak resident KiB of its largest process. */
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    MOST_COMMANDS = 8,
    MOST_RUNS = 2000
};

struct command {
    char **words;
    double times[MOST_RUNS];
    long peak_kib;
};

static double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static double time_once(struct command *command)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t pid;
    int status;
    struct rusage usage;
    const double start = now_ms();
    if (posix_spawnp(&pid, command->words[0], &actions, NULL, command->words, environ) != 0 ||
        wait4(pid, &status, 0, &usage) != pid || status != 0) {
        fprintf(stderr, "stopwatch: %s failed\n", command->words[0]);
        exit(1);
    }
    const double taken = now_ms() - start;
    command->peak_kib = usage.ru_maxrss > command->peak_kib ? usage.ru_maxrss : command->peak_kib;
    posix_spawn_file_actions_destroy(&actions);
    return taken;
}

static int compare_times(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv)
{
    static struct command commands[MOST_COMMANDS];
    const size_t runs = argc > 2 ? strtoul(argv[1], NULL, 10) : 0;
    if (runs < 1 || runs > MOST_RUNS)
        return 2;
    size_t count = 0;
    commands[count++].words = argv + 2;
    for (int i = 3; i + 1 < argc && count < MOST_COMMANDS; i++) {
        if (strcmp(argv[i], "--") == 0) {
            argv[i] = NULL;
            commands[count++].words = argv + ++i;
        }
    }
    for (size_t run = 0; run <= runs; run++)
        for (size_t i = 0; i < count; i++)
            commands[i].times[run ? run - 1 : 0] = time_once(&commands[i]);
    for (size_t i = 0; i < count; i++) {
        qsort(commands[i].times, runs, sizeof *commands[i].times, compare_times);
        printf("%.2f %ld\n", commands[i].times[runs / 2], commands[i].peak_kib);
    }
    return 0;
}
