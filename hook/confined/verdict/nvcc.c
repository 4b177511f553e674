#include "confined/verdict/nvcc.h"

#include <string.h>

#include "base/version.h"
#include "confined/verdict/cuda_choice.h"
#include "confined/verdict/explain.h"
#include "confined/verdict/nvcc_path.h"
#include "confined/verdict/requirements.h"
#include "model/cuda.h"
#include "model/places.h"

#define MAJOR_TOO_NEW "makes programs that driver"

static const char *image_cuda(const struct situation *situation)
{
    return or_else(situation->image->toolchain.cuda_version, version_at(situation->request->cuda_version));
}

/* The first selected GPU for which this nvcc can make nothing, not even PTX, or NULL. */
static const struct device *gpu_out_of_reach(const struct cuda_release *release, const struct verdict *verdict)
{
    EACH (gpu, verdict->gpus)
        if (release && cuda_has_dropped(release->version, gpu->sm))
            return gpu;
    return NULL;
}

static const struct device *gpu_too_new(const struct cuda_release *release, const struct verdict *verdict)
{
    EACH (gpu, verdict->gpus)
        if (release && cuda_predates(release->version, gpu->sm))
            return gpu;
    return NULL;
}

static bool gcc_too_new(const struct cuda_release *release, const struct image *image)
{
    return release && release->newest_gcc && version_field(image->toolchain.gcc_version, 0) > release->newest_gcc;
}

static bool glibc_too_new(const char *newest, const struct image *image)
{
    return newest && image->toolchain.glibc_version && version_compare(image->toolchain.glibc_version, newest) > 0;
}

static bool meets_requirements(const struct situation *situation, const struct verdict *verdict,
                               const struct toolkit *toolkit)
{
    if (!request_requires(situation->request, "nvcc"))
        return true;
    const struct verdict tried = verdict_try(situation, verdict, toolkit, requirements_judge);
    return !verdict_has_finding(&tried, "require-nvcc");
}

/* Each merit outweighs all that follow it. */
static unsigned score(const struct situation *situation, const struct verdict *verdict, const struct toolkit *toolkit)
{
    const struct cuda_release *release = cuda_release_named(toolkit->version);
    const char *version = version_major_minor(toolkit->version);
    const char *driver = or_else(verdict->cuda_version, version);
    /* PyTorch builds extensions only with its own CUDA major, whatever else the image holds. */
    const struct component *torch = inspection_find(situation->inspection, "torch");
    const char *image = torch && torch->cuda ? torch->cuda : image_cuda(situation);
    const bool merits[] = {
        meets_requirements(situation, verdict, toolkit),
        version_field(version, 0) <= version_field(driver, 0),
        !gpu_out_of_reach(release, verdict),
        !glibc_too_new(toolkit->newest_glibc, situation->image),
        image && version_field(version, 0) == version_field(image, 0),
        !gpu_too_new(release, verdict),
        !gcc_too_new(release, situation->image),
        version_compare(version, driver) <= 0,
        image && equal(version, version_major_minor(image)),
    };
    unsigned total = 0;
    EACH_IN_ARRAY (merit, merits)
        total = total * 2 + *merit;
    return total;
}

static void warn_unsuited(struct verdict *verdict, const char *problem, const char *need, const char *fix)
{
    const struct toolkit *toolkit = verdict->toolkit;
    findings_add(&verdict->findings, (struct finding){
                                         .id = "nvcc-unsuited",
                                         .severity = SEVERITY_WARNING,
                                         .summary = format("the host's nvcc %s %s", toolkit->version, problem),
                                         .need = need,
                                         .have = format("nvcc %s in %s", toolkit->version, toolkit->path),
                                         .fix = fix,
                                     });
}

static bool binary_runs_on(uint64_t target, const struct device *gpu)
{
    return gpu->sm / 10 == target / 10 && gpu->sm >= target;
}

/* Whether every target among nvcc's options is spelt out, and none of them is a binary for that GPU. */
static bool names_only_other_targets(const char *flags, const struct device *gpu)
{
    const struct strings words = split(flags, BLANKS "=,[]\"'");
    bool named = false;
    EACH (word, words) {
        uint64_t target;
        if (starts_with(*word, "sm_") &&
            (!parse_number(after(*word, "sm_"), UINT16_MAX, &target) || binary_runs_on(target, gpu)))
            return false;
        if (has_word("native all all-major", *word) || strchr(*word, '$'))
            return false;
        named = named || starts_with(*word, "sm_") || starts_with(*word, "compute_");
    }
    return named;
}

/* PyTorch builds its extensions for the GPUs that it sees, and so may a command that names a target. */
static bool chooses_target(const struct situation *situation, const struct device *gpu)
{
    const struct container *container = situation->request->container;
    const char *flags =
        format("%s %s %s", join(container->args, " "), or_else(container_variable(container, "NVCC_PREPEND_FLAGS"), ""),
               or_else(container_variable(container, "NVCC_APPEND_FLAGS"), ""));
    const bool has_option = strstr(flags, "-arch") || strstr(flags, "-gencode") || strstr(flags, "--generate-code");
    return (has_option && !names_only_other_targets(flags, gpu)) || inspection_find(situation->inspection, "torch");
}

/* With no target named, nvcc makes a binary for one old GPU, and PTX for the rest. A driver runs the binaries of any
 * toolkit of its major, but compiles no PTX that is newer than itself. */
static void judge_default_target(const struct situation *situation, struct verdict *verdict)
{
    const char *version = version_major_minor(verdict->toolkit->version);
    const unsigned default_sm = version_field(version, 0) >= 13 ? 75 : 52;
    if (version_compare(version, or_else(verdict->cuda_version, version)) <= 0)
        return;
    EACH (gpu, verdict->gpus) {
        if (binary_runs_on(default_sm, gpu) || chooses_target(situation, gpu))
            continue;
        warn_unsuited(verdict,
                      format("is newer than the driver's CUDA %s, so what it builds runs only with -arch=sm_%u",
                             verdict->cuda_version, gpu->sm),
                      format("a binary for sm_%u, since the driver cannot compile this nvcc's PTX", gpu->sm),
                      format("pass -arch=sm_%u to nvcc, or install the CUDA %s toolkit on the host", gpu->sm,
                             verdict->cuda_version));
        return;
    }
}

/* `major` may be NULL, for any. */
static const char *advise_toolkit(const struct verdict *verdict, const char *major)
{
    const struct fleet_gpus gpus = fleet_around((struct fleet_gpus){0}, verdict->gpus, verdict->cuda_version);
    const char *toolkit = cuda_choice_toolkit(gpus, major);
    if (toolkit)
        return format("install %s on the host", toolkit);
    toolkit = cuda_choice_toolkit(gpus, NULL);
    if (major && toolkit)
        return format("use an image that is made for %s, since none of its own CUDA suits this host", toolkit);
    return "install a toolkit on the host that knows its GPUs and is no newer than its driver";
}

static void judge_toolkit(const struct situation *situation, struct verdict *verdict)
{
    const char *version = verdict->toolkit->version;
    const struct cuda_release *release = cuda_release_named(version);
    const unsigned major = version_field(version, 0);
    const unsigned driver_major = version_field(or_else(verdict->cuda_version, version), 0);
    const unsigned image_major = version_field(image_cuda(situation), 0);
    const struct device *gpu = gpu_out_of_reach(release, verdict);
    gpu = gpu ? gpu : gpu_too_new(release, verdict);
    if (major > driver_major)
        warn_unsuited(verdict, format(MAJOR_TOO_NEW " %s cannot run", situation->host->driver.version),
                      format("a toolkit of CUDA %s or earlier", verdict->cuda_version),
                      format("install the CUDA %s toolkit on the host, or %s", verdict->cuda_version,
                             advise_driver(version_major_minor(version), verdict->gpus.items)));
    else if (!gpu)
        judge_default_target(situation, verdict);
    if (gpu)
        warn_unsuited(verdict, format("has no target for %s", device_label(gpu)),
                      format("a toolkit that knows sm_%u", gpu->sm), advise_toolkit(verdict, NULL));
    if (image_major && image_major != major)
        warn_unsuited(
            verdict, format("does not match the image's CUDA %u, so PyTorch will refuse to build with it", image_major),
            format("a CUDA %u toolkit", image_major), advise_toolkit(verdict, image_cuda(situation)));
}

static void judge_gcc(const struct image *image, const char *nvcc, struct findings *findings)
{
    const struct cuda_release *release = cuda_release_named(nvcc);
    if (!image->toolchain.gcc_version)
        findings_add(findings, (struct finding){
                                   .id = "nvcc-no-gcc",
                                   .severity = SEVERITY_WARNING,
                                   .summary = "nvcc cannot compile here, because the image has no gcc and g++",
                                   .need = "gcc and g++ on the container's PATH",
                                   .have = "no gcc, or no g++",
                                   .fix = "install g++ in the image",
                               });
    else if (gcc_too_new(release, image))
        findings_add(
            findings,
            (struct finding){
                .id = "nvcc-gcc-too-new",
                .severity = SEVERITY_WARNING,
                .summary = format("nvcc %s rejects the image's gcc %s", nvcc, image->toolchain.gcc_version),
                .need = format("gcc %u or older", release->newest_gcc),
                .have = format("gcc %s", image->toolchain.gcc_version),
                .fix = format("install g++-%u in the image and pass it to nvcc with -ccbin", release->newest_gcc),
            });
}

/* No option of nvcc's gets round this, so the fix names a newer toolkit only if the driver runs its programs. */
static void judge_glibc(const struct image *image, const char *nvcc, const char *newest, struct verdict *verdict)
{
    const char *glibc = image->toolchain.glibc_version;
    if (!glibc_too_new(newest, image))
        return;
    const char *first_working = version_compare(glibc, "2.42") >= 0 ? "13.2" : "13.0";
    const char *fix = format("use an image with glibc %s or older, such as Debian 12 or Ubuntu 24.04", newest);
    if (version_field(verdict->cuda_version, 0) >= 13 && !gpu_out_of_reach(cuda_release_named(first_working), verdict))
        fix = format("install CUDA %s or later %s, or %s", first_working,
                     verdict->toolkit ? "on the host" : "in the image", fix);
    findings_add(
        &verdict->findings,
        (struct finding){
            .id = "nvcc-glibc-too-new",
            .summary =
                format("nvcc %s cannot compile here, because its headers clash with the image's glibc %s", nvcc, glibc),
            .need = format("glibc %s or older", newest),
            .have = format("glibc %s, whose math.h declares some of CUDA's functions differently", glibc),
            .fix = fix});
}

struct finding windows_toolkit_only(const struct host *host, enum severity severity)
{
    return (struct finding){
        .id = "nvcc-windows",
        .severity = severity,
        .summary = "the only CUDA toolkit here is the one for Windows, whose nvcc.exe cannot compile for Linux",
        .need = "a Linux CUDA toolkit",
        .have = join(host->toolkits.windows, ", "),
        .fix = "install the toolkit inside WSL2 (the cuda-toolkit package, which brings no driver), and "
               "do not point CUDA_HOME at /mnt/c",
    };
}

void nvcc_choose(const struct situation *situation, struct verdict *verdict)
{
    const char *own = situation->image->toolchain.nvcc_version;
    if (own) {
        judge_gcc(situation->image, own, &verdict->findings);
        judge_glibc(situation->image, own, situation->image->toolchain.newest_glibc, verdict);
        nvcc_path_judge(situation, verdict);
        return;
    }
    unsigned best = 0;
    EACH (toolkit, situation->host->toolkits.usable) {
        const unsigned merit = score(situation, verdict, toolkit);
        if (!verdict->toolkit || merit > best ||
            (merit == best && version_compare(toolkit->version, verdict->toolkit->version) > 0)) {
            verdict->toolkit = toolkit;
            best = merit;
        }
    }
    if (verdict->toolkit) {
        judge_toolkit(situation, verdict);
        judge_gcc(situation->image, verdict->toolkit->version, &verdict->findings);
        judge_glibc(situation->image, verdict->toolkit->version, verdict->toolkit->newest_glibc, verdict);
        nvcc_path_judge(situation, verdict);
    } else if (situation->host->toolkits.windows.count) {
        findings_add(&verdict->findings, windows_toolkit_only(situation->host, SEVERITY_REFUSAL));
    } else if (!request_requires(situation->request, "nvcc")) {
        findings_add(
            &verdict->findings,
            (struct finding){
                .id = "nvcc-missing",
                .severity = SEVERITY_REFUSAL,
                .summary = "the container asks for nvcc, but the host has no CUDA toolkit",
                .need = "a folder with bin/nvcc, nvvm, and the CUDA headers and run-time library",
                .have = format("no such folder among %s", join(situation->request->settings->toolkit_paths, ", ")),
                .fix = "install a CUDA toolkit on the host, or add its folder to toolkit_paths in " SETTINGS_PATH,
            });
    }
}

bool nvcc_needs_newer_cuda(const struct finding *finding)
{
    return equal(finding->id, "nvcc-unsuited") && strstr(finding->summary, MAJOR_TOO_NEW);
}
