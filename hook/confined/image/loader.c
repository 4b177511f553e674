#include "confined/image/loader.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/elf_file.h"
#include "model/places.h"

enum {
    MOST_CONF_FILES = 1024,
    MOST_FOLDERS = 4096
};
#define MOST_CONF_BYTES MIB

struct folder {
    const char *path;
    dev_t device;
    ino_t inode;
};

struct conf {
    LIST(struct folder) folders; /* in the order that ldconfig prefers them */
    struct strings gone;
    unsigned files_read;
};

/* The candidates for the loader's default folder. It is the first that holds a C library or, if none does, the last. */
static struct strings default_dirs(void)
{
    const char *triplet = image_processor->triplet;
    return split(format("/usr/lib/%s /lib/%s /usr/lib64 /lib64 /lib /usr/lib", triplet, triplet), " ");
}

const char *loader_default_dir(void)
{
    const struct strings directories = default_dirs();
    EACH (directory, directories) {
        if (!is_regular_file(path_join(*directory, "libc.so.6")))
            continue;
        /* Arch's /usr/lib64 and /lib are links to /usr/lib. */
        const bool is_link = !ends_with(*directory, image_processor->triplet) && file_link_target(*directory);
        return is_link && equal(path_real(*directory), "/usr/lib") ? "/usr/lib" : *directory;
    }
    return "/usr/lib";
}

const char *loader_find(const struct image *image, const char *name)
{
    const char *path = or_else(ldcache_lookup(&image->loader, name), path_join(image->library_dir, name));
    return is_regular_file(path) ? path : NULL;
}

static void add_folder(struct conf *conf, const char *line)
{
    size_t length = strcspn(line, "="); /* "=libc5" and the like name a type that no longer matters */
    while (length > 1 && strchr("/ \t", line[length - 1]))
        length--;
    const char *path = copy_part(line, length);
    struct stat status;
    if (*path != '/' || path_within(path, PRIVATE_DIR))
        return;
    const bool exists = file_status(path, &status);
    if (!exists && errno == ENOENT && conf->gone.count < MOST_FOLDERS)
        PUSH(conf->gone, path);
    if (!exists || !S_ISDIR(status.st_mode))
        return;
    EACH (folder, conf->folders)
        if (folder->device == status.st_dev && folder->inode == status.st_ino)
            return;
    if (conf->folders.count < MOST_FOLDERS)
        PUSH(conf->folders, {path, status.st_dev, status.st_ino});
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by MOST_CONF_FILES */
static void read_conf(struct conf *conf, const char *path)
{
    const struct strings lines =
        split(conf->files_read++ < MOST_CONF_FILES ? file_text(path, MOST_CONF_BYTES) : NULL, "\n");
    EACH (raw, lines) {
        const char *line = trim(copy_part(*raw, strcspn(*raw, "#")));
        const char *patterns = or_else(after(line, "include "), after(line, "include\t"));
        const struct strings words = split(patterns, BLANKS);
        if (!patterns)
            add_folder(conf, line);
        for (size_t i = 0; i < words.count && conf->files_read < MOST_CONF_FILES; i++) {
            const char *pattern = words.items[i];
            const struct strings files =
                paths_matching(*pattern == '/' ? pattern : path_join(path_parent(path), pattern));
            EACH (file, files)
                read_conf(conf, *file);
        }
    }
}

/* The file's name when the entry lies directly in that folder, or NULL. */
static const char *name_in(const struct ldcache_entry *entry, const char *folder)
{
    const char *name = after(after(entry->path, folder), "/");
    return name && !strchr(name, '/') ? name : NULL;
}

static size_t rank(const struct conf *conf, const struct ldcache_entry *entry)
{
    size_t position = 0;
    while (position < conf->folders.count && !name_in(entry, conf->folders.items[position].path))
        position++;
    return position;
}

static bool in_earlier_folder(const struct ldcache_entry *added, const struct ldcache_entry *existing, const void *conf)
{
    return rank(conf, added) < rank(conf, existing);
}

static int compare_name(const void *name, const void *item)
{
    return strcmp(name, *(const char *const *)item);
}

static const char **find_name(struct strings names, const char *name)
{
    return names.count ? bsearch(name, names.items, names.count, sizeof *names.items, compare_name) : NULL;
}

/* Drops the folder's cache entries whose files have gone. Marks in `known` each of `names` that a remaining entry names
 * or links to. */
static void reconcile(struct ldcache *cache, const char *folder, struct strings names, bool *known)
{
    size_t kept = 0;
    EACH (entry, cache->entries) {
        const char *name = name_in(entry, folder);
        const char **listed = name ? find_name(names, name) : NULL;
        if (name && !listed)
            continue;
        cache->entries.items[kept++] = *entry;
        if (listed)
            known[listed - names.items] = true;
        if (listed && (listed = find_name(names, or_else(file_link_target(entry->path), ""))))
            known[listed - names.items] = true;
    }
    cache->entries.count = kept;
}

static bool cached_in(const struct ldcache *cache, const char *name, const char *folder)
{
    for (size_t i = ldcache_position(cache, name); i < cache->entries.count; i++) {
        if (!equal(cache->entries.items[i].name, name))
            break;
        if (name_in(&cache->entries.items[i], folder))
            return true;
    }
    return false;
}

static int newest_first(const void *a, const void *b)
{
    const struct ldcache_entry *left = a, *right = b;
    const int order = strcmp(left->name, right->name);
    return order ? order : strverscmp(right->path, left->path);
}

/* As ldconfig does: a library goes by its SONAME, and a ".so" link for the linker by its own name. ldconfig would
 * make a missing SONAME link; here the entry points at the newest file instead. */
static struct ldcache index_files(const char *folder, struct strings names, const bool *known)
{
    struct ldcache found = {0};
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        const char *path = path_join(folder, name);
        struct elf_file elf;
        if (known[i] || !(starts_with(name, "lib") || starts_with(name, "ld-")) || !strstr(name, ".so") ||
            !elf_file_read(path, &elf) || !elf.native || !elf.shared)
            continue;
        const bool linker_name = ends_with(name, ".so") && starts_with(elf.soname, name) && file_link_target(path);
        PUSH(found.entries, {.name = linker_name ? name : or_else(elf.soname, name), path, PLATFORM_LDCACHE_FLAGS});
    }
    if (found.entries.count)
        qsort(found.entries.items, found.entries.count, sizeof *found.entries.items, newest_first);
    return found;
}

static void index_folder(struct ldcache *cache, const char *folder, struct ldcache *added)
{
    const struct strings names = directory_names(folder);
    if (errno)
        return;
    bool *known = allocate(names.count, sizeof *known);
    reconcile(cache, folder, names, known);
    const struct ldcache found = index_files(folder, names, known);
    EACH (entry, found.entries)
        if ((entry == found.entries.items || !equal(entry[-1].name, entry->name)) &&
            !cached_in(cache, entry->name, folder))
            PUSH(added->entries, *entry);
}

static void take_our_entries(struct ldcache *cache, struct ldcache *ours)
{
    size_t kept = 0;
    EACH (entry, cache->entries)
        if (!starts_with(entry->path, PRIVATE_DIR "/"))
            cache->entries.items[kept++] = *entry;
        else
            PUSH(ours->entries, *entry);
    cache->entries.count = kept;
}

struct ldcache loader_index(const char *default_dir, struct ldcache *ours)
{
    struct ldcache cache = {0};
    struct bytes file;
    if (file_read(LDCACHE_PATH, LDCACHE_MOST_BYTES, &file, &(struct error){0}))
        ldcache_parse(file, &cache);
    take_our_entries(&cache, ours);

    struct conf conf = {0};
    read_conf(&conf, "/etc/ld.so.conf");
    EACH (folder, conf.gone)
        reconcile(&cache, *folder, (struct strings){0}, NULL);
    struct stat usual = {0};
    const bool has_default = file_status(default_dir, &usual);
    struct ldcache added = {0};
    EACH (folder, conf.folders)
        if (!has_default || folder->device != usual.st_dev || folder->inode != usual.st_ino)
            index_folder(&cache, folder->path, &added);
    return added.entries.count ? ldcache_merge(&cache, &added, in_earlier_folder, &conf) : cache;
}

const char *own_path(const char *path)
{
    const char *real = path_real(path);
    return path_within(real, PRIVATE_DIR) ? NULL : real;
}
