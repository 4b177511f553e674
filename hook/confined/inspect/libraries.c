#include "confined/inspect/libraries.h"

#include <ctype.h>
#include <string.h>

#include "confined/image/compat.h"
#include "confined/image/loader.h"
#include "confined/inspect/command/scope.h"
#include "model/places.h"

enum {
    MOST_FOLDERS = 256
};

static void add_folder(struct strings *folders, const char *path)
{
    if (folders->count < MOST_FOLDERS)
        PUSH(*folders, path);
}

static struct strings joined(struct strings first, struct strings second)
{
    struct strings all = {0};
    EACH (folder, first)
        PUSH(all, *folder);
    EACH (folder, second)
        PUSH(all, *folder);
    return all;
}

/* Replaces the first $NAME or ${NAME}. Gives `text` itself when it has none. */
static const char *substitute(const char *text, const char *name, const char *value)
{
    for (const char *at = text; value && (at = strchr(at, '$')); at++) {
        const char *braced = after(after(after(at, "${"), name), "}"), *rest = or_else(braced, after(at + 1, name));
        if (braced || (rest && !isalnum((unsigned char)*rest) && *rest != '_'))
            return format("%.*s%s%s", (int)(at - text), text, value, rest);
    }
    return text;
}

/* An empty entry means the working folder. $LIB is fixed when glibc is built, so Debian's value, lib64 and lib are
 * all tried. */
struct strings search_expand(const char *list, const char *separators, const char *origin, const char *cwd)
{
    struct strings folders = {0};
    for (const char *at = list; list && *list && folders.count < MOST_FOLDERS; at++) {
        const size_t length = strcspn(at, separators);
        const char *folder = substitute(copy_part(at, length), "ORIGIN", origin);
        if (*folder != '/')
            folder = *folder ? path_join(cwd, folder) : cwd;
        folder = substitute(folder, "PLATFORM", image_processor->name);
        const char *lib64 = substitute(folder, "LIB", "lib64");
        if (lib64 != folder) {
            add_folder(&folders, substitute(folder, "LIB", path_join("lib", image_processor->triplet)));
            add_folder(&folders, lib64);
        }
        add_folder(&folders, substitute(folder, "LIB", "lib"));
        if (!*(at += length))
            break;
    }
    return folders;
}

/* NVIDIA's wheels have a folder each up to CUDA 12, and share nvidia/cu13 after it. */
static void add_wheels(struct strings *folders, const char *site)
{
    const struct strings wheels = directory_names(path_join(site, "nvidia"));
    EACH (wheel, wheels)
        if (**wheel != '_')
            add_folder(folders, format("%s/nvidia/%s/lib", site, *wheel));
    if (!is_directory(path_join(site, "_rocm_sdk_core")))
        return;
    const struct strings names = directory_names(site);
    EACH (name, names)
        if (starts_with(*name, "_rocm_sdk_"))
            add_folder(folders, format("%s/%s/lib", site, *name));
}

static void add_environment(struct search *search, const struct entry *entry, const struct python *python)
{
    EACH (site, python->sites) {
        add_wheels(&search->wheels, *site);
        add_folder(&search->toolkits, path_join(*site, "torch/lib"));
    }
    const char *base = last_of(python->prefixes);
    if (base && is_directory(path_join(base, "conda-meta")))
        add_folder(&search->prefix, path_join(base, "lib"));
    EACH (prefix, python->prefixes) {
        add_folder(&search->toolkits, path_join(*prefix, "lib"));
        add_folder(&search->toolkits, format("%s/targets/%s-linux/lib", *prefix, image_processor->name));
    }
    const char *home = or_else(entry_variable(entry, "CUDA_PATH"), entry_variable(entry, "CUDA_HOME"));
    if (home)
        add_folder(&search->toolkits, path_join(home, "lib64"));
}

struct search search_usual(const struct image *image, const struct entry *entry, const struct python *python)
{
    const char *variable = entry_variable(entry, "LD_LIBRARY_PATH");
    const char *program = variable && strchr(variable, '$') ? path_real(entry->program) : NULL;
    const char *cwd = entry_path(entry, ".");
    struct search search = {image, search_expand(variable, ":;", program ? path_parent(program) : NULL, cwd),
                            .cwd = cwd, .unsettled = entry->unsettled || (variable && !is_known(variable))};
    const struct strings preloads = split(entry_variable(entry, "LD_PRELOAD"), ": ");
    EACH (name, preloads)
        add_folder(&search.preloads, strchr(*name, '/') ? entry_path(entry, *name) : *name);
    search.cut_short = search.library_path.count == MOST_FOLDERS || search.preloads.count == MOST_FOLDERS;
    search.unsettled |= search.cut_short;
    /* The container's own variable has been judged before inspection. */
    search.libcuda = compat_forced_libcuda(join(search.library_path, ":"), image->library_dir);
    if (equal(search.libcuda, image->forced.path))
        search.libcuda = NULL;
    if (python)
        add_environment(&search, entry, python);
    if (python || entry->opaque)
        add_folder(&search.toolkits, CUDA_HOME_DIR "/lib64");
    return search;
}

struct strings search_before_cache(const struct search *search)
{
    return joined(joined(search->wheels, search->library_path), search->prefix);
}

struct strings search_after_cache(const struct search *search)
{
    return joined(split("/usr/lib /lib /usr/lib64 /lib64", " "), search->toolkits);
}

static const char *find_in(struct strings folders, const char *soname)
{
    EACH (folder, folders) {
        const char *path = path_join(*folder, soname);
        if (is_regular_file(path))
            return path;
    }
    return NULL;
}

const char *search_find(const struct search *search, const char *soname)
{
    const char *path = find_in(search_before_cache(search), soname);
    path = path ? path : loader_find(search->image, soname);
    return path ? path : find_in(search_after_cache(search), soname);
}
