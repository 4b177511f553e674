/* Random images, written as real files into a folder that stands for "/". Each is built from a known command, so which
 * files it needs follows from how it was built and not from the code under test. SEED gives other images. */
#include "unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../fuzz/made_image.h"
#include "base/file.h"

#define SITE "/usr/lib/python3.11/site-packages"

enum {
    CASES = 100,
    GOOD = 86, /* the GPU's sm */
    BAD = 90
};

struct sample {
    const char *script;    /* that sh runs */
    const char *program;   /* a GPU program that the script names, or NULL */
    struct strings needed; /* without any of these files, the command fails or uses no GPU */
    bool uses_gpu;         /* it names GPU code itself */
    bool has_torch;
};

static unsigned short chance[3];

static unsigned below(size_t count)
{
    return (unsigned)((size_t)nrand48(chance) % count);
}

static unsigned some_sm(void)
{
    return below(4) ? GOOD : BAD;
}

static void put_package(const char *module, const char *requirement)
{
    put_text(format(SITE "/%s/__init__.py", module), "");
    put_text(format(SITE "/%s-1.0.dist-info/METADATA", module),
             requirement ? format("Requires-Dist: %s\n", requirement) : "");
}

static void put_torch(struct sample *sample)
{
    put_package("torch", NULL);
    put_text(SITE "/torch/version.py", below(5) ? "cuda = '12.1'" : "cuda = None");
    put_elf(SITE "/torch/lib/libtorch_cuda.so", some_sm(), NULL);
    sample->has_torch = true;
}

static void put_program(struct sample *sample)
{
    const bool linked = below(2);
    sample->uses_gpu = true;
    sample->script = sample->program = "/app/run";
    put_elf("/app/run", linked && below(2) ? 0 : some_sm(), linked ? "libown.so" : NULL);
    PUSH(sample->needed, "/app/run");
    if (linked) {
        put_elf("/usr/lib/libown.so", some_sm(), NULL);
        PUSH(sample->needed, "/usr/lib/libown.so");
    }
    if (below(2))
        put_text("/var/lib/dpkg/info/run.list", linked ? "/app/run\n/usr/lib/libown.so\n" : "/app/run\n");
}

static void put_python_program(struct sample *sample)
{
    const unsigned kind = below(5);
    const char *source = "import json";
    sample->uses_gpu = kind <= 3;
    if (kind <= 1) {
        put_torch(sample);
        put_package("model", "torch");
        source = kind ? "import model" : "import torch";
        PUSH(sample->needed, SITE "/torch/lib/libtorch_cuda.so");
    } else if (kind == 2) {
        put_package("solver", NULL);
        put_elf(SITE "/solver/_C.so", some_sm(), NULL);
        source = "import solver";
        PUSH(sample->needed, SITE "/solver/_C.so");
    } else if (kind == 3) {
        put_elf("/app/worker", some_sm(), NULL);
        source = "import subprocess\nsubprocess.run(['/app/worker'])";
        PUSH(sample->needed, "/app/worker");
    }
    put_text("/app/helper.py", source);
    put_text("/app/main.py", "import os, helper");
    PUSH(sample->needed, "/app/helper.py");
    PUSH(sample->needed, "/app/main.py");
    PUSH(sample->needed, "/usr/bin/python3.11");
    sample->script = "python3.11 /app/main.py";
}

/* A file that no command here uses. */
static void put_unused(struct sample *sample)
{
    const unsigned kind = below(7), number = below(1000000);
    if (kind == 0 && !sample->has_torch) {
        put_torch(sample);
    } else if (kind == 1) {
        put_package(format("spare%u", number), NULL);
        put_elf(format(SITE "/spare%u/_C.so", number), some_sm(), NULL);
    } else if (kind == 2) {
        put_elf(format("/opt/tool%u", number), some_sm(), NULL);
        put_text(format("/var/lib/dpkg/info/tool%u.list", number), format("/opt/tool%u\n", number));
    } else if (kind == 3) {
        put_elf(format("/opt/%u/libcublas.so.12", number), some_sm(), NULL);
    } else if (kind == 4 && !is_regular_file("/app/libggml-cuda.so")) {
        put_elf("/app/libggml-cuda.so", some_sm(), NULL);
    } else {
        put_elf(format(below(2) ? "/app/libspare%u.so" : "/srv/spare%u", number), some_sm(), NULL);
    }
}

static struct sample random_sample(void)
{
    static const char *const frames[] = {"%s", "exec env A=b %s", "mkdir /data && %s", "f() { %s; }; f"};
    struct sample sample = {0};
    closed_folder = NULL;
    image_empty();
    const struct strings tools = split("sh env mkdir supervisord python3.11", " ");
    EACH (tool, tools)
        put_elf(path_join("/usr/bin", *tool), 0, NULL);
    put_text("/var/lib/dpkg/info/base.list", format("/usr/bin/%s\n", join(tools, "\n/usr/bin/")));
    put_package("plain", NULL);
    if (!below(6))
        sample.script = "supervisord";
    else if (below(2))
        put_program(&sample);
    else
        put_python_program(&sample);
    sample.script = format(frames[below(COUNT(frames))], sample.script);
    PUSH(sample.needed, "/usr/bin/sh");
    for (unsigned count = below(3); count; count--)
        put_unused(&sample);
    return sample;
}

static enum outcome checked(const char *script)
{
    return judge(script, true).outcome;
}

static unsigned goodness(enum outcome outcome)
{
    static const unsigned ranks[] = {
        [OUTCOME_CANNOT_RUN] = 0, [OUTCOME_PARTLY] = 1, [OUTCOME_UNKNOWN] = 2, [OUTCOME_PTX] = 3, [OUTCOME_RUNS] = 4};
    return ranks[outcome];
}

static void expect(bool holds, const char *script, enum outcome before, const char *change, enum outcome after)
{
    if (!holds)
        print_error("%s: %s, and with %s: %s. The image is in %s\n", script, outcome_name(before), change,
                    outcome_name(after), inside(""));
    if (!holds)
        exit(EXIT_FAILURE); /* so that the image stays as it is */
}

/* Where the command is seen to use none of the image's GPU code, a new file may be the one that it is for. */
TEST(adding_a_file_that_nothing_uses_never_improves_the_outcome)
{
    unsigned failing = 0;
    for (unsigned i = 0; i < CASES; i++) {
        struct sample sample = random_sample();
        const enum outcome before = checked(sample.script);
        const bool seen = sample.uses_gpu;
        put_unused(&sample);
        const enum outcome after = checked(sample.script);
        expect(seen ? goodness(after) <= goodness(before) : after != OUTCOME_RUNS, sample.script, before,
               "an unused file", after);
        failing += seen && before == OUTCOME_CANNOT_RUN;
    }
    assert_true(failing > CASES / 20);
}

TEST(removing_a_needed_file_never_leaves_runs)
{
    unsigned running = 0;
    for (unsigned i = 0; i < CASES; i++) {
        const struct sample sample = random_sample();
        const enum outcome before = checked(sample.script);
        const char *path = sample.needed.items[below(sample.needed.count)];
        assert_int_equal(unlink(inside(path)), 0);
        const enum outcome after = checked(sample.script);
        expect(after != OUTCOME_RUNS, sample.script, before, format("no %s", path), after);
        running += before == OUTCOME_RUNS;
    }
    assert_true(running > CASES / 5);
}

static const char *repeated(const char *text, unsigned count)
{
    struct strings copies = {0};
    while (copies.count < count)
        PUSH(copies, text);
    return join(copies, "");
}

/* Gives the script to run. */
static const char *hit_a_limit(const char *script)
{
    static const char *const folders[] = {"/", "/app", "/usr", "/usr/lib", SITE};
    put_elf("/app/plain", 0, NULL);
    switch (below(7)) {
    case 0:
        closed_folder = folders[below(COUNT(folders))];
        return script;
    case 1:
        put_text(format("%s/file", repeated("/d", 140)), "");
        return script;
    case 2:
        return format("%s mkdir /x; %s", repeated("env ", 17), script);
    case 3:
        return format("(%s); %s true", script, repeated("{ ", 60));
    case 4:
        return format("(%s); %s", script, repeated("/app/plain; ", 40));
    case 5:
        return format("export LD_LIBRARY_PATH=%s; %s", repeated("/x:", 300), script);
    default:
        return format("(%s); eval \"$(mkdir)\"", script);
    }
}

TEST(no_limit_or_unreadable_folder_leads_to_runs)
{
    for (unsigned i = 0; i < CASES; i++) {
        const struct sample sample = random_sample();
        const enum outcome before = checked(sample.script);
        const char *script = hit_a_limit(sample.script);
        const enum outcome after = checked(script);
        expect(after != OUTCOME_RUNS, script, before, or_else(closed_folder, "a limit"), after);
    }
}

TEST(no_name_of_a_program_leads_to_runs)
{
    const struct strings names =
        split("sort sleep env tini bash python3 pip conda nvidia-smi docker-init ldconfig true "
              "which nvidia_entrypoint.sh libcublas.so.12 run.txt",
              " ");
    unsigned failing = 0;
    for (unsigned i = 0; i < 2 * CASES; i++) {
        const struct sample sample = random_sample();
        if (!sample.program)
            continue;
        put_elf("/opt/good", GOOD, NULL);
        const enum outcome before = checked("/opt/good; /app/run /opt/good");
        const char *path = path_join(below(2) ? "/app" : "/usr/bin", names.items[below(names.count)]);
        assert_int_equal(rename(inside(sample.program), inside(path)), 0);
        const enum outcome after = checked(format("/opt/good; %s /opt/good", path));
        expect(after != OUTCOME_RUNS || before == OUTCOME_RUNS, path, before, "that name", after);
        failing += before == OUTCOME_CANNOT_RUN;
    }
    assert_true(failing > CASES / 20);
}

TEST(a_start_never_contradicts_check)
{
    unsigned refused = 0;
    for (unsigned i = 0; i < CASES; i++) {
        const struct sample sample = random_sample();
        if (!below(4))
            unlink(inside(sample.needed.items[below(sample.needed.count)]));
        const struct verdict start = judge(sample.script, false), check = judge(sample.script, true);
        const bool agrees = start.outcome != OUTCOME_RUNS &&
                            (start.outcome != OUTCOME_CANNOT_RUN || check.outcome == OUTCOME_CANNOT_RUN) &&
                            (!findings_refuse(start.findings) || findings_refuse(check.findings)) &&
                            (check.outcome != OUTCOME_RUNS || !findings_refuse(start.findings));
        expect(agrees, sample.script, check.outcome, "a start", start.outcome);
        refused += findings_refuse(start.findings);
    }
    assert_true(refused > 0);
}

static int begin(__attribute__((unused)) void **state)
{
    const unsigned long seed = strtoul(or_else(getenv("SEED"), "1"), NULL, 10);
    printf("# SEED=%lu\n", seed);
    chance[1] = (unsigned short)seed;
    image_begin();
    return 0;
}

static int end(__attribute__((unused)) void **state)
{
    image_end();
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(adding_a_file_that_nothing_uses_never_improves_the_outcome),
                                       cmocka_unit_test(removing_a_needed_file_never_leaves_runs),
                                       cmocka_unit_test(no_limit_or_unreadable_folder_leads_to_runs),
                                       cmocka_unit_test(no_name_of_a_program_leads_to_runs),
                                       cmocka_unit_test(a_start_never_contradicts_check)};
    return cmocka_run_group_tests(tests, begin, end);
}
