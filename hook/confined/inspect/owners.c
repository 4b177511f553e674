#include "confined/inspect/owners.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "confined/inspect/map.h"
#include "confined/inspect/readable.h"

#define DPKG_LISTS "/var/lib/dpkg/info"

enum {
    MOST_RECORDS = 8192, /* per folder; the files of further packages have no owner, and so are never excused */
    MOST_DEPENDS = 1024
};

struct records {
    const struct owner_query *query;
    void *names;   /* of the files, without their folders */
    void *owners;  /* the result */
    bool programs; /* the command starts the files */
};

/* Records may spell a path through a link, as dpkg's do /lib. */
static void note_file(struct records *records, struct owner *owner, const char *path)
{
    if (!map_value(&records->names, path_name(path)))
        return;
    const char *real = path_real(path_join(owner->root, path + (*path == '/')));
    if (real)
        *map_slot(&records->owners, real, NULL) = owner;
    if (real && records->programs && strings_contain(records->query->files, real))
        owner->started = true;
}

static void read_dpkg(struct records *records)
{
    const struct strings names = directory_names(DPKG_LISTS);
    size_t count = 0;
    EACH (name, names) {
        if (!ends_with(*name, ".list") || count++ >= MOST_RECORDS)
            continue;
        struct owner *owner = allocate(1, sizeof *owner);
        const char *package = copy_part(*name, strlen(*name) - strlen(".list"));
        *owner = (struct owner){"dpkg", copy_part(package, strcspn(package, ":")), "/",
                                .record = path_join(DPKG_LISTS, *name)};
        char *text = file_text(owner->record, READABLE_RECORD_BYTES);
        for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
            note_file(records, owner, line);
        free(text);
    }
}

/* A record is JSON of up to some megabytes, of which two arrays of plain strings are wanted. Gives the place of the
 * array's first item, or NULL. */
static char *array_named(char *text, const char *key)
{
    char *at = text ? strstr(text, key) : NULL;
    if (!at)
        return NULL;
    at += strlen(key);
    at += strspn(at, BLANKS ":");
    return *at == '[' ? at + 1 : NULL;
}

/* Cuts the next string out of the array. NULL at its end. */
static char *next_item(char **at)
{
    char *start = *at ? *at + strspn(*at, BLANKS ",") : NULL;
    char *end = start && *start == '"' ? strchr(start + 1, '"') : NULL;
    if (!end)
        return NULL;
    *end = '\0';
    *at = end + 1;
    return start + 1;
}

void owners_conda_lists(char *record, struct strings *depends, struct strings *files)
{
    char *depend = array_named(record, "\"depends\""), *file = array_named(record, "\"files\"");
    for (const char *item; depends->count < MOST_DEPENDS && (item = next_item(&depend));)
        PUSH(*depends, item);
    for (const char *item; (item = next_item(&file));)
        PUSH(*files, item);
}

static bool is_reached_module(const struct owner_query *query, const char *path)
{
    const char *module = after(strstr(path, "site-packages/"), "site-packages/");
    if (!module)
        return false;
    EACH (name, query->modules) {
        const char *rest = after(module, *name);
        if (rest && (*rest == '/' || *rest == '.'))
            return true;
    }
    return query->every_module;
}

/* The record's name is NAME-VERSION-BUILD.json. */
static void read_conda_record(struct records *records, const char *path, struct owner *owner)
{
    char *name = format("%s", path_name(path)), *text = file_text(path, READABLE_RECORD_BYTES);
    owner->record = path;
    owner->build = or_else(after(strrchr(name, '-'), "-"), "");
    owner->build = copy_part(owner->build, strlen(owner->build) - (*owner->build ? strlen(".json") : 0));
    for (unsigned cuts = 0; cuts < 2 && strrchr(name, '-'); cuts++) {
        owner->version = strrchr(name, '-') + 1;
        *strrchr(name, '-') = '\0';
    }
    owner->name = name;
    const bool of_python = equal(owner->root, records->query->python);
    struct strings depends = {0}, files = {0};
    owners_conda_lists(text, &depends, &files);
    EACH (item, depends)
        PUSH(owner->depends, copy_part(*item, strcspn(*item, " =<>[")));
    EACH (item, files) {
        note_file(records, owner, *item);
        owner->imported = owner->imported || (of_python && is_reached_module(records->query, *item));
    }
    owner->has_files = files.count;
    owner->reached = owner->imported || owner->started;
    free(files.items);
    free(text);
}

/* A Python package may open a library of any package that it depends on, by its name. */
static struct owners read_conda(struct records *records, const char *prefix)
{
    const struct strings paths = paths_matching(path_join(prefix, "conda-meta/*.json"));
    const size_t count = paths.count < MOST_RECORDS ? paths.count : MOST_RECORDS;
    struct owner *owners = allocate(count + 1, sizeof *owners);
    LIST(struct owner *) queue = {0};
    void *by_name = NULL;
    for (size_t i = 0; i < count; i++) {
        owners[i] = (struct owner){"conda", .root = prefix};
        read_conda_record(records, paths.items[i], &owners[i]);
        *map_slot(&by_name, owners[i].name, NULL) = &owners[i];
        if (owners[i].reached)
            PUSH(queue, &owners[i]);
    }
    for (size_t i = 0; i < queue.count; i++) {
        const struct strings depends = queue.items[i]->depends;
        EACH (name, depends) {
            struct owner *other = map_value(&by_name, *name);
            if (other && !other->reached) {
                other->reached = true;
                PUSH(queue, other);
            }
        }
    }
    return (struct owners){owners, count};
}

static bool holds_any(const char *prefix, struct strings files)
{
    EACH (file, files)
        if (path_within(*file, prefix))
            return true;
    return false;
}

static struct records records_for(const struct owner_query *query)
{
    struct records records = {query};
    EACH (file, query->files)
        *map_slot(&records.names, path_name(*file), NULL) = query->files.items;
    return records;
}

struct owners owners_of_conda(const struct owner_query *query, const char *prefix)
{
    struct records records = records_for(query);
    records.programs = true;
    return read_conda(&records, prefix);
}

void *owners_read(const struct owner_query *query)
{
    struct records records = records_for(query);
    read_dpkg(&records);
    EACH (prefix, query->prefixes)
        if (holds_any(*prefix, query->files))
            read_conda(&records, *prefix);
    return records.owners;
}
