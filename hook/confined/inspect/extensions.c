#include "confined/inspect/extensions.h"

#include <string.h>

#include "confined/inspect/extension_files.h"
#include "confined/inspect/modules.h"

/* NVIDIA's packages share this folder. */
#define NAMESPACE "nvidia/"

enum {
    MOST_PACKAGES = 1024,
    WHEEL_BYTES = 512,
    METADATA_BYTES = 16384
};

static bool head_holds(const char *path, const char *text, size_t most, bool *exists)
{
    char head[METADATA_BYTES];
    scoped_fd const int fd = file_open_regular(path, &(struct error){0});
    const ssize_t count = fd < 0 ? 0 : file_read_at(fd, 0, head, most);
    *exists = fd >= 0;
    return count > 0 && memmem(head, (size_t)count, text, strlen(text));
}

/* Reading two small files of each distribution is much quicker than listing each package. */
static bool may_extend_torch(const char *folder)
{
    bool exists;
    if (head_holds(path_join(folder, "WHEEL"), "Root-Is-Purelib: true", WHEEL_BYTES, &exists))
        return false;
    return head_holds(path_join(folder, "METADATA"), "Requires-Dist: torch", METADATA_BYTES, &exists) || !exists;
}

/* A framework's files, and the vendors' libraries that come as wheels, are judged with whatever loads them. */
static bool is_framework_or_toolkit(const char *name)
{
    return known_framework_has(name) || has_word("jax nvidia triton", name) || starts_with(name, "_rocm_sdk_");
}

static void add_name(struct site *site, const char *name)
{
    if (site->names.count == MOST_PACKAGES && !site->full)
        PUSH(site->reading.inspection->gaps,
             {format("the packages of %s past the first %d", site->reading.site, MOST_PACKAGES), .hides_code = true});
    site->full = site->names.count == MOST_PACKAGES;
    const char *own = or_else(after(name, NAMESPACE), name);
    if (site->names.count < MOST_PACKAGES && *own && !strchr(own, '/') && *own != '.' && !is_framework_or_toolkit(name))
        strings_add_once(&site->names, name);
}

/* The package that a file belongs to, from its path within the site. Gives "" for NVIDIA's toolkit wheels, known by
 * a folder such as lib: those are judged with whatever loads them. */
static const char *package_holding(const char *relative)
{
    const char *own = or_else(after(relative, NAMESPACE), relative), *end = strchrnul(own, '/');
    const bool carrier =
        own != relative && (starts_with(end, "/lib/") || starts_with(end, "/lib64/") || starts_with(end, "/bin/"));
    return carrier ? "" : copy_part(relative, (size_t)(end - relative));
}

static void list_site(struct site *site)
{
    const char *folder = site->reading.site;
    struct listing listing;
    if (!listing_open(folder, &listing))
        return;
    for (struct listed item; listing_next(&listing, &item);) {
        struct distribution distribution;
        if (item.type != S_IFDIR && is_binary_name(item.name))
            add_name(site, format("%s", item.name));
        if (site->distributions.count == MOST_PACKAGES || !metadata_distribution(item.name, &distribution))
            continue;
        for (char *dash = (char *)distribution.name; (dash = strchr(dash, '-'));)
            *dash = '_';
        PUSH(site->distributions, distribution);
        if (!site->environment->torch || site->reading.scan || is_framework_or_toolkit(distribution.name) ||
            starts_with(distribution.name, "nvidia_") || !may_extend_torch(path_join(folder, item.name)))
            continue;
        const struct strings tops = split(file_text(format("%s/%s/top_level.txt", folder, item.name), KIB), BLANKS);
        add_name(site, distribution.name);
        EACH (top, tops)
            add_name(site, *top);
    }
    listing_close(&listing);
}

static void inspect_site(struct site *site, bool own_folder)
{
    const struct strings found =
        site->reading.scan && !own_folder ? scan_files_in(site->reading.scan, site->reading.site) : (struct strings){0};
    EACH (name, site->environment->imports.possible)
        if (!module_is_standard(*name) || **name == '_')
            add_name(site, *name);
    if (!own_folder) {
        list_site(site);
        EACH (known, known_packages)
            add_name(site, known->module);
    }
    EACH (path, found)
        add_name(site, package_holding(*path + strlen(site->reading.site) + 1));
    /* In this order, a package comes before the NAME.libs that auditwheel has put its libraries in. */
    strings_sort(site->names);
    EACH (name, site->names)
        extension_files_inspect(site, *name);
}

void extensions_inspect(const struct reading *reading, struct environment *environment)
{
    const struct imports *imports = &environment->imports;
    const struct strings sites = reading->python->sites;
    for (size_t i = 0; i < sites.count + imports->folders.count; i++) {
        const bool own_folder = i >= sites.count;
        struct site site = {*reading, environment};
        const char *folder = own_folder ? imports->folders.items[i - sites.count] : sites.items[i];
        /* The search of the image knows each folder by its real path. */
        site.reading.site = reading->scan ? or_else(path_real(folder), folder) : folder;
        if (!equal(site.reading.site, "/") && !(own_folder && strings_contain(sites, folder)))
            inspect_site(&site, own_folder);
    }
}
