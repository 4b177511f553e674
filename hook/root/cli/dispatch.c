#include "root/cli/dispatch.h"

#include <fcntl.h>
#include <getopt.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "root/route/programs.h"

/* The linker gathers every COMMAND between these. */
extern const struct command *const __start_commands[], *const __stop_commands[];
#define EACH_COMMAND(item) for (const struct command *const *item = __start_commands; item < __stop_commands; item++)

static struct {
    handover *run; /* NULL in the program that has every command */
    char **argv;
} other_program;

static void list_commands(bool for_engines)
{
    EACH_COMMAND (command)
        if (!starts_with((*command)->name, NVIDIA_PREFIX) && (*command)->for_engines == for_engines)
            printf("  %-11s%s\n", (*command)->name, (*command)->summary);
}

static enum status print_help(void)
{
    if (other_program.run)
        return other_program.run(other_program.argv);
    puts("Gives a container the host's GPUs, or says why it cannot.\n\n"
         "usage: gpu-hook COMMAND [OPTIONS]\n\n"
         "To begin:\n"
         "    sudo gpu-hook setup docker    set up an engine, once\n"
         "    sudo gpu-hook doctor          find out what is wrong\n"
         "    gpu-hook check IMAGE          see whether an image will run here\n\n"
         "Commands:");
    list_commands(false);
    puts("\nContainer engines run these, once `gpu-hook setup` has told them to:");
    list_commands(true);
    puts("\n`gpu-hook COMMAND --help` lists a command's options, and `man gpu-hook-COMMAND` has examples.\n"
         "`gpu-hook --version` prints the version.\n"
         "Exit status: 0 fine, 1 refused or a problem found, 2 wrong usage, 3 could not do the work.");
    return STATUS_OK;
}

static enum status print_command_help(const struct command *command)
{
    printf("usage: %s%s [OPTIONS] %s\n\n%s\n\n", starts_with(command->name, NVIDIA_PREFIX) ? "" : "gpu-hook ",
           command->name, command->operands, command->summary);
    for (const struct option_spec *option = command->options; option && option->name; option++)
        printf("  %-18s  %s\n", format("--%s %s", option->name, or_else(option->value, "")), option->help);
    return STATUS_OK;
}

static enum status print_version(void)
{
    puts("gpu-hook " PROGRAM_VERSION);
    return STATUS_OK;
}

static const struct command *command_named(const char *name)
{
    EACH_COMMAND (command)
        if (equal(name, (*command)->name) || equal_nocase(name, (*command)->alias))
            return *command;
    return NULL;
}

/* For getopt_long, which then gives an option's letter or, where it has none, a number past all letters. */
static const struct option *getopt_table(const struct command *command, const char **letters)
{
    LIST(struct option) table = {0};
    *letters = command->run ? ":h" : "+:h"; /* the plus stops at the subcommand */
    for (const struct option_spec *option = command->options; option && option->name; option++) {
        int takes = no_argument;
        if (option->value)
            takes = *option->value == '[' ? optional_argument : required_argument;
        PUSH(table, {.name = option->name,
                     .has_arg = takes,
                     .val = option->letter ? option->letter : UCHAR_MAX + (int)table.count});
        if (option->letter)
            *letters = format("%s%c%.*s", *letters, option->letter, takes, "::");
    }
    PUSH(table, {.name = "help", .has_arg = no_argument, .flag = NULL, .val = 'h'});
    PUSH(table, {0});
    return table.items;
}

/* Why getopt_long gave `found`, which is no option's. */
static const char *option_problem(int found, const char *letters, char *const *argv)
{
    /* Within a word such as -runtime, getopt has not yet moved on. */
    if (optopt > 0 && optopt < UCHAR_MAX && !strchr(letters, optopt))
        return format("unknown option -%c; a long one starts with --", optopt);
    return format(found == ':' ? "%s needs a value" : "unknown option %s", argv[optind - 1]);
}

/* NOLINTNEXTLINE(misc-no-recursion): once for each word of a command's name */
static enum status run(const struct command *command, int argc, char **argv, struct strings options)
{
    struct invocation invocation = {.command = command, .options = options};
    const char *letters, *problem = NULL;
    const struct option *table = getopt_table(command, &letters);
    if (command->takes_raw_arguments && argc == 2 && (equal(argv[1], "--help") || equal(argv[1], "-h")))
        return print_command_help(command);
    /* 0 makes getopt begin afresh. Raw arguments do not pass through getopt, and begin after the command's name. */
    optind = command->takes_raw_arguments ? 1 : 0;
    for (int found; !command->takes_raw_arguments && (found = getopt_long(argc, argv, letters, table, NULL)) != -1;) {
        const struct option *option = table;
        while (option->name && option->val != found)
            option++;
        if (!option->name)
            problem = or_else(problem, option_problem(found, letters, argv));
        else if (found == 'h' && !problem)
            return print_command_help(command);
        else if (equal(option->name, "version") && !problem)
            return print_version();
        else
            PUSH(invocation.options, format("%s=%s", option->name, or_else(optarg, "")));
    }
    if (command->prepare)
        command->prepare(&invocation);
    if (problem)
        return command_misused(command, problem);
    if (!command->run) {
        const char *name = format("%s %s", command->name, optind < argc ? argv[optind] : "with no command");
        const struct command *subcommand = command_named(name);
        if (!subcommand && other_program.run)
            return other_program.run(other_program.argv);
        if (!subcommand)
            return command_misused(command, format("%s is not provided. %s", name, command->summary));
        return run(subcommand, argc - optind, argv + optind, invocation.options);
    }
    for (int i = optind; i < argc; i++)
        PUSH(invocation.operands, argv[i]);
    if (invocation.operands.count < command->fewest_operands)
        return command_misused(command, format("%s needs %s", command->name, command->operands));
    if (invocation.operands.count > command->most_operands)
        return command_misused(command,
                               format("unexpected argument %s", invocation.operands.items[command->most_operands]));
    return command->run(&invocation);
}

enum status command_run(struct strings words)
{
    const char *name = words.count ? words.items[0] : NULL;
    if (!name)
        return command_misused(NULL, "no command is given");
    if (equal(name, "help") && words.count > 1 && command_named(words.items[1]))
        return print_command_help(command_named(words.items[1]));
    if (equal(name, "--help") || equal(name, "-h") || equal(name, "help"))
        return print_help();
    if (equal(name, "--version"))
        return print_version();
    const struct command *command = command_named(name);
    if (!command && other_program.run)
        return other_program.run(other_program.argv);
    if (!command)
        return command_misused(NULL, format("unknown command %s", name));
    return run(command, (int)words.count, (char **)words.items, (struct strings){0});
}

/* Under the name that Docker looks for, the arguments are NVIDIA's: [-config FILE] [-debug] [-version] STAGE. */
static enum status run_as_nvidia_hook(int argc, char **argv)
{
    static const struct option table[] = {{.name = "config", .has_arg = required_argument, .flag = NULL, .val = 0},
                                          {.name = "debug", .has_arg = optional_argument, .flag = NULL, .val = 0},
                                          {.name = "version", .has_arg = no_argument, .flag = NULL, .val = 'v'},
                                          {0}};
    for (int found; (found = getopt_long_only(argc, argv, "+:", table, NULL)) != -1;) {
        if (found == 'v')
            return print_version();
        if (found != 0)
            return command_misused(NULL, format("unknown option %s", argv[optind - 1]));
    }
    char **stage = argv + optind;
    if (equal(*stage, "poststart") || equal(*stage, "poststop"))
        return STATUS_OK;
    if (!equal(*stage, "prestart"))
        return command_misused(NULL, "as " NVIDIA_HOOK ", the command is prestart, poststart or poststop");
    return command_run(split("prestart", " "));
}

/* Engines and launchers take a program's path and no arguments, so the name of a link says what is meant. NVIDIA's
 * runtime also goes by names such as nvidia-container-runtime.cdi. */
static enum status run_by_name(int argc, char **argv)
{
    const char *name = argc ? path_name(argv[0]) : "";
    if (equal(name, NVIDIA_HOOK))
        return run_as_nvidia_hook(argc, argv);
    struct strings words = {0};
    const char *runtime = equal(name, NVIDIA_RUNTIME ".crun") ? "crun" : after(name, WRAPPER_PREFIX);
    const bool names_runtime = runtime && has_word("runc crun " GVISOR_PROGRAM, runtime);
    if (names_runtime || starts_with(name, NVIDIA_RUNTIME))
        PUSH(words, "runtime");
    else if (starts_with(name, NVIDIA_PREFIX))
        PUSH(words, name);
    if (names_runtime)
        PUSH(words, format("--runtime=%s", runtime));
    for (int i = 1; i < argc; i++)
        PUSH(words, argv[i]);
    return command_run(words);
}

enum status dispatch(int argc, char **argv, handover *hand_over)
{
    other_program.run = hand_over;
    other_program.argv = argv;
    /* Were a standard stream closed, the next file opened would take its place and receive our messages. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            return STATUS_FAILED;
    signal(SIGCHLD, SIG_DFL);
    const enum status status = run_by_name(argc, argv);
    struct error error;
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    error_set(&error, true, "cannot write the output");
    return command_failed(&error);
}
