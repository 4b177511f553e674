#include "confined/inspect/python.h"

#include <string.h>
#include <sys/stat.h>

#include "base/version.h"

#define DEBIAN_SITE "/usr/lib/python3/dist-packages"
#define MOST_CONFIG_BYTES (64 * KIB)

enum {
    MOST_SITES = 32,
    MOST_GUESSES = 32
};

/* Where images keep an environment that their entry script activates. */
static const char *const usual_prefixes[] = {"/opt/conda", "/opt/venv", "/venv", "/app/.venv", ".venv", "venv"};
static const char *const usual_collections[] = {"/opt/conda/envs", ".pixi/envs"};
/* These lie in the user's home, or in /opt. */
static const char *const conda_roots[] = {"miniconda3", "miniforge3", "mambaforge", "anaconda3", "micromamba"};

const char *python_find(const struct python *python, const char *relative)
{
    EACH (site, python->sites) {
        const char *path = path_join(*site, relative);
        struct stat status;
        if (file_status(path, &status))
            return path;
    }
    return NULL;
}

/* Not directory_names, which copies and sorts: a site has hundreds of entries, and one or two are wanted. */
struct distributions python_distributions(const char *site, const char *prefix)
{
    struct distributions found = {0};
    struct listing listing;
    if (!listing_open(site, &listing))
        return found;
    const size_t first_word = strcspn(prefix, "-");
    struct distribution distribution;
    for (struct listed item; listing_next(&listing, &item);)
        if (strncasecmp(item.name, prefix, first_word) == 0 && metadata_distribution(item.name, &distribution) &&
            starts_with(distribution.name, prefix))
            PUSH(found, distribution);
    listing_close(&listing);
    return found;
}

const char *python_version_of(const char *site, const char *name)
{
    const struct distributions found = python_distributions(site, name);
    const char *newest = NULL;
    EACH (distribution, found)
        if (equal(distribution->name, name) && (!newest || version_compare(distribution->version, newest) > 0))
            newest = distribution->version;
    return newest;
}

static void add_site(struct python *python, const char *path)
{
    python->cut_short |= python->sites.count == MOST_SITES;
    if (!python->cut_short && is_directory(path))
        strings_add_once(&python->sites, path);
}

static void add_prefix_sites(struct python *python, const char *prefix, const char *tag)
{
    const char *site = format("%s/lib/%s/site-packages", prefix, tag);
    const char *other = format("%s/lib64/%s/site-packages", prefix, tag);
    /* A venv's lib64 is a link to lib. */
    if (is_directory(other) && !equal(path_real(other), path_real(site)))
        add_site(python, other);
    add_site(python, site);
}

static void add_installation_sites(struct python *python, const char *prefix, const char *tag)
{
    if (equal(prefix, "/usr")) {
        add_site(python, format("/usr/local/lib/%s/dist-packages", tag));
        if (!is_directory(DEBIAN_SITE))
            add_prefix_sites(python, "/usr/local", tag);
        else if (starts_with(tag, "python3"))
            add_site(python, DEBIAN_SITE);
        add_site(python, format("/usr/lib/%s/dist-packages", tag));
    }
    add_prefix_sites(python, prefix, tag);
}

/* The name of the library folder, such as "python3.11". It is usually the interpreter's name, but a copied
 * interpreter has lost that. Links in lib are resolved, because conda links python3.1 to python3.11. */
static const char *library_tag(const char *real_program, const char *prefix)
{
    const char *name = path_name(real_program);
    if (strchr(name, '.') && !ends_with(name, "m"))
        return name;
    struct strings tags = {0};
    const struct strings names = directory_names(path_join(prefix, "lib"));
    EACH (folder, names) {
        const char *real = starts_with(*folder, "python") && strchr(*folder, '.')
                               ? path_real(format("%s/lib/%s", prefix, *folder))
                               : NULL;
        if (is_directory(real))
            strings_add_once(&tags, path_name(real));
    }
    return tags.count == 1 ? tags.items[0] : NULL;
}

/* As Python does, this looks for a venv before it follows the interpreter's link. */
static struct python python_at(const struct entry *entry, const char *program)
{
    const char *real = path_real(program);
    if (!real || entry_interpreter(real).words.count)
        return (struct python){0};
    const char *venv = path_parent(path_parent(program));
    const char *config = or_else(file_text(path_join(path_parent(program), "pyvenv.cfg"), MOST_CONFIG_BYTES),
                                 file_text(path_join(venv, "pyvenv.cfg"), MOST_CONFIG_BYTES));
    const char *base = path_parent(or_else(path_real(metadata_setting(config, NULL, "home")), path_parent(real)));
    base = or_else(entry_variable(entry, "PYTHONHOME"), base);
    const bool shared = !config || equal_nocase(metadata_setting(config, NULL, "include-system-site-packages"), "true");

    struct python python = {.program = program};
    if (config)
        PUSH(python.prefixes, venv);
    PUSH(python.prefixes, base);
    const struct strings extra = split(entry_variable(entry, "PYTHONPATH"), ":");
    EACH (folder, extra)
        add_site(&python, entry_path(entry, *folder));
    const char *tag = python.tag = library_tag(real, config ? venv : base);
    if (tag && config)
        add_prefix_sites(&python, venv, tag);
    if (tag && shared && !entry_variable(entry, "PYTHONNOUSERSITE"))
        add_prefix_sites(&python,
                         or_else(entry_variable(entry, "PYTHONUSERBASE"), path_join(entry_home(entry), ".local")), tag);
    if (tag && shared)
        add_installation_sites(&python, base, tag);
    return python;
}

struct python python_of_site(const char *site)
{
    const char *prefix = path_parent(path_parent(path_parent(site)));
    struct python python = {.program = format("%s/bin/%s", prefix, path_name(path_parent(site)))};
    PUSH(python.prefixes, prefix);
    PUSH(python.sites, site);
    return python;
}

static void add_guess(struct strings *programs, const char *prefix)
{
    const char *program = prefix ? path_join(prefix, "bin/python") : NULL;
    if (programs->count < MOST_GUESSES && is_regular_file(program))
        strings_add_once(programs, program);
}

static void add_guesses_in(struct strings *programs, const char *folder)
{
    const struct strings names = directory_names(folder);
    EACH (name, names)
        add_guess(programs, path_join(folder, *name));
}

/* Conda's other environments lie under its prefix, and pyenv's beside its shims. */
static struct strings other_interpreters(const struct entry *entry, const char *on_path)
{
    struct strings programs = {0};
    add_guess(&programs, entry_variable(entry, "VIRTUAL_ENV"));
    add_guess(&programs, entry_variable(entry, "CONDA_PREFIX"));
    if (programs.count)
        return programs;
    EACH_IN_ARRAY (prefix, usual_prefixes)
        add_guess(&programs, entry_path(entry, *prefix));
    EACH_IN_ARRAY (folder, usual_collections)
        add_guesses_in(&programs, entry_path(entry, *folder));
    const char *const homes[] = {or_else(entry_variable(entry, "HOME"), "/root"), "/opt"};
    EACH_IN_ARRAY (home, homes) {
        EACH_IN_ARRAY (name, conda_roots) {
            const char *root = path_join(*home, *name);
            if (!is_directory(root))
                continue;
            add_guess(&programs, root);
            add_guesses_in(&programs, path_join(root, "envs"));
        }
    }
    if (on_path) {
        add_guesses_in(&programs, path_join(path_parent(path_parent(on_path)), "envs"));
        add_guesses_in(&programs, path_join(path_parent(path_parent(on_path)), "versions"));
    }
    return programs;
}

struct python python_choose(const struct entry *entry, python_filter *wanted)
{
    const char *program = entry->python ? entry->program : entry_search(entry, "python3");
    program = program ? program : entry_search(entry, "python");
    struct python usual = python_at(entry, program);
    if (entry->python) {
        usual.reach = entry->opaque ? REACH_POSSIBLE : REACH_ENTRY;
        return usual;
    }

    LIST(struct python) others = {0};
    const struct strings programs = other_interpreters(entry, program);
    EACH (other, programs) {
        if (program && equal(path_parent(*other), path_parent(program)))
            continue;
        const struct python python = python_at(entry, *other);
        if (wanted(&python))
            PUSH(others, python);
    }
    if (others.count == 1 && !wanted(&usual))
        return others.items[0];
    usual.reach = entry->opaque || others.count ? REACH_POSSIBLE : REACH_PATH;
    return usual;
}

/* For a site that the search has found, the program's name is all there is to go by. */
const char *python_release(const struct python *python)
{
    const char *version = version_at(after(or_else(python->tag, path_name(or_else(python->program, ""))), "python"));
    return version && strchr(version, '.') ? version : NULL;
}

const char *python_own_module_name(const struct python *python, const char *path)
{
    const char *version = python_release(python);
    const char *digits = after(strstr(path_name(path), ".cpython-"), ".cpython-");
    if (!version || !digits)
        return NULL;
    const char *own = format("%s%u%u%s", copy_part(path, (size_t)(digits - path)), version_field(version, 0),
                             version_field(version, 1), digits + strspn(digits, DIGITS));
    return equal(own, path) ? NULL : own;
}
