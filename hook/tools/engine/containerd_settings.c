#include "tools/engine/containerd_settings.h"

#include <fnmatch.h>
#include <string.h>

#include "base/file.h"
#include "base/version.h"

const char *containerd_cri_table(unsigned version)
{
    if (version >= 3)
        return toml_join("plugins", "io.containerd.cri.v1.runtime");
    return toml_join("plugins", version == 2 ? "io.containerd.grpc.v1.cri" : "cri");
}

unsigned containerd_file_version(const struct toml *file)
{
    return version_field(toml_word(file, "version"), 0);
}

struct strings containerd_imports(const struct toml *file, const char *path)
{
    struct strings patterns = {0};
    const struct toml_entry *imports = toml_find(file, "imports");
    for (size_t i = 0; imports && i < imports->words.count; i++) {
        const char *pattern = imports->words.items[i];
        PUSH(patterns,
             *pattern == '/' ? pattern : path_join(path_parent(path), or_else(after(pattern, "./"), pattern)));
    }
    return patterns;
}

/* An imported file often states no version, so the table is known by its name. */
static const char *cri_table_in(const struct toml *file)
{
    for (unsigned version = 3; version > 0; version--)
        if (toml_has(file, containerd_cri_table(version)))
            return containerd_cri_table(version);
    return NULL;
}

static void add_file(struct containerd_settings *settings, const struct toml *file, const char *path, bool deep)
{
    const unsigned version = containerd_file_version(file);
    const char *table = cri_table_in(file);
    settings->last_version = version ? version : settings->last_version;
    settings->highest_version = version > settings->highest_version ? version : settings->highest_version;
    toml_overlay(&settings->all, file);
    if (!table)
        return;
    const struct toml cri = toml_beneath(file, table);
    if (!deep)
        settings->cri = (struct toml){0};
    toml_overlay(&settings->cri, &cri);
    settings->cri_origin = path;
}

static void add_matches(const char *pattern, const struct changes *changes, struct strings *paths)
{
    struct strings matches = paths_matching(pattern);
    EACH (file, changes->files)
        if ((*file)->wanted && fnmatch(pattern, (*file)->path, FNM_PATHNAME) == 0)
            strings_add_once(&matches, (*file)->path);
    strings_sort(matches);
    EACH (match, matches)
        strings_add_once(paths, *match);
}

bool containerd_merge(const struct containerd_place *place, const struct changes *changes,
                      struct containerd_settings *settings, struct error *error)
{
    *settings = (struct containerd_settings){0};
    if (place->drop_ins)
        add_matches(path_join(place->drop_ins, "*.toml"), changes, &settings->files);
    else
        PUSH(settings->files, place->settings);
    for (size_t i = 0; i < settings->files.count; i++) {
        const char *path = settings->files.items[i];
        const struct change *change = changes_find(changes, path);
        struct toml file;
        if (change ? !toml_parse(change->wanted, path, &file, error) : !toml_read(path, &file, error))
            return false;
        add_file(settings, &file, path, place->deep);
        const struct strings patterns = containerd_imports(&file, path);
        EACH (pattern, patterns)
            add_matches(*pattern, changes, &settings->files);
    }
    return true;
}

bool containerd_parse(const char *text, struct containerd_settings *settings, struct error *error)
{
    struct toml file;
    *settings = (struct containerd_settings){0};
    if (!toml_parse(text, "", &file, error))
        return false;
    add_file(settings, &file, "", true);
    return true;
}

const char *containerd_handler_program(const struct toml *cri, const char *name)
{
    const char *table = toml_join(CRI_HANDLERS, name);
    return toml_has(cri, table) ? or_else(toml_word(cri, format("%s.options.BinaryName", table)), "") : NULL;
}
