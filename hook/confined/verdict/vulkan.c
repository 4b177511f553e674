#include "confined/verdict/vulkan.h"

#include "base/version.h"
#include "confined/verdict/manifests.h"
#include "confined/verdict/wsl.h"
#include "model/capability.h"
#include "model/driver_table.h"

enum {
    HEADERS_OF_MESA_23_1 = 246
};

static bool needs_dozen(const struct host *host, enum vendor vendor)
{
    return host->platform == PLATFORM_WSL && vendor != VENDOR_SOFTWARE;
}

bool vulkan_drives(const struct host *host, const char *library, enum vendor vendor)
{
    return needs_dozen(host, vendor) ? vulkan_is_dozen(library) : vulkan_vendor(library) == vendor;
}

static const struct image_icd *own_driver(const struct situation *situation, enum vendor vendor)
{
    EACH (icd, situation->image->icds)
        if (vulkan_drives(situation->host, icd->library, vendor))
            return icd;
    return NULL;
}

/* Dozen's manifest still says 1.1, although it has had Vulkan 1.2 since Mesa 23.1. The last field dates the build. */
static const char *dozen_version(const char *written)
{
    const unsigned headers = version_field(written, 2);
    return starts_with(written, "1.1.") && headers >= HEADERS_OF_MESA_23_1 ? format("1.2.%u", headers) : written;
}

const char *vulkan_version(const struct situation *situation, const struct verdict *verdict, enum vendor vendor)
{
    const bool dozen = needs_dozen(situation->host, vendor);
    if (vendor == VENDOR_NVIDIA && !dozen)
        return host_vulkan_version(situation->host);
    const struct image_icd *own = own_driver(situation, vendor);
    const char *version = own ? own->api_version : NULL;
    EACH (icd, verdict->icds)
        if (vulkan_drives(situation->host, icd->library, vendor))
            version = icd->api_version;
    if (!version_valid(version))
        return NULL;
    return dozen ? dozen_version(version) : version;
}

/* The Vulkan driver, and those of its dependencies that the image lacks. The dependencies of a library that the image
 * has are not followed, since the image must provide them. */
static struct strings libraries_to_bring(const struct situation *situation, const char *driver)
{
    struct strings names = {0};
    PUSH(names, driver);
    for (size_t i = 0; i < names.count; i++) {
        const struct shared_library *library = mesa_library(&situation->host->mesa, names.items[i]);
        if (library)
            EACH (needed, library->needed)
                if (!strings_contain(situation->image->present_libraries, *needed))
                    strings_add_once(&names, *needed);
    }
    return names;
}

/* Returns why the libraries cannot work in the image, or NULL. */
static const char *obstacle(const struct situation *situation, struct strings names)
{
    const char *glibc = situation->image->glibc_version;
    const char *newest = "0";
    EACH (name, names) {
        const struct shared_library *library = mesa_library(&situation->host->mesa, *name);
        if (!library)
            return format("the host's driver lacks %s", *name);
        if (library->glibc && version_compare(library->glibc, newest) > 0)
            newest = library->glibc;
    }
    if (glibc && version_compare(newest, glibc) <= 0)
        return NULL;
    return format("the host's driver needs glibc %s, while the image has %s", newest, or_else(glibc, "none"));
}

/* Returns why the container has no driver for that vendor, or NULL when it has one. */
static const char *choose_for(const struct situation *situation, enum vendor vendor, struct verdict *verdict)
{
    if (own_driver(situation, vendor))
        return NULL;
    const char *why_not = "the host has none either";
    EACH (icd, situation->host->driver.manifests) {
        if (icd->kind != MANIFEST_VULKAN_ICD || !vulkan_drives(situation->host, icd->library, vendor))
            continue;
        const struct strings names = libraries_to_bring(situation, path_name(icd->library));
        const char *problem = obstacle(situation, names);
        why_not = why_not ? problem : NULL;
        if (problem)
            continue;
        PUSH(verdict->icds, *icd);
        EACH (name, names)
            strings_add_once(&verdict->shared_libraries, *name);
    }
    return why_not;
}

static void choose_mesa(const struct situation *situation, enum vendor vendor, struct verdict *verdict)
{
    const char *why_not = choose_for(situation, vendor, verdict);
    /* For software there is nothing else to give. */
    if (why_not)
        findings_add(&verdict->findings,
                     (struct finding){
                         .id = "vulkan-unavailable",
                         .severity = vendor == VENDOR_SOFTWARE ? SEVERITY_REFUSAL : SEVERITY_WARNING,
                         .summary = format("the image has no %s Vulkan driver, and %s", vendor_name(vendor), why_not),
                         .need = format("Mesa's %s Vulkan driver", vendor_name(vendor)),
                         .have = format("no such driver in the image, and %s", why_not),
                         .fix = "install mesa-vulkan-drivers in the image",
                     });
}

/* The warning is only for a container that names the graphics capability. One that has it through "all" is warned once
 * its command is seen to use Vulkan, and one that requires Vulkan gets the requirement's finding. */
static void choose_dozen(const struct situation *situation, struct verdict *verdict)
{
    const char *why_not = choose_for(situation, VENDOR_NVIDIA, verdict);
    const bool named = expected_capabilities(situation->request, verdict->grant->capabilities) & CAN_GRAPHICS;
    if (why_not && named && !verdict->grant->software && !request_requires(situation->request, "vulkan"))
        findings_add(&verdict->findings, wsl_no_dozen(why_not));
}

void vulkan_choose(const struct situation *situation, struct verdict *verdict)
{
    const struct grant *grant = verdict->grant;
    const bool wsl = situation->host->platform == PLATFORM_WSL;
    bool wanted[VENDOR_SOFTWARE + 1] = {[VENDOR_SOFTWARE] = grant->software};
    EACH (device, grant->devices)
        wanted[device->vendor] = !wsl;
    for (enum vendor vendor = VENDOR_AMD; vendor <= VENDOR_SOFTWARE; vendor++)
        if (wanted[vendor] && (grant->capabilities & CAN_GRAPHICS))
            choose_mesa(situation, vendor, verdict);
    if (wsl && grant->devices.count && (grant->capabilities & CAN_GRAPHICS))
        choose_dozen(situation, verdict);
    manifests_judge(situation, verdict);
}
