#include "confined/verdict/explain.h"

#include <string.h>

#include "base/version.h"
#include "confined/verdict/assumed.h"
#include "confined/verdict/judges/fit.h"
#include "confined/verdict/sm.h"
#include "confined/verdict/wsl.h"
#include "model/cuda.h"
#include "model/places.h"

enum {
    MOST_NAMES_SEARCHED = 512
};

static const struct {
    const char *id;
    const char *fix;
} by_key[] = {
    [KEY_CUDA] = {"require-cuda",
                  "install a driver whose CUDA version meets the requirement, or correct the requirement"},
    [KEY_DRIVER] = {"require-driver",
                    "install a driver that meets the requirement, or use an image made for this driver"},
    [KEY_ARCH] = {"require-arch", "select a GPU that meets the requirement, or use an image made for this GPU"},
    [KEY_BRAND] = {"require-brand", "select a GPU that meets the requirement, or use an image made for this GPU"},
    [KEY_SM] = {"require-sm", "select a GPU that meets the requirement, or use an image made for this GPU"},
    [KEY_GFX] = {"require-gfx", "select an AMD GPU of that target"},
    [KEY_GPUS] = {"require-gpus", "give the container that many GPUs; `gpu-hook info` lists the host's"},
    [KEY_MEMORY] = {"require-memory",
                    "select a GPU that meets the requirement; a GPU reports a little less than its nominal size"},
    [KEY_NVCC] = {"require-nvcc",
                  "install such a CUDA toolkit on the host, or add its folder to toolkit_paths in " SETTINGS_PATH},
    [KEY_VULKAN] = {"require-vulkan",
                    "install the driver's graphics libraries, in a release that supports that Vulkan version"},
    [KEY_CUDNN] = {"require-cudnn", "install such a cuDNN in the image, where the loader finds it"},
};

static const char *gpu_phrase(const struct shortfall *shortfall)
{
    if (!shortfall->subject->device)
        return "this host";
    const char *label = device_label(shortfall->subject->device);
    return shortfall->more_gpus
               ? format("%s and %u more GPU%s", label, shortfall->more_gpus, shortfall->more_gpus == 1 ? "" : "s")
               : label;
}

static const char *toolkit_versions(const struct host *host)
{
    struct strings found = {0};
    EACH (toolkit, host->toolkits.usable)
        PUSH(found, format("%s in %s", toolkit->version, toolkit->path));
    return join(found, ", ");
}

static const char *what_is_there(const struct shortfall *shortfall)
{
    const struct subject *subject = shortfall->subject;
    const struct host *host = subject->situation->host;
    const enum require_key key = shortfall->term->key;
    const char *value = subject->values[key];
    switch (key) {
    case KEY_CUDA:
        return format("%s on %s", value ? format("CUDA %s", value) : "no CUDA", gpu_phrase(shortfall));
    case KEY_GPUS:
        return format("%s of the host's %zu GPUs", value,
                      devices_nvidia_gpus(host->devices).count + devices_other_gpus(host->devices).count);
    case KEY_CUDNN:
        return value ? format("cuDNN %s", value) : "no cuDNN";
    case KEY_NVCC:
        if (subject->verdict->toolkit)
            return format("nvcc %s", toolkit_versions(host));
        return value ? format("the image's own nvcc %s", value) : "no nvcc";
    case KEY_VULKAN:
        if (!value)
            return format("no Vulkan driver for %s", gpu_phrase(shortfall));
        return format("Vulkan %s on %s", value, gpu_phrase(shortfall));
    case KEY_MEMORY:
        return format("%s of memory on %s", value ? format("%s MiB", value) : "an unknown amount",
                      gpu_phrase(shortfall));
    case KEY_DRIVER:
        return value ? format("driver %s", value) : "no NVIDIA driver";
    case KEY_BRAND:
        if (value)
            return format("%s, whose brand is %s", gpu_phrase(shortfall), value);
        return subject->device ? format("%s, whose brand is not known", gpu_phrase(shortfall)) : "no GPU";
    case KEY_ARCH:
        if (value)
            return format("%s, whose arch is %s", gpu_phrase(shortfall), value);
        break;
    case KEY_SM:
    case KEY_GFX:
        break;
    }
    return subject->device ? gpu_phrase(shortfall) : "no GPU";
}

/* The override is often misspelt, or given a word that NVIDIA's hook reads as false. */
static const char *override_slip(const struct request *request, const char *name)
{
    const char *value = container_variable(request->container, name);
    bool on = false;
    if (!request->settings->allow_disable_require)
        return value ? format("; this host ignores %s", name) : "";
    if (parse_switch(value, &on) && on)
        return format("; %s counts only as 1 or true, not %s", name, quoted(value));
    const struct strings names = container_variables(request->container, "", MOST_NAMES_SEARCHED);
    EACH (other, names)
        if (strcasestr(*other, "DISABLE") && strcasestr(*other, "REQUIRE") && !equal(*other, name) &&
            !equal(*other, "NVIDIA_DISABLE_REQUIRE") && !equal(*other, "GPU_HOOK_DISABLE_REQUIRE"))
            return format("; %s is set, but the override is spelt %s", quoted(*other), name);
    return "";
}

/* An image for an older CUDA is named only if that CUDA knows every GPU. */
static const char *advise_cuda(const struct subject *subject, const char *wanted)
{
    const struct device *own = subject_gpu(subject), *oldest = own;
    const char *most = subject->values[KEY_CUDA];
    const struct fleet_gpus gpus =
        fleet_around(subject->situation->fleet, (struct devices){(struct device *)own, own ? 1 : 0}, most);
    EACH (gpu, gpus) {
        const struct cuda_gpu *known = cuda_gpu_of(gpu->device->sm);
        if (oldest && gpu->device->sm < oldest->sm && version_compare(gpu->cuda, wanted) < 0)
            oldest = gpu->device;
        if (version_compare(gpu->cuda, most) < 0)
            most = gpu->cuda;
        if (known && cuda_has_dropped(most, known->sm))
            most = known->last_cuda;
    }
    EACH (gpu, gpus)
        if (cuda_predates(most, gpu->device->sm))
            return advise_driver(wanted, oldest);
    /* A newer driver would meet the requirement, and the image's code would still have nothing for the GPU. */
    if (own && cuda_has_dropped(wanted, own->sm))
        return format(
            "use an image built for CUDA %s or earlier; a newer driver would not help, since CUDA %s has dropped sm_%u",
            most, wanted, own->sm);
    return format("%s, or use an image built for CUDA %s or earlier", advise_driver(wanted, oldest), most);
}

static void explain_old_driver(const struct shortfall *shortfall, const char *override, struct finding *finding)
{
    const struct host *host = shortfall->subject->situation->host;
    const char *value = shortfall->term->value;
    const bool strictly = !(shortfall->term->accepts & SAME);
    const char *wanted = strictly ? format("%u.%u", version_field(value, 0), version_field(value, 1) + 1) : value;
    const char *cuda = shortfall->subject->values[KEY_CUDA];
    finding->summary = format("the container needs CUDA %s, but %s", wanted,
                              cuda_limit(shortfall->subject->situation, shortfall->subject->verdict, cuda));
    finding->fix = advise_cuda(shortfall->subject, wanted);
    if (assumed_driver_is_unknown(host)) {
        finding->severity = SEVERITY_WARNING;
        finding->summary = format("the container needs CUDA %s, and it is unknown whether driver %s supports that",
                                  wanted, host->driver.version);
        finding->have = format("CUDA %s or later", host->driver.cuda_version);
        finding->fix = ASSUMED_UNKNOWN_FIX;
        finding->effect = EFFECT_OPEN;
        return;
    }
    if (shortfall->branches.count && !shortfall->subject->situation->fleet.count)
        finding->fix = format("%s; for this GPU the image also accepts driver branches %s", finding->fix,
                              join(shortfall->branches, ", "));
    if (finding->severity == SEVERITY_REFUSAL &&
        shortfall->subject->situation->request->settings->allow_disable_require)
        finding->override = override;
}

static bool fits_fleet(const struct situation *situation, const struct verdict *verdict)
{
    const struct inspection *inspection = situation->inspection;
    const struct fleet_gpus gpus = fleet_around(situation->fleet, verdict->gpus, verdict->cuda_version);
    EACH (gpu, gpus)
        if (!fit_all(inspection->components, gpu->device->sm, gpu->cuda, inspection->env))
            return false;
    return true;
}

void explain_override(const struct situation *situation, struct verdict *verdict)
{
    /* A compat package without an ELF note lists no drivers. Only the requirement could show that it works with this
     * driver, and the requirement is not met. */
    const struct compat *package = verdict->libcuda.package;
    if (!findings_refuse(verdict->findings) || (package && !package->branches.count) ||
        (verdict->outcome != OUTCOME_RUNS && verdict->outcome != OUTCOME_PTX) ||
        (situation->fleet.count && !fits_fleet(situation, verdict)))
        return;
    struct strings settings = {0};
    EACH (finding, verdict->findings) {
        if (finding->severity == SEVERITY_REFUSAL && !finding->override)
            return;
        if (finding->override)
            strings_add_once(&settings, format("%s=1", finding->override));
    }
    EACH (finding, verdict->findings)
        if (finding->override)
            finding->fix = format("set %s, since the image's GPU code runs all the same; or %s",
                                  join(settings, " and "), finding->fix);
}

struct finding explain_shortfall(const struct shortfall *shortfall)
{
    const struct term *term = shortfall->term;
    const char *override = shortfall->declared->nvidia_grammar ? "NVIDIA_DISABLE_REQUIRE" : "GPU_HOOK_DISABLE_REQUIRE";
    struct finding finding = {
        .id = by_key[term->key].id,
        .severity = severity_of_unmet(shortfall->subject->situation->request, shortfall->declared->nvidia_grammar),
        .need = format("%s (%s)", term->text, shortfall->declared->source),
        .have = what_is_there(shortfall),
        .fix = by_key[term->key].fix};
    const bool hosts_nvcc = term->key == KEY_NVCC && shortfall->subject->verdict->toolkit;
    finding.summary = format("the container needs %s, but %s %s", term->text,
                             hosts_nvcc ? "the host has only" : "it has", finding.have);
    if (term->key <= KEY_SM && !subject_has_cuda(shortfall->subject))
        finding.fix = advise_without_cuda(shortfall->subject->situation->request);
    else if (term->key == KEY_CUDA && (term->accepts & GREATER) && !(term->accepts & LESS))
        explain_old_driver(shortfall, override, &finding);
    else if (term->key == KEY_ARCH && version_field(term->value, 0) >= 20)
        finding.fix = "arch is written major.minor: 8.6, not 86";
    else if (term->key == KEY_VULKAN && shortfall->subject->situation->host->platform == PLATFORM_WSL)
        finding.fix =
            shortfall->subject->values[KEY_VULKAN]
                ? "under WSL2, Vulkan is Mesa's Dozen: use a newer Mesa if one has that version, or run on Linux"
                : DOZEN_FIX;
    else if (term->key == KEY_NVCC && shortfall->subject->situation->image->toolchain.nvcc_version)
        finding.fix = "use an image whose nvcc meets the requirement, or an image without nvcc: the host's toolkit "
                      "never replaces the image's";
    else if (finding.severity == SEVERITY_REFUSAL && shortfall->subject->situation->request->pick.count &&
             starts_with(finding.fix, "select a GPU"))
        finding.fix = "none of the GPUs to pick from meets the requirement: lower it, or run on other GPUs";
    if (finding.severity == SEVERITY_REFUSAL)
        finding.fix = format("%s%s", finding.fix, override_slip(shortfall->subject->situation->request, override));
    return finding;
}

struct finding explain_malformed(const struct request *request, const struct declaration *declared,
                                 const struct term *term)
{
    return (struct finding){
        .id = "bad-requirement",
        .severity = severity_of_unmet(request, declared->nvidia_grammar),
        .summary = format("%s has the malformed term %s: %s", declared->source, quoted(term->text), term->fault),
        .need = "terms such as cuda>=12.2",
        .have = quoted(term->text),
        .fix = format("correct %s%s", declared->source,
                      term_is_bare_key(term) ? "; in a shell, quote it, or > and < are taken as redirections" : ""),
    };
}
