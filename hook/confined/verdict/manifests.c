#include "confined/verdict/manifests.h"

#include <string.h>

#include "base/path.h"
#include "confined/verdict/capability_advice.h"
#include "model/capability.h"
#include "model/driver_table.h"

static bool is_searched(const char *folder, enum manifest_kind kind)
{
    for (const char *const *base = manifest_bases; *base; base++) {
        const char *rest = after(folder, path_join(*base, manifest_directory(kind)));
        if (equal(rest, "") || equal(rest, "/"))
            return true;
    }
    return false;
}

static bool names_file(const struct named_manifest *named, const char *word)
{
    return *named->path == '/' && ends_with(named->path, named->kind == MANIFEST_OPENCL ? ".icd" : ".json") &&
           strstr(path_name(named->path), word);
}

/* A dry run does not see into volumes. */
static bool exists(const struct situation *situation, const struct named_manifest *named)
{
    const struct container *container = situation->request->container;
    return named->exists || (!container->pid && container_has_in_volume(container, named->path));
}

/* The image's own manifest for NVIDIA was written for another driver and may name a library that cannot load, so ours
 * covers it. A manifest in a volume is the user's own, and stays. Returns whether the loader will find a copy that
 * works. */
static bool cover_own_copies(const struct situation *situation, struct strings *paths)
{
    bool works = false;
    EACH (own, situation->image->nvidia_icds) {
        const bool stays = container_has_in_volume(situation->request->container, own->path);
        if (!stays)
            strings_add_once(paths, own->path);
        works = works || !stays || starts_with(own->library, "libEGL_nvidia") ||
                (starts_with(own->library, "libGLX_nvidia") && situation->image->has_glx_needs);
    }
    return works;
}

static bool has_copy_in(struct strings paths, const char *folder)
{
    EACH (path, paths)
        if (path_within(*path, folder))
            return true;
    return false;
}

struct strings manifest_paths(const struct situation *situation, enum manifest_kind kind, const char *word,
                              const char *usual)
{
    struct strings paths = {0};
    const bool nvidia = equal(word, NVIDIA_MANIFEST);
    bool found = kind == MANIFEST_VULKAN_ICD && nvidia && cover_own_copies(situation, &paths);
    EACH (named, situation->image->named_manifests) {
        const bool folder = is_searched(named->path, kind);
        if (named->kind != kind || !(folder || names_file(named, word)))
            continue;
        const char *path = folder ? path_join(named->path, path_name(usual)) : named->path;
        const bool stays =
            exists(situation, named) && (!nvidia || container_has_in_volume(situation->request->container, path));
        if (folder ? has_copy_in(paths, path_parent(path)) : stays)
            continue;
        strings_add_once(&paths, path);
        found = found || named->adds || is_searched(path_parent(path), kind);
    }
    /* The other loaders pass over a library that they have already loaded. */
    if (!found || kind != MANIFEST_VULKAN_ICD)
        strings_add_once(&paths, usual);
    return paths;
}

const char *manifest_word(const struct manifest *icd)
{
    return copy_part(path_name(icd->path), strcspn(path_name(icd->path), "."));
}

/* A Jetson's lists are given whole, whatever the capabilities. */
static bool has_graphics(const struct situation *situation, const struct verdict *verdict)
{
    return (verdict->grant->capabilities & CAN_GRAPHICS) || situation->host->platform == PLATFORM_TEGRA;
}

static bool leads_to_driver(const struct situation *situation, const struct verdict *verdict,
                            const struct named_manifest *named)
{
    const struct grant *grant = verdict->grant;
    if (names_file(named, NVIDIA_MANIFEST) && !situation->request->served_elsewhere)
        return grant->nvidia && has_graphics(situation, verdict) && host_vulkan_version(situation->host);
    EACH (icd, verdict->icds)
        if (named->kind == MANIFEST_VULKAN_ICD && names_file(named, manifest_word(icd)))
            return true;
    return exists(situation, named) || is_searched(named->path, named->kind);
}

static struct finding hidden(const struct request *request, const struct named_manifest *named, bool graphics)
{
    const char *loader = named->kind == MANIFEST_VULKAN_ICD ? "Vulkan" : "EGL";
    return (struct finding){
        .id = "manifest-missing",
        .severity = SEVERITY_WARNING,
        .summary = format("%s programs will find no driver: %s names %s, which %s", loader, named->variable,
                          quoted(named->path),
                          graphics ? "is not a driver that this container has" : "needs the graphics capability"),
        .need = format("%s (%s)", quoted(named->path), named->variable),
        .have = graphics ? "no such driver" : "no graphics libraries",
        .fix = graphics ? format("unset %s: the loader finds the container's drivers by itself", named->variable)
                        : advise_capabilities(request, CAN_GRAPHICS),
    };
}

void manifests_judge(const struct situation *situation, struct verdict *verdict)
{
    const bool graphics = has_graphics(situation, verdict);
    EACH (named, situation->image->named_manifests) {
        bool fine = named->adds || named->kind == MANIFEST_OPENCL ||
                    !(graphics || (verdict->grant->nvidia && names_file(named, NVIDIA_MANIFEST)));
        EACH (other, situation->image->named_manifests)
            fine = fine || (equal(other->variable, named->variable) && leads_to_driver(situation, verdict, other));
        if (!fine) {
            findings_add(&verdict->findings, hidden(situation->request, named, graphics));
            return;
        }
    }
}
