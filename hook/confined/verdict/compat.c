/* The image's usual compat package is used wherever it works, as under NVIDIA's toolkit. Another package is given only
 * when it meets more of the container's needs. Of those that meet the most, the oldest is taken. */
#include "confined/verdict/compat.h"

#include "base/version.h"
#include "confined/verdict/cuda_need.h"
#include "model/capability.h"
#include "model/compat.h"
#include "model/cuda.h"
#include "model/driver_table.h"
#include "model/places.h"

#define LIBCUDA "libcuda.so.1"

enum {
    SM_OF_ORIN = 87
};

/* A libcuda that the container could get. With no package it is the driver's. */
struct libcuda_option {
    const struct compat *package;
    bool from_host;
};

struct libcuda_options {
    struct libcuda_option *items;
    size_t count;
};

static const char *cuda_of(const struct situation *situation, const struct compat *package)
{
    const char *drivers = situation->host->driver.cuda_version;
    if (!package)
        return drivers;
    const struct cuda_release *release = cuda_release_of_driver(package->driver_version);
    return or_else(package->cuda_version, release ? release->version : drivers);
}

/* As under NVIDIA's toolkit, a Jetson takes any package whose ELF note names a newer CUDA. Orin's package has a folder
 * of its own. */
static const struct compat *jetson_compat(const struct situation *situation)
{
    const unsigned sm = situation->host->devices.items[0].sm;
    const struct compat *compat = sm == SM_OF_ORIN ? &situation->image->orin_compat : NULL;
    EACH (own, situation->image->compats)
        if (sm > SM_OF_ORIN && equal(own->folder, COMPAT_DIR))
            compat = own;
    if (!compat || !compat->cuda_version || !compat_library(compat, LIBCUDA))
        return NULL;
    return version_compare(compat->cuda_version, situation->host->driver.cuda_version) > 0 ? compat : NULL;
}

/* JetPack 5 and 6 get a newer CUDA from a compat package on LD_LIBRARY_PATH. Unlike a package for other machines, its
 * libcuda has no driver version in its name. Returns that package's CUDA version, "" if the version is unknown, or NULL
 * if the forced libcuda belongs to no such package. */
static const char *jetson_upgrade(const struct situation *situation)
{
    const struct forced_libcuda *forced = &situation->image->forced;
    if (situation->host->platform != PLATFORM_TEGRA || !forced->path ||
        library_driver_version(path_name(forced->path)) || !starts_with(path_name(path_parent(forced->path)), "compat"))
        return NULL;
    return or_else(version_at(after(path_name(path_parent(path_parent(forced->path))), "cuda-")),
                   or_else(forced->package.cuda_version, ""));
}

static bool works(const struct situation *situation, const struct verdict *verdict, const struct compat *package)
{
    return situation->host->platform == PLATFORM_LINUX && compat_library(package, LIBCUDA) &&
           library_driver_version(format("libcuda.so.%s", package->driver_version)) &&
           !compat_obstacle(package, &situation->host->driver, verdict->gpus);
}

/* The driver version of a forced libcuda. It comes from the file's name or, for a package that was copied without its
 * links, from the ELF note. NULL for any other file. */
static const char *forced_version(const struct forced_libcuda *forced)
{
    if (!forced->path || forced->replaced)
        return NULL;
    return forced->package.cuda_version ? forced->package.driver_version
                                        : library_driver_version(path_name(forced->path));
}

static bool is_forced(const struct situation *situation, const struct compat *package)
{
    const bool linux_driver = situation->host->platform == PLATFORM_LINUX;
    const char *version = package ? package->driver_version : situation->host->driver.version;
    return (package || linux_driver) && equal(forced_version(&situation->image->forced), version);
}

/* Only NVIDIA's own libraries are replaced. Any other libcuda may be an interposer, such as one that limits a GPU's
 * memory. A Jetson's libcuda needs its neighbours, and does not work from another folder. */
static bool can_replace_forced(const struct situation *situation, const struct verdict *verdict)
{
    const struct forced_libcuda *forced = &situation->image->forced;
    if (!forced->stub && !forced->replaced && !forced_version(forced))
        return false;
    return verdict->gpus.count && situation->host->platform != PLATFORM_TEGRA && !path_is_kernels(forced->path) &&
           !container_has_in_volume(situation->request->container, forced->path);
}

/* Oldest CUDA first. Of two with the same, the earlier stays first. */
static void add_in_order(const struct situation *situation, struct libcuda_options *options,
                         struct libcuda_option added)
{
    const char *cuda = cuda_of(situation, added.package);
    PUSH(*options, added);
    for (size_t i = options->count - 1; i > 1; i--) {
        if (version_compare(cuda_of(situation, options->items[i - 1].package), cuda) <= 0)
            return;
        options->items[i] = options->items[i - 1];
        options->items[i - 1] = added;
    }
}

/* What the container gets unless it needs more. A forced package without a note may or may not support the driver. */
static const struct compat *usual_package(const struct situation *situation, const struct verdict *verdict)
{
    const struct forced_libcuda *forced = &situation->image->forced;
    EACH (own, situation->image->compats)
        if (works(situation, verdict, own) && (!forced->path || is_forced(situation, own)))
            return own;
    if (forced->package.branches.count && works(situation, verdict, &forced->package))
        return &forced->package;
    /* Nothing of the image is a mount's source, so the image's own package cannot replace a forced libcuda. */
    if (forced_version(forced) || forced->stub || forced->replaced)
        return NULL;
    EACH (own, situation->image->compats)
        if (works(situation, verdict, own))
            return own;
    return NULL;
}

/* Every libcuda that the container could get. The first is the one that it gets unless it needs a newer CUDA. */
static struct libcuda_options list_options(const struct situation *situation, const struct verdict *verdict)
{
    struct libcuda_options options = {0};
    PUSH(options, {.package = NULL});
    if (!verdict->gpus.count || !situation->request->settings->forward_compat)
        return options;
    if (situation->host->platform == PLATFORM_TEGRA) {
        options.items->package = jetson_compat(situation);
        return options;
    }
    const struct forced_libcuda *forced = &situation->image->forced;
    const bool replaceable = can_replace_forced(situation, verdict);
    options.items->package = usual_package(situation, verdict);
    if (!replaceable && (forced->stub || forced_version(forced)))
        return options;
    EACH (own, situation->image->compats)
        if (!replaceable && works(situation, verdict, own))
            add_in_order(situation, &options, (struct libcuda_option){.package = own});
    EACH (package, verdict->grant->compats)
        if (!compat_host_obstacle(package, &situation->host->driver, verdict->gpus))
            add_in_order(situation, &options, (struct libcuda_option){.package = package, .from_host = true});
    /* These come last, since the user has to take the forced libcuda out of their way. */
    EACH (own, situation->image->compats)
        if (replaceable && works(situation, verdict, own))
            PUSH(options, {.package = own});
    return options;
}

static void take(const struct situation *situation, struct libcuda_option option, struct verdict *verdict)
{
    verdict->libcuda = (struct libcuda_choice){.package = option.package, .from_host = option.from_host};
    verdict->cuda_version = cuda_of(situation, option.package);
}

static void take_best(const struct situation *situation, struct verdict *verdict)
{
    const struct libcuda_options options = list_options(situation, verdict);
    take(situation, options.items[0], verdict);
    if (options.count == 1)
        return;
    struct cuda_need least = cuda_need_unmet(situation, verdict);
    EACH (option, options) {
        struct verdict tried = *verdict;
        take(situation, *option, &tried);
        if (version_compare(tried.cuda_version, verdict->cuda_version) <= 0)
            continue;
        const struct cuda_need unmet = cuda_need_unmet(situation, &tried);
        if (cuda_need_is_less(unmet, least)) {
            *verdict = tried;
            least = unmet;
        }
    }
    EACH (option, options)
        if (version_compare(cuda_of(situation, option->package), verdict->cuda_version) > 0)
            verdict->libcuda.newer_available = true;
}

static bool has_replacement(const struct situation *situation, const struct verdict *verdict)
{
    if (verdict->libcuda.package)
        return verdict->libcuda.from_host;
    EACH (file, verdict->grant->driver_files)
        if (file->kind == FILE_LIBRARY && equal(file->soname, LIBCUDA))
            return true;
    return situation->host->assumed;
}

static void warn_of_forced(const struct situation *situation, struct verdict *verdict)
{
    const struct compat *package = verdict->libcuda.package;
    const char *forced = situation->image->forced.path;
    const char *right = package ? package->driver_version : situation->host->driver.version;
    const char *whose = package ? format("the libcuda in %s", package->folder) : format("driver %s's libcuda", right);
    const bool jetson = situation->host->platform == PLATFORM_TEGRA;
    findings_add(&verdict->findings,
                 (struct finding){.id = "libcuda-shadowed",
                                  .severity = SEVERITY_WARNING,
                                  .summary = format("LD_LIBRARY_PATH makes programs load %s in place of %s", forced,
                                                    jetson ? "this Jetson's libcuda" : whose),
                                  .need = jetson ? "a libcuda made for this Jetson" : format("libcuda.so.%s", right),
                                  .have = forced,
                                  .fix = format("take the folder of %s out of LD_LIBRARY_PATH", forced),
                                  .effect = EFFECT_OPEN});
}

static void judge_forced(const struct situation *situation, struct verdict *verdict)
{
    const struct host *host = situation->host;
    const struct forced_libcuda *forced = &situation->image->forced;
    const char *upgrade = jetson_upgrade(situation);
    if (upgrade && (!*upgrade || version_compare(upgrade, host->driver.cuda_version) >= 0)) {
        verdict->cuda_version = *upgrade ? upgrade : verdict->cuda_version;
        return;
    }
    const bool from_platform = host->platform != PLATFORM_LINUX && !forced->stub && !forced_version(forced) &&
                               starts_with(forced->path, "/usr/lib/");
    if (!forced->path || from_platform ||
        (!verdict->libcuda.from_host && is_forced(situation, verdict->libcuda.package)))
        return;
    /* A forced libcuda that may work was put there on purpose. It is replaced only by a host package that the container
     * needs. */
    const bool may_work = works(situation, verdict, &forced->package) && !verdict->libcuda.from_host;
    if (!may_work && can_replace_forced(situation, verdict) && has_replacement(situation, verdict))
        verdict->libcuda.replaces_forced = true;
    else
        warn_of_forced(situation, verdict);
}

/* CDI grants every capability without being asked. The user could do nothing about a warning of that, so only an
 * explicit request counts. */
static bool asks_for_graphics(const struct request *request, const struct grant *grant)
{
    if (!request->default_to_all_capabilities)
        return grant->capabilities & CAN_GRAPHICS;
    return request_requires(request, "vulkan") || list_has(&request->extra_capabilities, "graphics");
}

/* NVIDIA's guide lists features that forward compatibility lacks, and sharing memory with OpenGL and Vulkan is reported
 * to be among them. */
static void warn_of_graphics(const struct situation *situation, struct verdict *verdict)
{
    const struct compat *package = verdict->libcuda.package;
    findings_add(
        &verdict->findings,
        (struct finding){
            .id = "compat-graphics",
            .severity = SEVERITY_WARNING,
            .summary = format("CUDA %s comes from %s, so it may be unable to share memory with OpenGL and "
                              "Vulkan, which come from the driver",
                              package->cuda_version, compat_name(package)),
            .need = "CUDA and graphics libraries of one version",
            .have = format("libcuda %s and driver %s", package->driver_version, situation->host->driver.version),
            .fix = format("if the program shares memory between them, install a driver for CUDA %s; if it draws "
                          "nothing, do not ask for the graphics capability",
                          package->cuda_version)});
}

static void warn_of_musl(struct verdict *verdict)
{
    findings_add(&verdict->findings, (struct finding){
                                         .id = "musl-image",
                                         .severity = SEVERITY_WARNING,
                                         .summary = "the image uses musl, and NVIDIA's driver needs glibc",
                                         .need = "glibc",
                                         .have = "musl",
                                         .fix = "use an image based on glibc; gcompat is enough for nvidia-smi at best",
                                         .effect = EFFECT_OPEN,
                                     });
}

void compat_choose(const struct situation *situation, struct verdict *verdict)
{
    verdict->cuda_version = situation->host->driver.cuda_version;
    if (situation->image->is_musl)
        warn_of_musl(verdict);
    if (!(verdict->grant->capabilities & CAN_COMPUTE))
        return;
    take_best(situation, verdict);
    judge_forced(situation, verdict);
    if (verdict->libcuda.from_host && asks_for_graphics(situation->request, verdict->grant))
        warn_of_graphics(situation, verdict);
}

bool compat_choice_changes(const struct situation *situation, const struct verdict *verdict)
{
    if (!verdict->libcuda.newer_available)
        return false;
    struct verdict again = {.grant = verdict->grant, .gpus = verdict->gpus};
    take_best(situation, &again);
    return again.libcuda.package != verdict->libcuda.package;
}
