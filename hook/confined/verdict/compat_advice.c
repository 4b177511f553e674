/* A fix that would not work is worse than none. So each is tried first: the verdict is reached again, on a host that
 * has the package. */
#include "confined/verdict/compat_advice.h"

#include <fnmatch.h>

#include "confined/verdict/nvcc.h"
#include "confined/verdict/verdict.h"
#include "model/compat.h"
#include "model/places.h"

static bool needs_newer_cuda(const struct finding *finding)
{
    return has_word("require-cuda cuda-too-new kernels-ptx-too-new kernels-compressed", finding->id) ||
           nvcc_needs_newer_cuda(finding);
}

static bool has_such_finding(struct findings findings)
{
    EACH (finding, findings)
        if (needs_newer_cuda(finding))
            return true;
    return false;
}

static const char *requirement_for(const struct compat *package)
{
    return format("cuda>=%s", package->cuda_version);
}

/* With `declare`, the container also states that it needs the package's CUDA. */
static bool would_work(const struct situation *situation, const struct verdict *verdict, const struct compat *package,
                       bool declare)
{
    struct request request = *situation->request;
    struct grant grant = *verdict->grant;
    struct situation supposed = *situation;
    supposed.request = &request;
    compats_add(&grant.compats, *package);
    if (declare) {
        request.requirements.items = NULL;
        request.requirements.count = 0;
        EACH (declared, situation->request->requirements)
            PUSH(request.requirements, *declared);
        PUSH(request.requirements, {.source = "GPU_HOOK_REQUIRE", .text = requirement_for(package)});
    }
    const struct verdict tried = verdict_reach(&supposed, &grant);
    return tried.libcuda.from_host && equal(tried.cuda_version, package->cuda_version) &&
           !has_such_finding(tried.findings) && !findings_refuse(tried.findings) && tried.outcome != OUTCOME_CANNOT_RUN;
}

static const char *advise_installing(const struct situation *situation, const struct compat *package)
{
    EACH (installed, situation->host->driver.compats)
        if (installed->fault && equal(installed->cuda_version, package->cuda_version))
            return format("repair the host's %s, which %s", compat_name(package), installed->fault);
    const char *install = format("install NVIDIA's package %s on the host", compat_name(package));
    EACH (pattern, situation->request->settings->compat_paths)
        if (fnmatch(*pattern, package->folder, FNM_PATHNAME) == 0)
            return install;
    return format("%s and add %s to compat_paths in " SETTINGS_PATH, install, package->folder);
}

/* An installed package is judged by its own ELF note, and not by our table of published packages. */
static bool is_installed(const struct driver *driver, const struct compat *package)
{
    EACH (installed, driver->compats)
        if (!installed->fault && equal(installed->cuda_version, package->cuda_version))
            return true;
    return false;
}

/* On a host with unlike GPUs, a package may support only some of those that were granted. */
static const char *advise_fewer_gpus(const struct situation *situation, const struct verdict *verdict,
                                     const struct compat *package)
{
    struct grant grant = *verdict->grant;
    struct strings numbers = {0};
    grant.devices = (struct devices){0};
    EACH (device, verdict->grant->devices) {
        const struct devices gpus = devices_nvidia_gpus((struct devices){.items = device, .count = 1});
        if (!gpus.count || compat_host_obstacle(package, &situation->host->driver, gpus))
            continue;
        PUSH(grant.devices, *device);
        PUSH(numbers, device_number(device));
    }
    if (!numbers.count || numbers.count == verdict->grant->devices.count ||
        !would_work(situation, &(struct verdict){.grant = &grant}, package, false))
        return NULL;
    if (!is_installed(&situation->host->driver, package))
        return format("ask only for GPU %s and %s", join(numbers, ","), advise_installing(situation, package));
    return format("ask only for GPU %s, which the host's %s supports", join(numbers, ","), compat_name(package));
}

/* The installed packages that have a fault come first, as if repaired. Their fault, such as a folder that others can
 * write, could affect a newly installed package too. */
static struct compats packages_to_try(const struct driver *driver)
{
    struct compats packages = {0};
    EACH (installed, driver->compats) {
        struct compat mended = *installed;
        mended.fault = NULL;
        if (installed->fault && installed->cuda_version && installed->driver_version)
            PUSH(packages, mended);
    }
    const struct compats published = compats_published();
    EACH (package, published)
        PUSH(packages, *package);
    return packages;
}

/* A start inspects less code than `check`, and gives no package for code that only `check` finds. Such an image has to
 * declare its need, so each package is also tried with a declaration. */
static const char *find_fix(const struct situation *situation, const struct verdict *verdict)
{
    const struct driver *driver = &situation->host->driver;
    EACH (package, verdict->grant->compats)
        if (would_work(situation, verdict, package, true))
            return format("set GPU_HOOK_REQUIRE='%s', so that the container gets the host's %s",
                          requirement_for(package), compat_name(package));
    const struct compats packages = packages_to_try(driver);
    EACH (package, packages) {
        if (is_installed(driver, package) || compat_host_obstacle(package, driver, verdict->gpus))
            continue;
        if (would_work(situation, verdict, package, false))
            return advise_installing(situation, package);
        if (would_work(situation, verdict, package, true))
            return format("%s and set GPU_HOOK_REQUIRE='%s'", advise_installing(situation, package),
                          requirement_for(package));
    }
    const char *fix = NULL;
    EACH (package, verdict->grant->compats)
        fix = fix ? fix : advise_fewer_gpus(situation, verdict, package);
    EACH (package, packages)
        if (!fix && !is_installed(driver, package))
            fix = advise_fewer_gpus(situation, verdict, package);
    return fix;
}

const char *compat_fix(const struct situation *situation, const struct verdict *verdict)
{
    return has_such_finding(verdict->findings) && verdict->grant->takes_compat ? find_fix(situation, verdict) : NULL;
}

struct findings compat_advise(struct findings findings, const char *fix)
{
    if (!fix)
        return findings;
    struct findings advised = {0};
    EACH (finding, findings) {
        PUSH(advised, *finding);
        if (needs_newer_cuda(finding))
            advised.items[advised.count - 1].fix = format("%s; or %s", fix, finding->fix);
    }
    return advised;
}
