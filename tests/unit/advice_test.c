/* Every fix is read as a user would read it, applied, and the image judged again: for each build, on each GPU, under
 * each driver, and on fleets of those. What a package or an nvcc holds is written out here, apart from the product's
 * tables. */
#include "unit.h"

#include <stdio.h>
#include <string.h>

#include "base/version.h"
#include "confined/verdict/cuda_choice.h"
#include "confined/verdict/judges/declare.h"
#include "confined/verdict/sm.h"
#include "confined/verdict/verdict.h"
#include "model/cuda.h"
#include "root/grant/grant.h"
#include "root/request/read.h"

struct build_facts {
    const char *kind, *cuda, *targets; /* a target is as GPU_HOOK_SM has it, or gfxN */
    const char *isa;
    bool zstd;
    const char *cudnn;
};

enum {
    MOST_HOSTS = 3
};

struct world {
    struct build_facts build;
    struct machine {
        const char *gpus, *driver; /* no driver for AMD's; no GPUs when there is no such host */
    } hosts[MOST_HOSTS];
    bool arm, conda;
    const char *python;
    struct strings env;
};

#define EACH_HOST(host, world)                                                                                         \
    EACH_IN_ARRAY (host, (world).hosts)                                                                                \
        if (host->gpus)

/* The first whose words are in the command. Its cuDNN is the one that the installer takes when left to itself. */
static const struct package {
    const char *words, *pythons;
    struct build_facts x86;
    const char *arm_targets; /* NULL when there is no build for arm64 */
} packages[] = {
    {"torch==2.10.0+cu130 --index-url https://download.pytorch.org/whl/cu130",
     "3.10 3.12 3.14",
     {"torch", "13.0", "7.5 8.0 8.6 9.0 10.0 12.0", NULL, true, "9.15"},
     "8.0 9.0 10.0 11.0 12.0"},
    {"torch==2.10.0+cu128 --index-url https://download.pytorch.org/whl/cu128",
     "3.10 3.12 3.14",
     {"torch", "12.8", "7.0 7.5 8.0 8.6 9.0 10.0 12.0", .cudnn = "9.10"}},
    {"torch==2.10.0+cu126 --index-url https://download.pytorch.org/whl/cu126",
     "3.10 3.12 3.14",
     {"torch", "12.6", "5.0 6.0 7.0 7.5 8.0 8.6 9.0", .cudnn = "9.10"},
     "8.0 9.0"},
    {"torch==2.8.0+cu128", "3.9 3.10 3.12", {"torch", "12.8", "7.0 7.5 8.0 8.6 9.0 10.0 12.0", .cudnn = "9.10"}},
    {"torch==2.8.0+cu126", "3.9 3.10 3.12", {"torch", "12.6", "5.0 6.0 7.0 7.5 8.0 8.6 9.0", .cudnn = "9.10"}},
    {"torch==2.7.1+cu118", "3.9 3.10 3.12", {"torch", "11.8", "5.0 6.0 7.0 7.5 8.0 8.6 9.0", .cudnn = "9.1"}},
    {"torch==2.4.1+cu118", "3.8 3.9 3.10 3.12", {"torch", "11.8", "5.0 6.0 7.0 7.5 8.0 8.6 9.0", .cudnn = "9.1"}},
    {"torch==1.13.1+cu117", "3.7 3.8 3.9 3.10", {"torch", "11.7", "3.7 5.0 6.0 7.0 7.5 8.0 8.6", .cudnn = "8.5"}},
    {"torch==1.12.1+cu102", "3.7 3.8 3.9 3.10", {"torch", "10.2", "3.7 5.0 6.0 7.0", .cudnn = "7.6"}},
    {"pytorch=2.10.0=cuda129",
     "3.10 3.12 3.14",
     {"torch", "12.9", "5.0 6.0 7.0 7.5 8.0 9.0 10.0 12.0", .cudnn = "9.20"}},
    {"pytorch=2.5.1=cuda126", "3.9 3.10 3.12", {"torch", "12.6", "5.0 6.0 7.0 7.5 8.0 9.0", .cudnn = "9.20"}},
    {"pytorch=2.5.1=cuda118", "3.9 3.10 3.12", {"torch", "11.8", "3.5 5.0 6.0 7.0 7.5 8.0", .cudnn = "9.10"}},
    {"pytorch=2.3.1=cuda118", "3.8 3.9 3.10 3.12", {"torch", "11.8", "3.5 5.0 6.0 7.0 7.5 8.0", .cudnn = "8.9"}},
    {"pytorch=1.11.0=cuda112", "3.7 3.8 3.9 3.10", {"torch", "11.2", "3.5 5.0 6.0 7.0 7.5 8.0", .cudnn = "8.9"}},
    {"tensorflow[and-cuda]==2.18", "3.9 3.10 3.12", {"tensorflow", "12.5", "6.0 7.0 8.0 8.9 9.0", .cudnn = "9.3"}},
    {"tensorflow[and-cuda]==2.14", "3.9 3.10", {"tensorflow", "11.8", "3.5 5.0 6.0 7.0 7.5 8.0", .cudnn = "8.7"}},
    {"jax[cuda13]==0.10",
     "3.11 3.12 3.14",
     {"jaxlib", "13", "7.5 8.0 9.0 10.0 11.0 12.0", .cudnn = "9.20"},
     "7.5 8.0 9.0 10.0 11.0 12.0"},
    {"jax[cuda12]==0.10",
     "3.11 3.12 3.14",
     {"jaxlib", "12", "5.0 6.0 7.0 8.0 9.0 10.0 12.0", .cudnn = "9.20"},
     "5.0 6.0 7.0 8.0 9.0 10.0 12.0"},
    {"jax[cuda12]==0.6",
     "3.10 3.12",
     {"jaxlib", "12", "5.0 6.0 7.0 8.0 9.0 10.0 12.0", .cudnn = "9.20"},
     "5.0 6.0 7.0 8.0 9.0 10.0 12.0"},
    {"jax[cuda11_pip]==0.4.25", "3.9 3.10", {"jaxlib", "11", "5.0 6.0 7.0 8.0 9.0", .cudnn = "8.9"}},
    {"jaxlib=0.10.2=cuda129", "3.12 3.14", {"jaxlib", "12", "6.0 7.0 7.5 8.0 9.0 10.0 12.0", .cudnn = "9.20"}},
    {"onnxruntime-gpu==1.22", "3.10 3.12", {"onnxruntime", "12", "7.5 8.0", .cudnn = "9.20"}},
    {"onnxruntime-gpu==1.17", "3.8 3.9 3.10 3.12", {"onnxruntime", "11", "6.0 7.0 7.5 8.0", .cudnn = "8.9"}},
    {"onnxruntime=1.30", "3.12 3.14", {"onnxruntime", "12", "7.0 7.5 8.0 8.6 8.9 9.0a 10.0a 12.0a", .cudnn = "9.20"}},
    {"onnxruntime=1.22", "3.10 3.12", {"onnxruntime", "12", "5.0 6.0 7.0 8.0 9.0", .cudnn = "9.20"}},
    {"cupy-cuda13x", "3.9 3.10 3.12 3.14", {"cupy", "13"}, ""},
    {"cupy-cuda12x", "3.7 3.8 3.9 3.10 3.12 3.14", {"cupy", "12"}, ""},
    {"cupy-cuda11x", "3.7 3.8 3.9 3.10 3.12", {"cupy", "11"}, ""},
    {"cupy-cuda102", "3.7 3.8 3.9 3.10", {"cupy", "10.2"}, ""},
    {"cupy cuda-version=13", "3.10 3.12 3.14", {"cupy", "13.2"}},
    {"cupy cuda-version=12.9", "3.9 3.10 3.12", {"cupy", "12.9"}},
    {"cupy cuda-version=11.8", "3.8 3.9 3.10 3.12 3.14", {"cupy", "11.8"}},
};

/* What `nvcc --list-gpu-arch` prints from each of these releases on. */
static const struct {
    const char *from, *sms;
} compilers[] = {
    {"13.4", "75 80 86 87 89 90 100 103 107 110 120 121"},
    {"13.0", "75 80 86 87 89 90 100 103 110 120 121"},
    {"12.9", "50 52 53 60 61 62 70 72 75 80 86 87 89 90 100 101 103 120 121"},
    {"12.8", "50 52 53 60 61 62 70 72 75 80 86 87 89 90 100 101 120"},
    {"12.0", "50 52 53 60 61 62 70 72 75 80 86 87 89 90"},
    {"11.8", "35 37 50 52 53 60 61 62 70 72 75 80 86 87 89 90"},
    {"11.4", "35 37 50 52 53 60 61 62 70 72 75 80 86 87"},
    {"11.1", "35 37 50 52 53 60 61 62 70 72 75 80 86"},
    {"11.0", "35 37 50 52 53 60 61 62 70 72 75 80"},
    {"10.0", "30 35 37 50 52 53 60 61 62 70 72 75"},
    {"9.1", "30 35 37 50 52 53 60 61 62 70 72"},
    {"9.0", "30 35 37 50 52 53 60 61 62 70"},
};

static const struct build_facts builds[] = {
    {"program", "12", "sm_86 sm_89 sm_120a sm_121a compute_80", "8.8", true},
    {"program", "13", "compute_75 compute_90", "9.0", true},
    {"program", "12", "sm_61 sm_70 compute_50", "8.4"},
    {"program", "10.2", "sm_35 sm_60"},
    {"torch", "13.0", "sm_75 sm_80 sm_90 sm_100f sm_120"},
    {"torch", "11.8", "sm_50 sm_80 compute_86", "7.8"},
    {"jaxlib", "12", "sm_60 sm_70 sm_80 sm_90", .cudnn = "9.19"},
    {"tensorflow", "12.5", "sm_60 sm_80 compute_90", "8.5"},
    {"onnxruntime", "12", "sm_75 sm_90a"},
    {"cupy", "13"},
};

static const char *const drivers[] = {"440.33", "470.256.02", "535.261.03", "550.54.14",
                                      "570.26", "580.65.06",  "615.10"};
static size_t applied;

static struct inspection inspection_of(const struct world *world)
{
    const struct build_facts *build = &world->build;
    const bool framework = !equal(build->kind, "program"), rocm = starts_with(build->targets, "gfx");
    struct component component = {build->kind,
                                  "/it",
                                  .membership = {"/it", "/it", "it", framework ? build->kind : NULL, .use = USE_SURE},
                                  .build = rocm ? BUILD_ROCM : BUILD_CUDA,
                                  .cuda = build->cuda,
                                  .amd.present = rocm};
    struct sm_targets targets = {0};
    const struct strings names = split(rocm ? build->targets : NULL, " ");
    if (build->cudnn)
        component.cudnn = (struct cudnn_need){format("%u", version_field(build->cudnn, 0)), build->cudnn};
    EACH (name, names)
        offload_add_target(*name, &component.amd);
    if (!rocm && build->targets && *build->targets)
        assert_true(sm_targets_parse(build->targets, &targets, &(struct error){0}));
    EACH (target, targets)
        PUSH(component.kernels.targets,
             {target->sm, target->suffix, target->ptx ? build->isa : NULL, build->zstd, true});
    component.kernels.real = targets.count;
    component.kernels.fatbins = targets.count ? 1 : 0;
    if (equal(build->kind, "cupy"))
        PUSH(component.compilers,
             {.name = "NVRTC", .cuda = build->cuda, .output = OUTPUT_CUBIN, .newer = NEWER_GETS_PTX});
    struct inspection inspection = {.arm = world->arm};
    PUSH(inspection.components, component);
    return inspection;
}

static struct host host_of(const struct machine *machine)
{
    struct host host = {0};
    const struct strings gpus = split(machine->gpus, " ");
    assert_true(machine->driver ? host_assume(gpus, machine->driver, NULL, &host, &(struct error){0})
                                : host_assume_amd(gpus, &host, &(struct error){0}));
    return host;
}

/* A fix needs the whole fleet, and an outcome does not. */
static struct verdict judge(const struct world *world, const struct machine *machine, bool with_fleet)
{
    struct container container = {.id = "test"};
    PUSH(container.env, "NVIDIA_VISIBLE_DEVICES=all");
    EACH (variable, world->env)
        PUSH(container.env, *variable);
    const struct request request = request_read(&container, &settings_default);
    const struct host host = host_of(machine);
    const struct grant grant = grant_make(&request, &host);
    const struct inspection inspection = inspection_of(world);
    struct situation situation = {&request, &host, &(struct image){0}, &inspection};
    PUSH(situation.installers, {"/it", world->conda ? "conda" : NULL, "pip", "", world->python});
    EACH_HOST(other, *world)
    {
        const struct host others = with_fleet && world->hosts[1].gpus ? host_of(other) : (struct host){0};
        fleet_add(&situation.fleet, &others.driver, others.devices);
    }
    return verdict_reach(&situation, &grant);
}

static void expect(bool holds, const struct world *world, const char *fix, const char *what)
{
    if (holds)
        return;
    struct strings hosts = {0};
    EACH_HOST(host, *world)
    PUSH(hosts, format("%s under %s", host->gpus, or_else(host->driver, "-")));
    print_error("%s for CUDA %s (%s) on %s, after \"%s\": %s\n", world->build.kind, or_else(world->build.cuda, "-"),
                or_else(world->build.targets, "-"), join(hosts, "; "), fix, what);
    assert_true(holds);
}

static void expect_to_run(const struct world *world, const char *fix)
{
    applied++;
    EACH_HOST(host, *world)
    {
        const struct verdict verdict = judge(world, host, false);
        expect(!findings_refuse(verdict.findings) &&
                   (verdict.outcome == OUTCOME_RUNS || verdict.outcome == OUTCOME_PTX),
               world, fix, verdict.findings.count ? verdict.findings.items->summary : outcome_name(verdict.outcome));
    }
}

static const char *version_after(const char *text, const char *marker)
{
    const char *found = strstr(text, marker);
    return found ? version_at(found + strlen(marker)) : NULL;
}

static const char *rest_after(const char *text, const char *marker)
{
    return after(strstr(text, marker), marker);
}

static struct strings sms_in(const char *text)
{
    return values_after(split(text, " ,"), "sm_");
}

/* With each CUDA of the range that it names. Any PTX is that release's, and zstd stays unless it says otherwise. */
static void apply_build(struct world world, const char *fix)
{
    const char *first = version_after(fix, "with CUDA ");
    const char *last = or_else(version_after(fix, format("with CUDA %s to ", first)), first);
    const char *value = rest_after(fix, "='");
    const char *list = value ? copy_part(value, strcspn(value, "'")) : format("sm_%s", join(sms_in(fix), " sm_"));
    const bool zstd = value && world.build.zstd && !strstr(fix, "without nvcc's --compress-mode");
    struct sm_targets targets = {0};
    expect(first && sm_targets_parse(list, &targets, &(struct error){0}), &world, fix, "it names no CUDA or targets");
    EACH (release, cuda_releases) {
        if (version_compare(release->version, first) < 0 || version_compare(release->version, last) > 0)
            continue;
        size_t row = 0;
        while (version_compare(compilers[row].from, release->version) > 0)
            row++;
        EACH (target, targets)
            expect(has_word(compilers[row].sms, format("%u", target->sm)), &world, fix,
                   format("nvcc %s does not know sm_%u", release->version, target->sm));
        world.build = (struct build_facts){world.build.kind, release->version, list, release->ptx_isa,
                                           zstd && version_compare(release->version, "12.8") >= 0};
        expect_to_run(&world, fix);
    }
}

/* NOLINTBEGIN(misc-no-recursion): a fix may have a second step after its first */
static void apply(struct world world, const char *fix);

/* `hosts` is as "driver 470 or driver 535 for sm_100 and sm_120", or NULL for all. */
static bool is_named(const char *hosts, const struct machine *host)
{
    const char *own = hosts ? rest_after(hosts, format("driver %u", version_field(host->driver, 0))) : NULL;
    if (!own || !starts_with(own, " for "))
        return !hosts || own;
    const char *next = strstr(own, " or ");
    return strings_contain(sms_in(copy_part(own, next ? (size_t)(next - own) : SIZE_MAX)), host->gpus);
}

/* With the oldest and the newest driver of the range that it names, and then whatever else it says. */
static void apply_driver(const struct world *world, const char *fix)
{
    const char *then = rest_after(fix, ", and ");
    const char *own = copy_part(fix, then ? (size_t)(then - fix) : SIZE_MAX);
    const char *ends[] = {version_after(own, "driver "), or_else(version_after(own, "up to branch "), "615")};
    EACH_IN_ARRAY (driver, ends) {
        struct world upgraded = *world;
        EACH_HOST(host, upgraded)
        if (is_named(rest_after(own, "on the hosts that have "), host))
            host->driver = *driver;
        apply(upgraded, or_else(then, ""));
    }
}

static bool has_all(const char *text, const char *words)
{
    const struct strings list = split(words, " ");
    EACH (word, list)
        if (!strstr(text, *word))
            return false;
    return true;
}

static void apply_package(struct world world, const char *fix)
{
    const bool arm =
        world.arm || has_word("53 62 72 87 101 110 121", last_of(split(or_else(world.hosts->gpus, "-"), " ")));
    const char *python =
        or_else(version_after(fix, "move to Python "), or_else(version_after(fix, "'python>="), world.python));
    const bool by_conda = strstr(fix, "conda install -c conda-forge ");
    expect(by_conda || strstr(fix, "pip install "), &world, fix, "it has no command");
    expect(by_conda == world.conda || strstr(fix, by_conda ? "move to conda" : "conda's package"), &world, fix,
           "that is another installer");
    EACH_IN_ARRAY (package, packages) {
        if (!has_all(fix, package->words))
            continue;
        expect(!arm || package->arm_targets, &world, fix, "it does not exist for arm64");
        expect(!python || has_word(package->pythons, python), &world, fix, "it does not exist for that Python");
        world.build = package->x86;
        world.build.targets = arm ? package->arm_targets : world.build.targets;
        if (strstr(fix, "cudnn<9.11") || strstr(fix, "cudnn-cu12==9.10"))
            world.build.cudnn = "9.10";
        expect_to_run(&world, fix);
        return;
    }
    expect(false, &world, fix, "there is no such package");
}

static struct strings environment(const char *variable)
{
    return split(variable, " ");
}

static struct world without_gpus(struct world world, struct strings sms)
{
    EACH_HOST(host, world)
    {
        const struct strings all = split(host->gpus, " ");
        struct strings kept = {0};
        EACH (sm, all)
            if (!strings_contain(sms, *sm))
                PUSH(kept, *sm);
        host->gpus = kept.count ? join(kept, " ") : NULL;
    }
    return world;
}

static void apply(struct world world, const char *fix)
{
    const char *rest = or_else(after(fix, "unset HSA_OVERRIDE_GFX_VERSION"), after(fix, "unset CUDA_DISABLE_PTX_JIT"));
    if (rest) {
        world.env = (struct strings){0};
        fix = or_else(after(rest, ", and "), "");
    }
    const char *apart = strstr(fix, "; keep a separate image for ");
    if (apart) {
        world = without_gpus(world, sms_in(apart));
        fix = copy_part(fix, (size_t)(apart - fix));
    }
    if (!*fix) {
        expect_to_run(&world, "no more");
    } else if (starts_with(fix, "install driver ")) {
        apply_driver(&world, fix);
    } else if (starts_with(fix, "upgrade to a JetPack")) {
        world.hosts->driver = cuda_release_named(version_after(fix, "CUDA "))->driver;
        apply(world, or_else(rest_after(fix, ", and "), ""));
    } else if (starts_with(fix, "install NVIDIA's") && strstr(fix, "for this JetPack")) {
        expect(has_word("53 62 72 87 101 110", world.hosts->gpus), &world, fix, "it is no Jetson");
    } else if (starts_with(fix, "install cuDNN ")) {
        world.build.cudnn = version_after(fix, "cuDNN ");
        expect_to_run(&world, fix);
    } else if (strstr(fix, "run `")) {
        apply_package(world, fix);
    } else if (starts_with(fix, "use a build of it for gfx")) {
        world.build.targets = format("%s %s", world.build.targets, strstr(fix, "gfx"));
        expect_to_run(&world, fix);
    } else if (starts_with(fix, "use a build of ") || starts_with(fix, "rebuild ")) {
        apply_build(world, fix);
    } else if (starts_with(fix, "set HSA_OVERRIDE_GFX_VERSION=")) {
        world.env = environment(format("HSA_OVERRIDE_GFX_VERSION=%s", version_after(fix, "=")));
        expect_to_run(&world, fix);
    } else {
        expect(false, &world, fix, "this test cannot read that fix");
    }
}

/* NOLINTEND(misc-no-recursion) */

/* The fix of the hosts that fail, which must all have the same. NULL when none does. */
static const char *fix_for(const struct world *world)
{
    const char *fix = NULL;
    EACH_HOST(host, *world)
    {
        const struct verdict verdict = judge(world, host, true);
        if (findings_refuse(verdict.findings))
            return NULL;
        if (verdict.outcome < OUTCOME_PARTLY)
            continue;
        expect(verdict.findings.count, world, "", "it fails with no finding");
        expect(!fix || equal(fix, verdict.findings.items->fix), world, verdict.findings.items->fix,
               format("another host is told: %s", or_else(fix, "")));
        fix = verdict.findings.items->fix;
    }
    return fix;
}

static void apply_each_fix(const struct world *world)
{
    const char *fix = fix_for(world);
    if (!fix)
        return;
    const char *hopeless = strstr(fix, "; a newer driver alone would not help");
    char *fixes = copy_part(fix, hopeless ? (size_t)(hopeless - fix) : SIZE_MAX);
    for (char *next; fixes; fixes = next ? next + strlen(", or ") : NULL) {
        if ((next = strstr(fixes, ", or ")))
            *next = '\0';
        apply(*world, fixes);
    }
    EACH_IN_ARRAY (driver, drivers) {
        struct world newer = *world;
        bool helps = hopeless;
        EACH_HOST(host, newer)
        {
            if (helps && version_compare(*driver, host->driver) > 0)
                host->driver = *driver;
            helps = helps && judge(&newer, host, false).outcome == OUTCOME_RUNS;
        }
        expect(!helps, &newer, fix, "a newer driver does help");
    }
}

TEST(every_fix_for_cuda_code_makes_the_image_run)
{
    static const char *const pairs[] = {"61 86", "37 75", "75 120"};
    applied = 0;
    EACH_IN_ARRAY (build, builds) {
        EACH_IN_ARRAY (driver, drivers) {
            EACH (gpu, cuda_gpus)
                if (gpu->sm != 101 || version_field(*driver, 0) < 580)
                    apply_each_fix(&(struct world){*build, {{format("%u", gpu->sm), *driver}}});
            EACH_IN_ARRAY (pair, pairs)
                apply_each_fix(&(struct world){*build, {{*pair, *driver}}});
            apply_each_fix(&(struct world){*build, {{"90", *driver}}, .arm = true});
            apply_each_fix(&(struct world){*build, {{"90", *driver}}, .env = environment("CUDA_DISABLE_PTX_JIT=1")});
        }
    }
    assert_true(applied > 2000);
}

static const struct machine machines[] = {
    {"37", "470.256.02"}, {"61", "470.256.02"}, {"70", "580.65.06"},  {"75", "440.33"},  {"75", "535.261.03"},
    {"80", "470.256.02"}, {"86", "550.54.14"},  {"90", "535.261.03"}, {"100", "570.26"}, {"120", "615.10"},
};

TEST(a_fleet_gets_one_fix_and_then_runs_on_every_host)
{
    applied = 0;
    EACH_IN_ARRAY (build, builds) {
        for (size_t i = 0; i < COUNT(machines); i++) {
            for (size_t j = 0; j < i; j++) {
                apply_each_fix(&(struct world){*build, {machines[i], machines[j]}});
                apply_each_fix(
                    &(struct world){*build, {machines[j], machines[(i + j) % COUNT(machines)], machines[i]}});
            }
        }
    }
    assert_true(applied > 1500);
}

TEST(a_package_is_named_for_its_installer_and_its_python)
{
    const struct strings pythons = split("3.7 3.8 3.9 3.10 3.12 3.14", " ");
    applied = 0;
    EACH_IN_ARRAY (build, builds) {
        EACH_IN_ARRAY (machine, machines) {
            EACH (python, pythons) {
                if (equal(build->kind, "program"))
                    continue;
                apply_each_fix(&(struct world){*build, {*machine}, .python = *python});
                apply_each_fix(&(struct world){*build, {*machine}, .conda = true, .python = *python});
            }
        }
    }
    assert_true(applied > 300);
}

TEST(a_fix_names_only_the_hosts_that_need_a_newer_driver)
{
    struct world world = {{"program", "12", "sm_80 sm_90a compute_90", "8.4"},
                          {{"75", "535.261.03"}, {"100", "570.26"}}};
    assert_string_equal(fix_for(&world), "rebuild it with CUDA 12.8 to 12.9 and "
                                         "`-DCMAKE_CUDA_ARCHITECTURES='75-real;80-real;90a-real;90;100-real'`");
    world.hosts[2] = (struct machine){"80", "470.256.02"};
    assert_true(starts_with(fix_for(&world),
                            "install driver 525.60.13 or later on the hosts that have driver 470, and rebuild it "));
}

TEST(ptx_that_is_too_new_needs_a_driver_and_no_other_gpu)
{
    const struct world world = {{"program", "12", "compute_80", "8.8"}, {{"80", "535.261.03"}}};
    const struct verdict verdict = judge(&world, world.hosts, false);
    assert_string_equal(verdict.findings.items->need, "a driver for CUDA 12.9 or later, which compiles PTX 8.8 (/it)");
    assert_true(starts_with(verdict.findings.items->have, "CUDA 12.2 on "));
}

TEST(the_override_is_advised_exactly_when_the_code_then_runs)
{
    size_t advised = 0;
    EACH_IN_ARRAY (build, builds) {
        EACH_IN_ARRAY (machine, machines) {
            struct world world = {*build, {*machine}, .env = environment("GPU_HOOK_REQUIRE=cuda>=14.0")};
            const bool says = strstr(judge(&world, machine, false).findings.items->fix, "GPU_HOOK_DISABLE_REQUIRE=1");
            PUSH(world.env, "GPU_HOOK_DISABLE_REQUIRE=1");
            const enum outcome outcome = judge(&world, machine, false).outcome;
            expect(says == (outcome == OUTCOME_RUNS || outcome == OUTCOME_PTX), &world, says ? "the override" : "none",
                   outcome_name(outcome));
            advised += says;
        }
    }
    assert_true(advised > 20);
}

TEST(a_toolkit_is_no_newer_than_the_oldest_driver)
{
    struct fleet_gpus fleet = {0};
    const struct host ampere = host_of(&(struct machine){"86", "535.261.03"});
    const struct host blackwell = host_of(&(struct machine){"120", "570.26"});
    fleet_add(&fleet, &ampere.driver, ampere.devices);
    assert_string_equal(cuda_choice_toolkit(fleet, "12.9"), "a toolkit of CUDA 12.0 to 12.2");
    assert_string_equal(cuda_choice_toolkit(fleet, "11.8"), "a toolkit of CUDA 11.1 to 11.8");
    assert_null(cuda_choice_toolkit(fleet, "13.0"));
    fleet_add(&fleet, &blackwell.driver, blackwell.devices);
    assert_null(cuda_choice_toolkit(fleet, NULL));
}

TEST(every_fix_for_rocm_code_makes_the_image_run)
{
    static const char *const targets[] = {"gfx1030 gfx1100", "gfx900 gfx90a", "gfx11-generic"};
    const struct strings processors = split("900 90a 90c 942 1012 1030 1031 1036 1100 1101 1103 1151 1201", " ");
    const struct strings overrides = split("A=b HSA_OVERRIDE_GFX_VERSION=10.3.0 HSA_OVERRIDE_GFX_VERSION=11.0.0", " ");
    applied = 0;
    EACH_IN_ARRAY (built, targets)
        EACH (processor, processors)
            EACH (override, overrides)
                apply_each_fix(
                    &(struct world){{"program", .targets = *built}, {{*processor}}, .env = environment(*override)});
    assert_true(applied > 80);
}

TEST(the_lines_that_inspect_prints_admit_no_host_that_fails_and_every_one_that_runs)
{
    EACH_IN_ARRAY (build, builds) {
        struct world world = {*build};
        world.build.cudnn = NULL;
        const struct inspection inspection = inspection_of(&world);
        const struct strings declared = declare_variables(&inspection);
        EACH_IN_ARRAY (driver, drivers) {
            EACH (gpu, cuda_gpus) {
                if (gpu->jetson || !build->targets || !cuda_driver_drives(*driver, gpu->sm))
                    continue;
                world = (struct world){world.build, {{format("%u", gpu->sm), *driver}}, .env = declared};
                const struct verdict verdict = judge(&world, world.hosts, false);
                expect(findings_refuse(verdict.findings) == (verdict.outcome == OUTCOME_CANNOT_RUN), &world,
                       join(declared, "; "), outcome_name(verdict.outcome));
            }
        }
    }
}

RUN_TESTS(cmocka_unit_test(every_fix_for_cuda_code_makes_the_image_run),
          cmocka_unit_test(a_fleet_gets_one_fix_and_then_runs_on_every_host),
          cmocka_unit_test(a_package_is_named_for_its_installer_and_its_python),
          cmocka_unit_test(a_fix_names_only_the_hosts_that_need_a_newer_driver),
          cmocka_unit_test(ptx_that_is_too_new_needs_a_driver_and_no_other_gpu),
          cmocka_unit_test(the_override_is_advised_exactly_when_the_code_then_runs),
          cmocka_unit_test(a_toolkit_is_no_newer_than_the_oldest_driver),
          cmocka_unit_test(every_fix_for_rocm_code_makes_the_image_run),
          cmocka_unit_test(the_lines_that_inspect_prints_admit_no_host_that_fails_and_every_one_that_runs))
