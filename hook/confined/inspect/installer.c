#include "confined/inspect/installer.h"

#include <fnmatch.h>
#include <string.h>

#include "base/file.h"
#include "base/version.h"
#include "confined/inspect/known_packages.h"
#include "confined/inspect/python.h"

enum {
    MOST_WORD = 120,
    MOST_INSTALLERS = 32
};

static bool is_plain_word(const char *text)
{
    const size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS "/._-");
    return !text[length] && length <= MOST_WORD;
}

/* Whether conda installed this version. The name is a prefix, because CuPy's package is cupy-core. The version must
 * match, because pip can install over a conda package and leave its old record behind. */
static bool has_conda_record(const char *prefix, const char *name, const char *version)
{
    const char *release = version ? format("%s[.-]", version_major_minor(version)) : "[0-9]";
    const char *pattern = format("%s*-%s*.json", name, release);
    const struct strings records = directory_names(path_join(prefix, "conda-meta"));
    EACH (record, records)
        if (fnmatch(pattern, *record, 0) == 0)
            return true;
    return false;
}

/* A named environment lies in the folder envs of the installation that has the program. */
static bool has_conda_program(const char *prefix)
{
    return is_regular_file(path_join(prefix, "bin/conda")) ||
           is_regular_file(path_join(path_parent(path_parent(prefix)), "bin/conda"));
}

static struct installer installer_of(const struct component *package)
{
    /* PREFIX/lib/python3.11/site-packages/PACKAGE */
    const char *site = path_parent(package->path), *library = path_parent(site);
    const char *prefix = path_parent(path_parent(library)), *python = version_at(after(path_name(library), "python"));
    struct installer installer = {.package = package->path, .pip = "pip", .prefix = ""};
    if (python && strchr(python, '.'))
        installer.python = python;
    const char *option = is_plain_word(prefix) ? format(" -p %s", prefix) : "";
    const bool venv = is_regular_file(path_join(prefix, "pyvenv.cfg"));
    if (has_conda_record(prefix, equal(package->kind, "torch") ? "pytorch" : package->kind, package->version)) {
        installer.conda = has_conda_program(prefix) ? "conda" : "micromamba";
        installer.prefix = option;
    }
    /* uv marks its environments as caches, and puts no pip into them. */
    if (venv && is_regular_file(path_join(prefix, "CACHEDIR.TAG")) && !is_directory(path_join(site, "pip"))) {
        installer.pip = "uv pip";
        installer.prefix = option;
    } else if (*option && (venv || is_directory(path_join(prefix, "conda-meta")))) {
        installer.pip = path_join(prefix, "bin/pip");
    }
    const struct distributions distributions = python_distributions(site, "");
    EACH (distribution, distributions)
        if (is_plain_word(distribution->name))
            PUSH(installer.distributions, distribution->name);
    return installer;
}

struct installers installers_read(const struct inspection *inspection)
{
    struct installers installers = {0};
    EACH (component, inspection->components) {
        const struct known_package *known = known_package(component->kind);
        if (known && known->framework && installers.count < MOST_INSTALLERS)
            PUSH(installers, installer_of(component));
    }
    return installers;
}
