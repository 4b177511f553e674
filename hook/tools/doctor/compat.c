#include "tools/doctor/compat.h"

#include "base/version.h"
#include "model/compat.h"
#include "tools/compat_words.h"
#include "tools/doctor/cuda.h"

static void warn_unusable(const struct compat *compat, const char *problem, const char *fix, struct findings *findings)
{
    findings_add(findings, (struct finding){
                               .id = "compat-unusable",
                               .severity = SEVERITY_WARNING,
                               .summary = format("the forward-compatibility package in %s %s", compat->folder, problem),
                               .need = "a complete package that only root can write, and with which CUDA starts",
                               .have = format("a package that %s", problem),
                               .fix = fix});
}

static void try_package(const struct compat *compat, const struct settings *settings, struct findings *findings,
                        struct strings *notes)
{
    const struct cuda_answer answer =
        cuda_ask(compat_library(compat, "libcuda.so.1")->path, settings->probe_timeout_ms);
    if (!answer.failure && !answer.code) {
        PUSH(*notes, format("CUDA %s starts with the package in %s. Containers that need it get it.",
                            compat->cuda_version, compat->folder));
        return;
    }
    const char *cause = answer.failure ? answer.failure : format("error %u", answer.code);
    warn_unusable(compat, format("does not start CUDA (%s)", cause),
                  "remove that package, since containers that need its CUDA get it and then fail", findings);
}

static void note_use(const struct host *host, const struct compat *compat, struct strings *notes)
{
    PUSH(*notes, format("The package for CUDA %s in %s is %s.", or_else(compat->cuda_version, "unknown"),
                        compat->folder, compat_use_in_words(host, compat)));
}

void check_compats(const struct host *host, const struct settings *settings, bool try_cuda, struct findings *findings,
                   struct strings *notes)
{
    const struct devices gpus = devices_nvidia_gpus(host->devices);
    EACH (compat, host->driver.compats) {
        if (compat->fault)
            warn_unusable(compat, compat->fault,
                          "install NVIDIA's package again as root, in a folder that only root can write; or remove it",
                          findings);
        else if (try_cuda && !compat_host_obstacle(compat, &host->driver, gpus))
            try_package(compat, settings, findings, notes);
        else
            note_use(host, compat, notes);
    }
}

void note_missing_compat(const struct host *host, const struct settings *settings, struct strings *notes)
{
    const struct compats switched_off = compats_installed(host, settings);
    EACH (compat, switched_off)
        note_use(host, compat, notes);
    const struct devices gpus = devices_nvidia_gpus(host->devices);
    const struct compats published = compats_published();
    const struct compat *newest = NULL;
    if (host->platform != PLATFORM_LINUX || host->driver.compats_off || !gpus.count)
        return;
    EACH (compat, published)
        if (!compat_host_obstacle(compat, &host->driver, gpus))
            newest = compat;
    if (newest && version_field(newest->cuda_version, 0) > version_field(host->driver.cuda_version, 0))
        PUSH(*notes, format("The driver supports CUDA %s. With NVIDIA's package %s, images for CUDA %s would run too.",
                            host->driver.cuda_version, compat_name(newest), newest->cuda_version));
}
